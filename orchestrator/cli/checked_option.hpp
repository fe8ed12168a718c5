#pragma once

#include <string>
#include <string_view>

#include "os/error.hpp"

namespace wheelhouse {

/// What `read` makes of the value; empty if the option was not given. Its Error becomes a UsageError.
template <typename Read>
auto check_option(std::string_view name, const std::string& value, const Read& read) {
  try {
    return value.empty() ? decltype(read(value))() : read(value);
  } catch (const Error& error) {
    throw UsageError("{}: {}", name, error.what());
  }
}

}  // namespace wheelhouse
