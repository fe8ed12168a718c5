#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "config/config.hpp"

// Each of these reads the text of one scalar, or throws an Error that says what to write instead.
namespace wheelhouse::values {

/// Not empty, and on one line.
std::string line(const std::string& text);
bool boolean(const std::string& text);
int count(const std::string& text);
std::optional<int> count_or_auto(const std::string& text);
/// As GNU timeout reads it: 90, 45m, 1.5h.
std::chrono::milliseconds duration(const std::string& text);
TagScheme tag_scheme(const std::string& text);

CpuArch arch(const std::string& text);
PythonVersion python_version(const std::string& text);
std::string cuda_version(const std::string& text);
std::string torch_version(const std::string& text);
std::string version_or_empty(const std::string& text);
std::string glibc_version(const std::string& text);
/// "2_28" gives "2.28", and false gives nothing.
std::string manylinux(const std::string& text);

std::string package_name(const std::string& text);
std::string module_name(const std::string& text);
std::string runner_label(const std::string& text);
/// Relative, and not leading out of the repository.
std::string inner_path(const std::string& text);
std::string builder_name(const std::string& text);
std::string remote(const std::string& text);
std::string torch_index(const std::string& text);
/// With a slash at its end. It is safe between double quotes, in a shell and in TOML.
std::string site_url(const std::string& text);

/// `plain`: the value had no quotes.
EnvironmentEntry environment_entry(const std::string& name, const std::string& value, bool plain);

}  // namespace wheelhouse::values
