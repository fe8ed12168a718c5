#include "host/python.hpp"

#include <nlohmann/json.hpp>

#include "host/uv.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kProbe = R"(
import os, sys, sysconfig
assert not sys.abiflags
print(os.path.realpath(sys._base_executable))
print(*sys.version_info[:3], sep=".")
print(os.path.exists(os.path.join(sysconfig.get_config_var("INCLUDEPY"), "Python.h")))
)";

/// Where pyenv, GitHub's runners and manylinux images keep Pythons side by side, which uv finds only on PATH.
std::string further_folders() {
  const std::string home = environment_variable("HOME").value_or("/nonexistent");
  std::string folders;
  for (const fs::path parent :
       {environment_variable("PYENV_ROOT").value_or(home + "/.pyenv") + "/versions",
        environment_variable("RUNNER_TOOL_CACHE").value_or("/opt/hostedtoolcache") + "/Python",
        std::string("/opt/python")}) {
    std::error_code unreadable;
    for (const auto& installation : fs::directory_iterator(parent, unreadable)) {
      folders += fmt::format(":{0}/bin:{0}/x64/bin:{0}/arm64/bin", installation.path().string());
    }
  }
  return folders;
}

/// uv lists the newest first.
std::optional<Python> ask_uv(const std::string& request) {
  Process uv = uv_process(
      {"python", "list", request, "--only-installed", "--output-format", "json", "--offline", "--no-config"});
  // A shim's answer depends on the current folder.
  uv.folder = "/";
  uv.environment["PATH"] += further_folders();
  std::optional<Python> found;
  for (const auto& listed : nlohmann::json::parse(output_of(uv))) {
    if (const auto python = python_at(uv.folder / listed.at("path").get<std::string>());
        python && (!found || python->has_headers)) {
      found = python;
    }
    if (found && found->has_headers) {
      break;
    }
  }
  return found;
}

}  // namespace

// uv does not tell whether there are C headers. Free-threaded and debug builds make wheels with other tags.
std::optional<Python> python_at(const fs::path& program) {
  const auto lines = split_words(capture_output({{program, "-I", "-S", "-c", kProbe}}).out, "\n");
  return lines.size() == 3 ? std::optional(Python{lines[0], lines[1], lines[2] == "True"}) : std::nullopt;
}

std::optional<Python> find_python(const PythonVersion& series) {
  static std::map<PythonVersion, std::optional<Python>> found;
  if (!found.contains(series)) {
    found[series] = ask_uv(series.empty() ? "cpython" : "cpython" + series.text());
  }
  return found[series];
}

}  // namespace wheelhouse
