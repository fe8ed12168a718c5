#include "toolchain/inherited_variables.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "config/dialect.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kPassed =
    "HOME USER LOGNAME PATH LD_LIBRARY_PATH XDG_* PYENV_ROOT CARGO_HOME RUSTUP_HOME "
    "*_PROXY *_proxy NETRC SSL_CERT_* *_CA_BUNDLE GIT_SSL_* "
    "PIP_CONFIG_FILE PIP_*INDEX* PIP_FIND_LINKS PIP_*CERT PIP_TRUSTED_HOST PIP_*TIMEOUT PIP_RETRIES "
    "PIP_*CACHE_DIR "
    "UV_*INDEX* UV_FIND_LINKS UV_SYSTEM_CERTS UV_NATIVE_TLS UV_HTTP_* UV_CACHE_DIR UV_OFFLINE "
    "CONDARC CONDA_EXE *_CHANNEL_ALIAS CONDA_SSL_VERIFY MAMBA_SSL_VERIFY MAMBARC MAMBA_ROOT_PREFIX RATTLER_* "
    "CCACHE_* SCCACHE_* WHEELHOUSE_OFFLINE WHEELHOUSE_SHARED_FILES WHEELHOUSE_LEASE_SECONDS";

constexpr std::string_view kBuildSettings =
    "CC CXX CUDACXX CUDAHOSTCXX CUDAARCHS *FLAGS CPATH *_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH PYTHONPATH "
    "CMAKE_* NVCC_* SKBUILD_* SETUPTOOLS_* PIP_CONSTRAINT TORCH_CUDA_ARCH_LIST MAX_JOBS";

bool matches(const std::string& name, std::string_view patterns) {
  return std::ranges::any_of(split_words(patterns, " ,"), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace

InheritedVariables sort_inherited_variables(const Environment& inherited) {
  const auto request = inherited.find("WHEELHOUSE_KEEP_ENV");
  InheritedVariables variables;
  for (const auto& [name, value] : inherited) {
    if (matches(name, kPassed)) {
      variables.passed[name] = value;
    } else if (request != inherited.end() && matches(name, request->second)) {
      variables.passed[name] = value;
      variables.kept_on_request.push_back(name);
    } else if ((matches(name, kBuildSettings) || matches(name, dialect().build_settings)) && !value.empty()) {
      variables.ignored_settings.push_back(name);
    }
  }
  return variables;
}

}  // namespace wheelhouse
