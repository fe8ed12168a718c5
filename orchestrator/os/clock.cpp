#include "os/clock.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace wheelhouse {

std::string utc_timestamp(int64_t seconds_since_epoch) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time_t{seconds_since_epoch}));
}

std::string utc_now() { return utc_timestamp(std::time(nullptr)); }

std::string format_duration(std::chrono::seconds duration) {
  const auto seconds = duration.count();
  if (seconds < 60) {
    return fmt::format("{}s", seconds);
  }
  if (seconds < 3600) {
    return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  }
  return fmt::format("{}h{:02}m", seconds / 3600, seconds % 3600 / 60);
}

}  // namespace wheelhouse
