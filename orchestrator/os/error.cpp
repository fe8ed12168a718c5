#include "os/error.hpp"

#include <cerrno>
#include <system_error>

namespace wheelhouse {

Error Error::see(std::string_view anchor) const {
  return Error("{}\n  {}", what(), manual_pointer(anchor, fmt::format("docs/troubleshooting.md#{}", anchor)));
}

std::string manual_pointer(std::string_view topic, std::string_view page) {
  return fmt::format("see `wheelhouse explain {}`, or {}", topic, page);
}

void throw_errno(std::string_view action, const fs::path& path) {
  const std::error_code cause(errno, std::generic_category());
  const Error error("cannot {} {}: {}", action, path.string(), cause.message());
  throw cause == std::errc::no_space_on_device ? error.see("no-space-left-on-device") : error;
}

}  // namespace wheelhouse
