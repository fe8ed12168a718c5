#pragma once

#include <optional>
#include <string>

#include "os/error.hpp"

namespace wheelhouse {

constexpr const char* kBuilderFolder = "build_scripts";

/// <builder>.sh in build_scripts/, else in the dialect's folder. The result is relative to `root`.
std::optional<fs::path> find_builder(const fs::path& root, const std::string& builder);

}  // namespace wheelhouse
