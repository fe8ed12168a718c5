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

const Keys& top_level_keys() {
  static const Keys own = {
      {"build_matrix", maps, "the list of arch, CUDA, Python and torch versions to build for", "target",
       kRequired},
      {"components", map, "the packages to build, by name", "components"},
      {"github", map, "the settings of the generated workflows", "github"},
      {"index", map, "the settings of the pip index", "index"},
      {"manylinux", text, "the oldest glibc that the wheels are to load on: 2_17, 2_28 or 2_34", "manylinux",
       "this machine's glibc"},
      {"release_tags", text, "how releases are named: python or stack", "tag_scheme", "python"},
      {"slurm", map, "the settings of `up --on slurm`", "slurm"},
      {"torch_index", text, "the URL of the index that torch comes from, with {cuda} for cu130",
       "torch_index", "the default package index, or else torch's own"},
  };
  static const Keys keys = joined(own, dialect().unread_keys);
  return keys;
}

const Keys& index_keys() {
  static const Keys keys = {
      {"default_world", map, "the CUDA and torch pair that simple/ shows; it counts only with both",
       "default_world", "the first entry of build_matrix"},
      {"url", text, "the address at which the site is served, for the commands on its pages", "site_url"},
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
      {"branch", text, "the repository's default branch", "git_ref", "main"},
      {"program", map, "where the workflows get wheelhouse from", "program",
       "this repository if it holds wheelhouse, or else the repository variables WHEELHOUSE_URL and "
       "WHEELHOUSE_REF"},
      {"proxy_secret", text,
       "the name of the secret that holds the proxy through which self-hosted runners move artifacts",
       "secret_name"},
      {"runner_setup", text, "a script of this repository that runs on the runner before each build",
       "inner_path"},
      {"site", text, "the s3:// prefix that the workflows write the site to", "bucket", "GitHub Pages"},
      {"store", text, "the s3:// prefix that the workflows publish to", "bucket",
       "the repository's releases"},
  };
  return keys;
}

const Keys& program_keys() {
  static const Keys keys = {
      {"url", text, "the git remote of wheelhouse", "remote", kRequired},
      {"ref", text, "its branch, tag or full commit", "git_ref", "the remote's HEAD"},
      {"sha256", map, "the hash of that release's program for each CPU, which `workflows --pin` writes",
       "hashes"},
  };
  return keys;
}

const Keys& slurm_keys() {
  static const Keys keys = {
      {"account", text, "the account that the jobs are charged to", "", "the cluster's"},
      {"partition", anything, "the partition of all jobs, or a map from each arch to its partition",
       "partitions", "the cluster's"},
      {"options", texts, "the further options for sbatch, such as --qos=high", "sbatch_option"},
  };
  return keys;
}

const Keys& target_keys() {
  static const Keys keys = {
      {"arch", text, "the CPU: x86_64, aarch64, ppc64le, riscv64 or s390x", "arch", "x86_64"},
      {"cuda", text, "the CUDA version, such as 13.0.2", "cuda_version", kRequired},
      {"python", text, "the Python version, such as 3.12", "major_minor", kRequired},
      {"torch", text, "the torch version, such as 2.11.0", "torch_version", kRequired},
      {"torch_vision", text, "the torchvision version, which the builder is told", "version_or_empty"},
      {"torch_audio", text, "the torchaudio version, which the builder is told", "version_or_empty"},
      {"cxx11_abi", boolean, "whether torch uses the C++11 ABI", "", "true"},
  };
  return keys;
}

const Keys& setting_keys() {
  static const Keys keys = {
      {"path", text, "a submodule, a folder inside one, or a folder of this repository", "inner_path"},
      {"builder", text,
       "the name of its script in build_scripts/ or ci/build_scripts/, without .sh; every row needs one",
       "script"},
      {"runs_on", texts, "the labels of the GitHub runner; self-hosted is for x86_64 rows only",
       "runner_label", "ubuntu-24.04, or ubuntu-24.04-arm for aarch64"},
      {"wheel_packages", texts, "the packages that the builder must make", "package", "any"},
      {"torch_cuda_arch_list", texts, "the GPU architectures to compile for, such as \"8.0;9.0a\"",
       "gpu_list"},
      {"enforce_arch_list", boolean, "whether nvcc compiles for that list, whatever the package asks for", "",
       "false"},
      {"ptx_from", map,
       "for a GPU of that list, the older one from whose PTX its machine code is made, as in {\"9.0\": "
       "\"8.0\"}",
       "ptx_sources"},
      {"verify_wheel_archs", boolean, "whether the wheels must hold those architectures", "", "true"},
      {"exempt_libraries", texts,
       "globs, such as `*_sm90*.so`, for the libraries that need not hold all of them"},
      {"requires_cuda_libraries", boolean, "whether a build without torch needs cuBLAS, NCCL and their like",
       "", "false"},
      {"requires_cudnn", boolean, "whether the build needs cuDNN", "", "false"},
      {"max_jobs", number, "how many compilers run at once, or auto for as many as cores and memory allow",
       "count_or_auto", "1"},
      {"shards", number, "how many jobs on GitHub or Slurm share one row's CUDA files", "", "1"},
      {"build_timeout", text,
       "how long the builder may run, as a number and s, m, h or d; it must be shorter than the job's limit",
       "duration", "5h"},
      {"job_timeout_minutes", number, "how long the GitHub job may run", "", "360"},
      {"extra_env", map, "the builder's further environment variables, each as it was typed", "environment"},
      {"patches", texts, "the files of this repository that change the source", "inner_path"},
      {"inputs", texts, "the further files and folders of this repository that the builder reads",
       "inner_path"},
      {"imports", texts, "the modules to import from the installed wheel; [] imports none", "module",
       "those found in the wheel"},
      {"manylinux", text, "the glibc to build against, such as 2_28, or false for the host's", "manylinux",
       "the top level's"},
      {"max_glibc", text, "the newest glibc that the wheel may need, such as 2.28", "major_minor"},
  };
  return keys;
}

const Keys& component_keys() {
  static const Keys own = {
      {"ref", text,
       "the branch, tag, commit or version to build; for a folder of this repository, only a label", "line",
       kRequired},
      {"url", text, "the git remote", "remote"},
      {"sdist", text, "the project whose source release is built", "package"},
      {"sources", texts, "the further folders of this repository that it is built from", "inner_path"},
      {"build_requires", texts, "the other components whose wheels are installed for its build", "package"},
      {"requires_torch", boolean,
       "whether the build needs torch; if not, its wheels are listed under every torch", "", "true"},
      {"requires_cuda", boolean,
       "whether the build needs CUDA; if not, its wheels are listed under every CUDA", "", "true"},
      {"portable", boolean, "whether all its wheels are py3-none-any, so that any machine may build them", "",
       "false"},
      {"world_agnostic", boolean, "whether its `any` wheels are listed under every CUDA and torch", "",
       "false"},
      {"arches", texts, "the arches of build_matrix to build it for", "arch", "all"},
      {"python_versions", texts, "the Python versions of build_matrix to build it for", "major_minor", "all"},
      {"cuda_versions", texts, "the CUDA versions of build_matrix to build it for", "cuda_version", "all"},
      {"torch_versions", texts, "the torch versions of build_matrix to build it for", "torch_version", "all"},
      {"arch_overrides", map,
       "the settings that differ, by arch; a value is replaced whole, and null restores the default",
       "overrides"},
  };
  static const Keys keys = joined(own, setting_keys());
  return keys;
}

}  // namespace wheelhouse
