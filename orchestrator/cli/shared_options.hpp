#pragma once

#include <string>
#include <string_view>
#include "cli/command.hpp"
#include "matrix/row.hpp"
#include "os/error.hpp"

namespace wheelhouse {

inline const RowFilter& declare_row_filter(Options& options) {
  auto& filter = options.keep<RowFilter>();
  options.option("--component", "COMPONENT", &filter.component, "Only this component");
  options.option("--arch", "ARCH", &filter.arch, "Only this CPU architecture");
  options.option("--python", "X.Y", &filter.python, "Only this Python");
  options.option("--cuda", "VERSION", &filter.cuda, "Only this CUDA version");
  options.option("--torch", "VERSION", &filter.torch, "Only this torch version");
  return filter;
}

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
