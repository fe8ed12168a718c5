#include "store/legacy_release.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "matrix/manifest.hpp"
#include "os/json_limits.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

std::optional<std::string> version_after(std::string_view prefix, const std::string& word) {
  if (!word.starts_with(prefix) || word.size() == prefix.size() ||
      word.find_first_not_of("0123456789.", prefix.size()) != std::string::npos ||
      !is_digit(word[prefix.size()])) {
    return std::nullopt;
  }
  return word.substr(prefix.size());
}

/// "aarch64 cu13.0.2 py3.11 torch2.11.0", where x86_64 is not named. Some titles have further words.
std::optional<Target> parse_segment(const std::string& segment) {
  const std::vector<std::string> words = split_words(segment);
  for (size_t at = 0; at < 2 && at + 3 <= words.size(); ++at) {
    const auto cuda = version_after("cu", words[at]);
    const auto python = version_after("py", words[at + 1]);
    const auto torch = version_after("torch", words[at + 2]);
    if (cuda && python && torch) {
      return Target{.arch = at == 0 ? "x86_64" : words[0], .cuda = *cuda, .python = *python, .torch = *torch};
    }
  }
  return std::nullopt;
}

/// The `builds` of the JSON value that `text` starts with; none unless it is a manifest that we understand.
Json builds_in(std::string_view text) {
  try {
    require_json_within_limits(text);
    Json manifest;
    std::istringstream{std::string(text)} >> manifest;
    const int schema = manifest.at("schema");
    return (schema == 2 || schema == 3) && manifest.at("builds").is_array() ? manifest["builds"]
                                                                            : Json::array();
  } catch (const std::exception&) {
    return Json::array();
  }
}

Json manifest_builds(Store& store, const StoredRelease& release) {
  const Asset* asset = release.find(kManifestAsset);
  const Json builds = asset == nullptr ? Json::array() : builds_in(store.read_text(*asset));
  return builds.empty() ? builds_in(split_once(release.notes, "<!-- wheelhouse-build-config").second)
                        : builds;
}

/// Fills in the settings if `described` is this very row. One that cannot be read describes nothing.
void take_settings(LegacyBuild& build, const Json& described) {
  try {
    Target target = build.target;
    if (described.at("arch") != target.arch || described.at("cuda") != target.cuda ||
        described.at("python") != target.python || described.at("torch") != target.torch) {
      return;
    }
    target.torch_vision = described.at("torch_vision");
    target.torch_audio = described.at("torch_audio");
    target.cxx11_abi = to_lower(described.at("cxx11_abi").get<std::string>()) == "true";
    Settings settings;
    settings.builder = described.at("builder");
    settings.wheel_packages = described.at("wheel_packages");
    settings.gpu_archs = parse_gpu_list(described.at("torch_cuda_arch_list").get<std::string>());
    settings.requires_cudnn = described.at("requires_cudnn");
    for (const auto& entry : described.at("extra_env").items()) {
      settings.extra_env.push_back({.name = entry.key(), .value = entry.value()});
    }
    build.target = std::move(target);
    build.settings = std::move(settings);
  } catch (const Json::exception&) {
    build.settings.reset();
  } catch (const Error&) {
    build.settings.reset();
  }
}

void share_out_wheels(const StoredRelease& release, std::vector<LegacyBuild>& builds) {
  for (const Asset& asset : release.assets) {
    const auto name = WheelName::try_parse(asset.name);
    if (!name) {
      continue;
    }
    bool is_placed = false;
    for (LegacyBuild& build : builds) {
      if (name->fits_arch(build.target.arch) && name->fits_python(build.target.python)) {
        build.wheels.push_back(asset);
        is_placed = true;
      }
    }
    // Its row has left the title, but its URL is in use.
    if (!is_placed) {
      builds.front().wheels.push_back(asset);
    }
  }
}

}  // namespace

std::vector<LegacyBuild> read_legacy_builds(Store& store, const StoredRelease& release) {
  const auto [heading, segments] = split_once(release.title, " - ");
  const auto [component, ref] = split_once(heading, " ");
  std::vector<LegacyBuild> builds;
  for (const std::string& segment : split(segments, ';')) {
    if (const std::optional<Target> target = parse_segment(segment)) {
      builds.push_back({release.tag, std::string(component), std::string(ref), *target});
    }
  }
  if (builds.empty() || is_compatibility_alias(release)) {
    return {};
  }
  share_out_wheels(release, builds);
  std::erase_if(builds, [](const LegacyBuild& build) { return build.wheels.empty(); });
  for (const Json& described : builds.empty() ? Json::array() : manifest_builds(store, release)) {
    for (LegacyBuild& build : builds) {
      if (!build.settings) {
        take_settings(build, described);
      }
    }
  }
  return builds;
}

bool is_compatibility_alias(const StoredRelease& release) {
  return release.title.starts_with("[compat alias");
}

}  // namespace wheelhouse
