#pragma once

#include <string_view>

#include "os/error.hpp"

namespace wheelhouse {

/// From now on this process, and whatever it starts, takes only what `wheelhouse fetch` left in the cache.
void go_offline();
bool is_offline();

/// Throws the Error for something that is needed offline, and is not in the cache.
[[noreturn]] void throw_not_fetched(std::string_view subject);

/// The package index, in the cache folder, that `fetch` fills. Offline, pip and uv have no other.
fs::path fetched_index();

}  // namespace wheelhouse
