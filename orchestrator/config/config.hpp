#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/stack.hpp"
#include "os/error.hpp"
#include "wheel/gpu_arch.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

enum class MatrixAxis { arch, python, cuda, torch };

/// One entry of `build_matrix`. Versions are the text that was typed.
struct Target {
  CpuArch arch = CpuArch::x86_64();
  std::string cuda;
  PythonVersion python;
  std::string torch;
  std::string torch_vision;
  std::string torch_audio;
  bool cxx11_abi = true;

  bool operator==(const Target&) const = default;
  const std::string& value(MatrixAxis axis) const;
  Stack stack() const { return Stack::of(cuda, torch); }
  /// As rows and builders have it.
  const char* cxx11_abi_text() const { return cxx11_abi ? "TRUE" : "FALSE"; }
};

/// The different values on one axis, in order of first appearance.
std::vector<std::string> values_of(const std::vector<Target>& targets, MatrixAxis axis);

struct EnvironmentEntry {
  std::string name;
  /// What the builder sees.
  std::string value;
  /// The value as JSON, keeping its YAML type.
  std::string json;
};

/// The part of a component that `arch_overrides` can change. Paths are relative to Config::root.
struct Settings {
  std::string path;
  std::string builder;
  std::vector<std::string> runs_on;
  /// The matrix keeps `[label]` apart from `label`.
  bool runs_on_is_list = false;
  /// Normalised and sorted. Empty: the builder may make any packages.
  std::vector<std::string> wheel_packages;
  std::string torch_cuda_arch_list;
  GpuList gpu_archs;
  bool enforce_arch_list = false;
  PtxSources ptx_from;
  bool verify_wheel_archs = true;
  /// Globs for the libraries that need not hold all of `gpu_archs`.
  std::vector<std::string> exempt_libraries;
  bool requires_cuda_libraries = false;
  bool requires_cudnn = false;
  /// Nothing for `auto`.
  std::optional<int> max_jobs = 1;
  int shards = 1;
  std::chrono::milliseconds build_timeout = std::chrono::hours(5);
  std::string build_timeout_text = "5h";
  int job_timeout_minutes = 360;
  /// In file order.
  std::vector<EnvironmentEntry> extra_env;
  std::vector<std::string> patches;
  std::vector<std::string> inputs;
  std::vector<std::string> imports;
  /// There is no `imports`, not even an empty one, so the wheels say which modules to import.
  bool imports_from_wheels = true;
  std::string max_glibc;
  /// The glibc to build against, as "2.28". Empty for the host's.
  std::string manylinux;
  /// There is no such key, so that of the top level holds.
  bool inherits_manylinux = true;

  std::string max_jobs_text() const { return max_jobs ? std::to_string(*max_jobs) : "auto"; }
};

struct Component {
  std::string name;
  std::string ref;
  /// At most one of these two is set.
  std::string url;
  std::string sdist;
  std::vector<std::string> sources;
  std::vector<std::string> build_requires;
  bool requires_torch = true;
  bool requires_cuda = true;
  bool portable = false;
  bool world_agnostic = false;

  /// Whether its wheels for one entry of `build_matrix` work in another.
  bool serves(const Target& built_for, const Target& used_in) const;
};

/// One entry of `components`, with its filters and overrides worked out.
struct ComponentEntry {
  Component component;
  /// The entries of `build_matrix` that it is built for, by index, in order.
  std::vector<size_t> targets;
  /// For the arch of each of those.
  std::map<CpuArch, Settings> settings_by_arch;
};

/// The `github` map, which only the generated workflows use.
struct GitHubSettings {
  std::string branch = "main";
  /// The git remote of wheelhouse itself. Empty if not set.
  std::string program_url;
  std::string program_ref = "HEAD";
  /// By CPU, for the release of that ref. For any other CPU the program is compiled.
  std::map<std::string, std::string> program_sha256;
  std::string proxy_secret;
  /// A script of this repository. Empty if not set.
  std::string runner_setup;
  /// Both are s3://BUCKET/PREFIX, or both are empty for the releases and Pages.
  std::string store;
  std::string site;
};

/// The `slurm` map. Whatever is empty is left to the cluster's defaults.
struct SlurmSettings {
  std::string account;
  /// At most one of these two is set.
  std::string partition;
  std::map<CpuArch, std::string> partition_by_arch;
  /// For sbatch, each as --name or --name=value.
  std::vector<std::string> options;
};

struct YamlDocument;

enum class TagScheme { python, stack };

/// A valid versions.yaml.
struct Config {
  /// Absolute, as is `root`, its folder.
  fs::path file;
  fs::path root;
  TagScheme release_tags = TagScheme::python;
  /// `index.default_world`, else the first matrix entry's.
  Stack default_stack;
  /// `index.url`. Empty if not set.
  std::string site_url;
  /// `torch_index`: where torch comes from, with "{cuda}" standing for "cu130". Empty if not set.
  std::string torch_index;
  /// For `wheelhouse install`: a user's folders of packages, whose torch the rows are built against. That
  /// with torch is first.
  std::vector<fs::path> installed_packages;
  GitHubSettings github;
  SlurmSettings slurm;
  std::vector<Target> build_matrix;
  /// Sorted by name.
  std::vector<ComponentEntry> components;
  /// The file's text and the position of everything in it.
  std::shared_ptr<const YamlDocument> document;

  /// Null if there is none.
  const ComponentEntry* find_component(const std::string& name) const;
  std::vector<std::string> component_names() const;
  /// The index of the component's entry of `build_matrix` whose wheels work in `target`.
  std::optional<size_t> target_serving(const ComponentEntry& entry, const Target& target) const;

  /// Where wheelhouse keeps this repository's builds, logs, default store and default site.
  fs::path state_folder() const { return root / ".wheelhouse"; }
};

/// The tag of the release that holds this component's wheels for this target. All arches share it.
std::string release_tag(TagScheme scheme, const Component& component, const Target& target);

}  // namespace wheelhouse
