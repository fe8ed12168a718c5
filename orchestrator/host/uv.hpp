#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/process.hpp"

namespace wheelhouse {

/// `uv` with these arguments, set up to use the package index and the certificates that pip would use
/// here. If uv is neither beside this program nor on PATH, it is first installed into the cache folder.
Process uv_process(const std::vector<std::string>& arguments);

/// The package index that uv's variables or pip's settings name, if they name one.
std::optional<std::string> configured_package_index();

/// The URL of the package index that this machine's installers use by default, ending in a slash.
std::string default_package_index();

/// What `pip install` would take from its configuration files and PIP_ variables, by the option's long name:
/// "index-url", "cert" and so on. It needs no pip.
std::map<std::string, std::string> pip_settings();

}  // namespace wheelhouse
