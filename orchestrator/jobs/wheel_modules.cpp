#include "jobs/import_check.hpp"

#include <algorithm>
#include <set>

#include "os/text.hpp"
#include "wheel/members.hpp"
#include "wheel/zip_reader.hpp"

namespace wheelhouse {
namespace {

bool is_for_users(const std::string& name) {
  return !name.empty() && !is_digit(name.front()) && is_made_of(name, "_") && !name.starts_with("__") &&
         !is_stray_name(name);
}

/// The parts of the module's name. None if the file is no package's __init__ and no top-level module.
std::vector<std::string> module_of(const std::string& file) {
  std::vector<std::string> parts = split(installed_path(file), '/');
  const std::string file_name = parts.back();
  parts.pop_back();
  const auto [stem, ending] = split_once(file_name, ".");
  const bool is_module = ending == "py" || has_extension_suffix(file_name);
  if (!is_module || parts.empty() == (stem == "__init__")) {
    return {};
  }
  return parts.empty() ? std::vector{std::string(stem)} : parts;
}

}  // namespace

std::vector<std::string> importable_modules(const std::vector<std::string>& file_names) {
  std::set<std::string> found;
  for (const std::string& file : file_names) {
    if (const auto parts = module_of(file); !parts.empty() && std::ranges::all_of(parts, is_for_users)) {
      found.insert(join(parts, "."));
    }
  }
  std::vector<std::string> outermost;
  for (const std::string& module : found) {
    if (outermost.empty() || !module.starts_with(outermost.back() + ".")) {
      outermost.push_back(module);
    }
  }
  return outermost;
}

std::vector<std::string> modules_in_wheels(const std::vector<fs::path>& wheels) {
  std::vector<std::string> files;
  for (const fs::path& wheel : wheels) {
    const ZipReader archive(wheel);
    std::ranges::transform(archive.members(), std::back_inserter(files), &ZipMember::name);
  }
  return importable_modules(files);
}

}  // namespace wheelhouse
