#include "install/wanted.hpp"

#include "host/uv.hpp"
#include "jobs/import_check.hpp"
#include "maintain/releases.hpp"
#include "os/text.hpp"
#include "source/sdist.hpp"

namespace wheelhouse {
namespace {

/// Nothing if there is no recipe, or it lacks the key.
std::optional<std::vector<std::string>> list_in(const Recipe* recipe, std::string_view key) {
  const YamlNode* list = recipe == nullptr ? nullptr : recipe->entry.find(key);
  return list == nullptr ? std::nullopt : std::optional(collect(list->children, &YamlNode::text));
}

}  // namespace

Wanted Wanted::parse(const std::string& text) {
  const auto [name, version] = split_once(text, "==");
  if (!is_valid_package_name(trim(name)) || (name != text && !Version::parse(trim(version)))) {
    throw UsageError(
        "'{}' is neither NAME nor NAME==VERSION{}", text,
        contains(text, "[") ? "; in place of an extra, name the packages that it stands for" : "");
  }
  return {normalize_package_name(trim(name)), std::string(trim(version)), find_recipe(trim(name))};
}

std::vector<PackageRequest> Wanted::packages() const {
  return collect(
      list_in(recipe, "wheel_packages").value_or(std::vector{name}), [&](const std::string& package) {
        return PackageRequest{normalize_package_name(package), version.empty() ? "" : "==" + version};
      });
}

bool Wanted::chooses_its_targets() const {
  return recipe != nullptr &&
         (text_in(recipe->entry, "torch_cuda_arch_list").empty() ||
          text_in(recipe->entry, "verify_wheel_archs") == "false" || list_in(recipe, "exempt_libraries"));
}

std::string Wanted::ref() const {
  if (recipe != nullptr) {
    const bool has_tags = text_in(recipe->entry, "sdist").empty() && !version.starts_with('v');
    return version.empty() ? recipe->version() : (has_tags ? "v" : "") + version;
  }
  if (!version.empty()) {
    return version;
  }
  try {
    if (const auto newest = newest_release_tag(sdist_versions(default_package_index(), name), "")) {
      return *newest;
    }
  } catch (const Error& error) {
    throw Error("{} has no recipe; {}\n  {}", name, advise_on_recipe(name),
                replace_all(error.what(), "; check `sdist`", ""))
        .see("has-no-recipe");
  }
  throw Error(
      "{0} has no recipe, and no source release on the package index. To build it from git, run `wheelhouse "
      "init`, `wheelhouse add {0} --url URL` and `wheelhouse up`",
      name)
      .see("has-no-recipe");
}

std::vector<std::string> Wanted::imports(const std::vector<fs::path>& wheels) const {
  const auto named = list_in(recipe, "imports");
  return named ? *named : modules_in_wheels(wheels);
}

}  // namespace wheelhouse
