#include "source/check.hpp"

#include <algorithm>

#include "config/dialect.hpp"
#include "config/find_builder.hpp"
#include "config/yaml.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/builder_files.hpp"
#include "source/source.hpp"

namespace wheelhouse {
namespace {

/// One component on one arch, and where its values were written.
struct Build {
  const Component& component;
  const CpuArch& arch;
  const Settings& settings;
  const YamlNode& node;

  /// Of the value in force; of the component's name if there is none.
  Position position_of(std::string_view key, std::string_view item = "") const {
    const YamlNode* overrides = node.find("arch_overrides");
    overrides = overrides == nullptr ? nullptr : overrides->find(arch.text());
    const YamlNode* value = overrides == nullptr ? nullptr : overrides->find(key);
    value = value == nullptr ? node.find(key) : value;
    return value == nullptr ? node.key_position : value->position_of_item(item);
  }
};

const YamlNode& node_of(const Config& config, const ComponentEntry& entry) {
  return *config.document->root.find("components")->find(entry.component.name);
}

std::vector<Build> builds_of(const Config& config) {
  std::vector<Build> builds;
  for (const ComponentEntry& entry : config.components) {
    for (const auto& [arch, settings] : entry.settings_by_arch) {
      builds.push_back({entry.component, arch, settings, node_of(config, entry)});
    }
  }
  return builds;
}

std::vector<std::string> names_in(const fs::path& folder) {
  if (std::error_code unreadable; !fs::is_directory(folder, unreadable)) {
    return {};
  }
  return collect(list_folder(folder), [](const fs::path& path) { return path.filename().string(); });
}

class FileChecker {
 public:
  FileChecker(const Config& config, Problems& problems)
      : config_(config), root_(config.root), problems_(problems) {}

  void check(const Build& build) {
    if (!build.settings.builder.empty()) {
      check_builder(build);
    }
    for (const std::string& patch : build.settings.patches) {
      check_path(patch, fs::file_type::regular, build.position_of("patches", patch));
    }
    for (const std::string& input : build.settings.inputs) {
      check_path(input, std::nullopt, build.position_of("inputs", input));
    }
    if (source_kind(config_, {.component = build.component, .settings = build.settings}) ==
        SourceKind::folder) {
      check_path(build.settings.path, fs::file_type::directory, build.position_of("path"),
                 "; for a git component, give 'url' or list the path in .gitmodules");
    } else if (!build.component.sources.empty() && build.component.url.empty() &&
               build.component.sdist.empty()) {
      problems_.add(
          build.position_of("sources"),
          "'sources' is for a component that lives in this repository, and '{}' is a submodule; remove it",
          build.settings.path);
    } else if (build.component.ref.find_first_of(" \\?*[") != std::string::npos) {
      problems_.add(build.position_of("ref"),
                    "git allows no branch or tag named '{}'; write one name or commit", build.component.ref);
    }
    for (const std::string& source : build.component.sources) {
      check_path(source, std::nullopt, build.position_of("sources", source));
    }
  }

  void check_runner_setup() {
    if (const std::string& script = config_.github.runner_setup; !script.empty()) {
      const YamlNode* node = config_.document->root.find("github")->find("runner_setup");
      check_path(script, fs::file_type::regular, node->position);
    }
  }

 private:
  void check_builder(const Build& build) {
    const std::string& name = build.settings.builder;
    const Position position = build.position_of("builder");
    const auto builder = find_builder(root_, name);
    if (!builder) {
      const auto meant =
          closest_match(name.ends_with(".sh") ? fs::path(name).stem().string() : name, builders());
      problems_.add(position, "there is no {0}/{2}.sh, nor {1}/{2}.sh; {3}", kBuilderFolder,
                    dialect().builder_folder.string(), name,
                    meant ? fmt::format("did you mean '{}'?", *meant) : "write the script, or name another");
      return;
    }
    for (const fs::path& file : BuilderFiles(config_, *builder).files) {
      if (file.extension() != ".sh") {
        continue;
      }
      check_path(file.string(), fs::file_type::regular, position);
      if (contains(read_file(root_ / file), "\r\n")) {
        problems_.add(position, "{} has Windows line ends, which bash cannot run; save it with LF",
                      file.string());
      }
    }
  }

