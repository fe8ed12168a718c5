#include "config/schema.hpp"

#include "config/dialect.hpp"

namespace wheelhouse {

namespace {

Keys joined(Keys keys, const Keys& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

}  // namespace

using enum Shape;
using enum Presence;

const Keys& top_level_keys() {
  static const Keys own = {
      {"build_matrix", maps, "the list of arch, CUDA, Python and torch versions to build for", "target",
       required},
      {"components", map, "the packages to build, by name", "components"},
      {"github", map, "the settings of the generated workflows", "github"},
      {"index", map, "the settings of the pip index", "index"},
      {"manylinux", text, "the glibc that every component is built against, such as 2_28", "manylinux"},
      {"release_tags", text, "how releases are named: python or stack", "tag_scheme"},
      {"slurm", map, "the settings of `up --on slurm`", "slurm"},
      {"torch_index", text, "the URL of the index that torch comes from, with {cuda} for cu130",
       "torch_index"},
  };
  static const Keys keys = joined(own, dialect().unread_keys);
  return keys;
}

const Keys& index_keys() {
  static const Keys keys = {
      {"default_world", map, "the CUDA and torch pair that simple/ shows", "default_world"},
      {"url", text, "the address at which the site is served", "site_url"},
  };
  return keys;
}

const Keys& default_world_keys() {
  static const Keys keys = {
      {"cuda", text, "a CUDA version of build_matrix", "cuda_version"},
      {"torch", text, "a torch version of build_matrix", "torch_version"},
  };
  return keys;
}

const Keys& github_keys() {
  static const Keys keys = {
      {"branch", text, "the repository's default branch", "git_ref"},
      {"program", map, "where the workflows get wheelhouse from", "program"},
      {"proxy_secret", text, "the name of the secret that holds the proxy of self-hosted runners",
       "secret_name"},
      {"runner_setup", text, "a script of this repository that runs on the runner before each build",
       "inner_path"},
      {"site", text, "the bucket that takes the place of Pages", "bucket"},
      {"store", text, "the bucket that takes the place of the releases", "bucket"},
  };
  return keys;
}

const Keys& program_keys() {
  static const Keys keys = {
      {"url", text, "the git remote of wheelhouse", "remote", required},
      {"ref", text, "its branch, tag or full commit", "git_ref"},
      {"sha256", map, "the hash of that release's program for each CPU", "hashes"},
  };
  return keys;
}

const Keys& slurm_keys() {
  static const Keys keys = {
      {"account", text, "the account that the jobs are charged to"},
      {"partition", anything, "the partition of all jobs, or a map from each arch to its partition",
       "partitions"},
      {"options", texts, "the further options for sbatch, such as --qos=high", "sbatch_option"},
  };
  return keys;
}

const Keys& target_keys() {
  static const Keys keys = {
      {"arch", text, "the CPU, as `uname -m` spells it", "arch"},
      {"cuda", text, "the CUDA version, such as 13.0.2", "cuda_version", required},
      {"python", text, "the Python version, such as 3.12", "major_minor", required},
      {"torch", text, "the torch version, such as 2.11.0", "torch_version", required},
      {"torch_vision", text, "the torchvision version", "version_or_empty"},
      {"torch_audio", text, "the torchaudio version", "version_or_empty"},
      {"cxx11_abi", boolean, "whether torch uses the C++11 ABI"},
  };
  return keys;
}

const Keys& setting_keys() {
  static const Keys keys = {
      {"path", text, "a submodule, a folder inside one, or a folder of this repository", "inner_path"},
      {"builder", text, "the name of a script in build_scripts/, without .sh", "script"},
      {"runs_on", texts, "the labels of the GitHub runner", "runner_label"},
      {"wheel_packages", texts, "the packages that the builder makes", "package"},
      {"torch_cuda_arch_list", texts, "the GPU architectures to compile for, such as \"8.0;9.0a\"",
       "gpu_list"},
      {"enforce_arch_list", boolean, "whether nvcc compiles for that list, whatever the package asks for"},
      {"ptx_from", map, "for a GPU of that list, the older one from whose PTX its machine code is made",
       "ptx_sources"},
      {"verify_wheel_archs", boolean, "whether the wheels must hold those architectures"},
      {"exempt_libraries", texts, "globs for the libraries that need not hold all of them"},
      {"requires_cuda_libraries", boolean, "whether a build without torch needs cuBLAS, NCCL and their like"},
      {"requires_cudnn", boolean, "whether the build needs cuDNN"},
      {"max_jobs", number, "how many compilers run at once, or auto", "count_or_auto"},
      {"shards", number, "how many jobs share one row's CUDA files"},
      {"build_timeout", text, "how long the builder may run, such as 90m or 5h", "duration"},
      {"job_timeout_minutes", number, "how long the GitHub job may run"},
      {"extra_env", map, "the builder's further environment variables", "environment"},
      {"patches", texts, "the files of this repository that change the source", "inner_path"},
      {"inputs", texts, "the further files and folders of this repository that the builder reads",
       "inner_path"},
      {"imports", texts, "the modules to import from the installed wheel; by default, those found in it",
       "module"},
      {"manylinux", text, "the glibc to build against, such as 2_28, or false for the host's", "manylinux"},
      {"max_glibc", text, "the newest glibc that the wheel may need, such as 2.28", "major_minor"},
  };
  return keys;
}

const Keys& component_keys() {
  static const Keys own = {
      {"ref", text, "the branch, tag, commit or version to build", "line", required},
      {"url", text, "the git remote", "remote"},
      {"sdist", text, "the project whose source release is built", "package"},
      {"sources", texts, "the further folders of this repository that it is built from", "inner_path"},
      {"build_requires", texts, "the other components whose wheels are installed for its build", "package"},
      {"requires_torch", boolean, "whether the build needs torch"},
      {"requires_cuda", boolean, "whether the build needs CUDA"},
      {"portable", boolean, "whether all its wheels are py3-none-any"},
      {"world_agnostic", boolean, "whether its `any` wheels are listed under every CUDA and torch"},
      {"arches", texts, "the arches of build_matrix to build it for", "arch"},
      {"python_versions", texts, "the Python versions of build_matrix to build it for", "major_minor"},
      {"cuda_versions", texts, "the CUDA versions of build_matrix to build it for", "cuda_version"},
      {"torch_versions", texts, "the torch versions of build_matrix to build it for", "torch_version"},
      {"arch_overrides", map, "the settings that differ, by arch", "overrides"},
  };
  static const Keys keys = joined(own, setting_keys());
  return keys;
}

}  // namespace wheelhouse
