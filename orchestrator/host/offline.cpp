#include "host/offline.hpp"

#include <cstdlib>

#include "host/cache.hpp"
#include "host/machine.hpp"
#include "net/http_url.hpp"
#include "os/environment.hpp"

namespace wheelhouse {
namespace {

// A variable, so that the launchers know it too.
constexpr const char* kOfflineVariable = "WHEELHOUSE_OFFLINE";

}  // namespace

void go_offline() {
  for (const char* name : {kOfflineVariable, "UV_OFFLINE"}) {
    setenv(name, "1", 1);
  }
  // The extra ones are set, not removed, as that overrides configuration files too.
  const std::string index = file_url(fetched_index());
  for (const char* name :
       {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"}) {
    setenv(name, index.c_str(), 1);
  }
  setenv("PIP_RETRIES", "0", 1);
  unsetenv("UV_INDEX");
  unsetenv("UV_INDEX_URL");
}

bool is_offline() { return environment_variable(kOfflineVariable).has_value(); }

void throw_not_fetched(std::string_view subject) {
  throw Error("{} is not in the cache {}, and this build is offline; run `wheelhouse fetch` with a network",
              subject, user_cache_folder().string());
}

fs::path fetched_index() {
  fs::path folder = fs::absolute(user_cache_folder()) / "requirements" / host_arch().text();
  use_cache_entry(folder);
  return folder;
}

}  // namespace wheelhouse
