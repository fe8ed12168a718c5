#include "host/uv.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>

#include "host/cached_folder.hpp"
#include "host/python.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kUvVersion = "0.13.15";

/// These would choose another Python, or other packages, than the ones that we ask for.
constexpr std::array kMisleadingVariables = {
    "CONDA_PREFIX",      "PYTHONHOME",   "PYTHONPATH",  "UV_CONSTRAINT",        "UV_EXCLUDE",
    "UV_MANAGED_PYTHON", "UV_OVERRIDE",  "UV_PYTHON",   "UV_REQUIRE_HASHES",    "UV_SYSTEM_PYTHON",
    "UV_TORCH_BACKEND",  "UV_VENV_SEED", "VIRTUAL_ENV", "UV_NO_MANAGED_PYTHON", "UV_PYTHON_PREFERENCE",
};

fs::path any_python() {
  const auto python = find_program("python3");
  if (!python) {
    throw Error("no Python 3 was found on PATH; install one, for example with `apt install python3-venv`");
  }
  return *python;
}

void install_uv(const fs::path& folder) {
  const std::string requirement = fmt::format("uv=={}", kUvVersion);
  note("installing {} into {}", requirement, folder.string());
  const fs::path python = any_python();
  try {
    // Distributions package pip and venv apart from Python, so a machine may have either.
    if (capture_output({{python, "-I", "-m", "pip", "--version"}}).exit.succeeded()) {
      output_of({{python, "-I", "-m", "pip", "install", "--no-user", "--target", folder, requirement}});
    } else {
      output_of({{python, "-I", "-m", "venv", folder}});
      output_of({{folder / "bin/python", "-I", "-m", "pip", "install", "--no-user", requirement}});
    }
  } catch (const Error& error) {
    // pip answers a full disk with a traceback, whose last line has the cause.
    const std::string_view text = trim(error.what());
    throw Error("cannot install uv; install it yourself and put it on PATH. {}",
                contains(text, "Traceback") ? trim(text.substr(text.rfind('\n') + 1)) : text);
  }
}

fs::path uv_program() {
  if (const auto beside = find_program("uv", this_program().parent_path())) {
    return *beside;
  }
  // A shim fails when its version manager has uv only for another Python.
  if (const auto on_path = find_program("uv");
      on_path && capture_output({{*on_path, "--version"}}).exit.succeeded()) {
    return *on_path;
  }
  const fs::path folder = user_cache_folder() / fmt::format("uv-{}", kUvVersion);
  ensure_cached_folder(folder, "uv", [&](FolderState) { install_uv(folder); });
  return folder / "bin/uv";
}

/// uv fails if it cannot lock its cache, as on a Lustre that was mounted without flock.
bool can_lock_default_cache() {
  const std::string folder =
      environment_variable("XDG_CACHE_HOME").value_or(environment_variable("HOME").value_or("/"));
  const Descriptor probe(open(folder.c_str(), O_RDONLY | O_CLOEXEC), folder);
  return !probe.is_open() || flock(probe.number(), LOCK_SH | LOCK_NB) == 0 || errno == EWOULDBLOCK;
}

/// uv reads none of pip's settings. Its own variables, where set, win.
Environment uv_environment() {
  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& variable) { return variable.second.empty(); });
  for (const char* name : kMisleadingVariables) {
    environment.erase(name);
  }
  environment["UV_PYTHON_DOWNLOADS"] = "never";
  environment.emplace("UV_SYSTEM_CERTS", "1");
  if (!environment.contains("UV_CACHE_DIR") && !can_lock_default_cache()) {
    environment["UV_NO_CACHE"] = "1";
  }

  auto pip = pip_settings();
  const auto adopt = [&](const char* option, const char* variable) {
    if (!pip[option].empty()) {
      environment.emplace(variable, pip[option]);
    }
  };
  if (!environment.contains("UV_INDEX_URL")) {
    adopt("index-url", "UV_DEFAULT_INDEX");
  }
  adopt("extra-index-url", "UV_EXTRA_INDEX_URL");
  adopt("trusted-host", "UV_INSECURE_HOST");
  adopt("cert", "SSL_CERT_FILE");
  adopt("client-cert", "SSL_CLIENT_CERT");
  adopt("proxy", "ALL_PROXY");
  return environment;
}

std::string ask_uv_for_index() {
  const auto python = find_python({});
  if (!python) {
    throw Error("no Python 3 was found; install one, or set PIP_INDEX_URL");
  }
  const std::string answer = output_of(uv_process(
      {"pip", "compile", "-", "--emit-index-url", "--no-header", "--offline", "--python", python->program}));
  const auto words = split_words(split_once(answer, "--index-url ").second);
  if (words.empty()) {
    throw Error("uv names no default package index; set PIP_INDEX_URL");
  }
  return words.front();
}

}  // namespace

Process uv_process(const std::vector<std::string>& arguments) {
  Process process{.arguments = arguments, .environment = uv_environment()};
  process.arguments.insert(process.arguments.begin(), uv_program());
  return process;
}

std::optional<std::string> configured_package_index() {
  const Environment environment = uv_environment();
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}) {
    if (environment.contains(name)) {
      return environment.at(name);
    }
  }
  return std::nullopt;
}

std::string default_package_index() {
  const auto configured = configured_package_index();
  const std::string url = configured ? *configured : ask_uv_for_index();
  return url.ends_with('/') ? url : url + "/";
}

}  // namespace wheelhouse
