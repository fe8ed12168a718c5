#include "compat/importer.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "audit/audit.hpp"
#include "audit/row_wheels.hpp"
#include "compat/outputs.hpp"
#include "os/json_limits.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

/// One row of a release, as far as its title and manifest tell.
struct LegacyBuild {
  Target target;
  /// Nothing if no manifest describes the row.
  std::optional<Settings> settings;
  std::vector<RecordedWheel> wheels;
};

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
    if (cuda && python && torch && Version::parse(*python) && contains(*python, ".")) {
      return Target{.arch = at == 0 ? CpuArch::x86_64() : CpuArch(words[0]),
                    .cuda = *cuda,
                    .python = PythonVersion::parse(*python),
                    .torch = *torch};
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
    if (described.at("arch") != target.arch.text() || described.at("cuda") != target.cuda ||
        described.at("python") != target.python.text() || described.at("torch") != target.torch) {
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
    const RecordedWheel wheel{.name = *name,
                              .release = release.tag,
                              .sha256 = asset.sha256,
                              .size = asset.size,
                              .upload_time = asset.upload_time};
    bool is_placed = false;
    for (LegacyBuild& build : builds) {
      if (name->fits_arch(build.target.arch) && name->fits_python(build.target.python)) {
        build.wheels.push_back(wheel);
        is_placed = true;
      }
    }
    // Its row has left the title, but its URL is in use.
    if (!is_placed) {
      builds.front().wheels.push_back(wheel);
    }
  }
}

/// The row that the build was made for, or failing that one to describe it by.
std::optional<Row> nearest_row(const Config& config, const Record& record) {
  if (config.find_component(record.slot.component) == nullptr) {
    return std::nullopt;
  }
  std::vector<Row> rows = select_rows(config, {.component = record.slot.component});
  std::erase_if(rows, [&](const Row& row) { return row.release_tag != record.wheels.front().release; });
  const auto nearest = std::ranges::max_element(rows, {}, [&](const Row& row) {
    return std::pair(row.target.arch == record.slot.arch, row.target.stack() == record.slot.stack);
  });
  return nearest == rows.end() ? std::nullopt : std::optional(*nearest);
}

/// The row's stated inputs, corrected by the manifest. They equal the row's exactly when the build serves it.
Inputs inputs_as_built(Row row, const LegacyBuild& build, const Record& record) {
  std::vector<WheelName> own = record.wheel_names();
  std::erase_if(own, [&](const WheelName& name) {
    return !name.fits_arch(row.target.arch) || !name.fits_python(row.target.python);
  });
  const Target planned = std::exchange(row.target, build.target);
  if (build.settings) {
    row.settings.builder = build.settings->builder;
    row.settings.gpu_archs = build.settings->gpu_archs;
    row.settings.requires_cudnn = build.settings->requires_cudnn;
    row.settings.extra_env = build.settings->extra_env;
  } else {
    row.target.torch_vision = planned.torch_vision;
    row.target.torch_audio = planned.torch_audio;
    row.target.cxx11_abi = planned.cxx11_abi;
  }
  Inputs inputs = inputs_of(row);
  if (!build.settings) {
    inputs[kMismatchInput] = "no manifest says how its wheels were built";
  } else if (record.ref != row.component.ref) {
    inputs[kMismatchInput] = "its wheels were built from " + record.ref;
  } else if (own.empty() || !absent_packages(row, own).empty()) {
    inputs[kMismatchInput] = "a wheel of wheel_packages is missing";
  }
  return inputs;
}

std::optional<std::vector<Record>> import_release(Store& store, const StoredRelease& release,
                                                  const std::optional<Config>& config) {
  // A copy under an old tag, kept for the sake of old lock files.
  if (release.title.starts_with("[compat alias")) {
    return std::nullopt;
  }
  const auto [heading, segments] = split_once(release.title, " - ");
  const auto [component, ref] = split_once(heading, " ");
  std::vector<LegacyBuild> builds;
  for (const std::string& segment : split(segments, ';')) {
    if (const std::optional<Target> target = parse_segment(segment)) {
      builds.push_back({*target});
    }
  }
  if (!builds.empty()) {
    share_out_wheels(release, builds);
  }
  std::erase_if(builds, [](const LegacyBuild& build) { return build.wheels.empty(); });
  const Json manifest = builds.empty() ? Json::array() : manifest_builds(store, release);
  std::vector<Record> records;
  for (LegacyBuild& build : builds) {
    for (size_t index = 0; index < manifest.size() && !build.settings; ++index) {
      take_settings(build, manifest[index]);
    }
    const Target& target = build.target;
    Record& record = records.emplace_back(
        Record{.slot = {std::string(component), target.arch, target.python, target.stack()},
               .coverage = InputCoverage::settings,
               .ref = std::string(ref),
               .toolchain = {{kBuiltBy, kOtherTool}},
               .build_time = build.wheels.front().upload_time,
               .stacks = {target.stack()},
               .wheels = build.wheels});
    if (const std::optional<Row> row = config ? nearest_row(*config, record) : std::nullopt) {
      record.inputs = inputs_as_built(*row, build, record);
    }
  }
  return records;
}

std::vector<RecordedWheel> audited_wheels(const Record& record, Store& store, const Catalog& catalog) {
  std::vector<RecordedWheel> wheels = record.wheels;
  for (RecordedWheel& wheel : wheels) {
    if (record.serial == 0 && !wheel.name.fits_any_platform()) {
      const TemporaryFolder folder;
      store.download(*catalog.find_wheel(wheel), folder / wheel.name.text());
      wheel.audit = audit_wheel(folder / wheel.name.text(), {}).summary;
    }
  }
  return wheels;
}

}  // namespace

void import_other_releases(Store& store, std::optional<Config> config) {
  store.importer = [config = std::move(config)](Store& from, const StoredRelease& release) {
    return import_release(from, release, config);
  };
}

void check_imported_gpu_code(std::vector<Step>& steps, Store& store, const Catalog& catalog) {
  for (Step& step : steps) {
    const Record* record = step.status.match;
    if (step.builds() || record == nullptr || record->built_by().empty() ||
        absent_gpu_code(step.row(), {}).empty()) {
      continue;
    }
    if (const GpuList absent = absent_gpu_code(step.row(), audited_wheels(*record, store, catalog));
        !absent.empty()) {
      step.status = {RowState::stale,
                     {fmt::format("the wheels in {} have no GPU code for {}", step.row().release_tag,
                                  format_gpu_list(absent))}};
    }
  }
}

}  // namespace wheelhouse