  std::vector<std::string> builders() const {
    std::vector<std::string> names;
    for (const fs::path& folder : {fs::path(kBuilderFolder), dialect().builder_folder}) {
      for (const std::string& file : names_in(root_ / folder)) {
        if (file.ends_with(".sh")) {
          names.push_back(fs::path(file).stem());
        }
      }
    }
    return names;
  }

  void check_path(const std::string& path, std::optional<fs::file_type> wanted, Position position,
                  std::string_view otherwise = "; create it, or correct the path") {
    std::error_code failure;
    const fs::path real = fs::canonical(root_ / path, failure);
    if (failure) {
      const auto meant =
          closest_match(fs::path(path).filename().string(), names_in((root_ / path).parent_path()));
      const std::string sibling = (fs::path(path).parent_path() / meant.value_or("")).string();
      problems_.add(position, "cannot find '{}' in the repository ({}){}", path, failure.message(),
                    meant && sibling != path ? fmt::format("; did you mean '{}'?", sibling) : otherwise);
    } else if (*real.lexically_relative(root_).begin() == "..") {
      problems_.add(position, "'{}' leaves the repository through a link to {}; put the real thing inside it",
                    path, real.string());
    } else if (wanted && fs::status(real).type() != *wanted) {
      problems_.add(position, "'{}' is not a {}; correct the path", path,
                    wanted == fs::file_type::directory ? "folder" : "file");
    }
  }

  const Config& config_;
  fs::path root_;
  Problems& problems_;
};

/// The arch of one of GitHub's standard Ubuntu runners; empty for any other label.
std::string_view arch_of_runner(std::string_view label) {
  const auto parts = split(label, '-');
  if (parts.front() == "ubuntu" && parts.size() == 2) {
    return "x86_64";
  }
  return parts.front() == "ubuntu" && parts.size() == 3 && parts.back() == "arm" ? "aarch64" : "";
}

void find_warnings_in(const Build& build, Problems& warnings) {
  const Settings& settings = build.settings;
  const std::string_view runner_arch = arch_of_runner(settings.runs_on.front());
  if (!runner_arch.empty() && runner_arch != build.arch.text() && !build.component.portable) {
    warnings.add(build.position_of("runs_on"),
                 "{0} is an {1} runner, so it cannot build the {2} row; set arch_overrides.{2}.runs_on",
                 settings.runs_on.front(), runner_arch, build.arch);
  }
  if (settings.build_timeout >= std::chrono::minutes(settings.job_timeout_minutes)) {
    warnings.add(
        build.position_of("job_timeout_minutes"),
        "the job ends before the default build_timeout of {}, so a slow build cannot save its progress; "
        "set a shorter build_timeout",
        settings.build_timeout_text);
  }
}

}  // namespace

void check_named_files(const Config& config, Problems& problems) {
  FileChecker checker(config, problems);
  checker.check_runner_setup();
  for (const Build& build : builds_of(config)) {
    checker.check(build);
  }
}

std::vector<std::string> find_warnings(const Config& config) {
  Problems warnings;
  for (const Build& build : builds_of(config)) {
    find_warnings_in(build, warnings);
  }
  for (const ComponentEntry& entry : config.components) {
    if (entry.targets.empty()) {
      warnings.add(node_of(config, entry).key_position,
                   "the filters of '{}' leave it no row, so it is never built", entry.component.name);
    }
  }
  const YamlNode* index = config.document->root.find("index");
  const YamlNode* world = index == nullptr ? nullptr : index->find("default_world");
  if (world != nullptr && std::ranges::count(world->children, YamlNode::Kind::scalar, &YamlNode::kind) == 1) {
    warnings.add(world->key_position,
                 "default_world counts only with both cuda and torch, so simple/ shows {}",
                 config.default_stack.path());
  }
  return warnings.describe(config.file, config.document->text);
}

}  // namespace wheelhouse
