#include "wheel/platform.hpp"

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {

PythonVersion PythonVersion::parse(std::string_view text) {
  const auto [major, rest] = split_once(text, ".");
  const std::string_view minor = split_once(rest, ".").first;
  if (!parse_unsigned(major) || !parse_unsigned(minor)) {
    throw Error("'{}' is not a Python version; write major.minor, such as 3.12", text);
  }
  PythonVersion version;
  version.major_ = *parse_unsigned(major);
  version.minor_ = *parse_unsigned(minor);
  version.text_ = fmt::format("{}.{}", major, minor);
  return version;
}

}  // namespace wheelhouse
