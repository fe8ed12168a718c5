#include "net/http.hpp"

#include <thread>

#include "os/console.hpp"
#include "os/interrupt.hpp"

namespace wheelhouse {

void with_retries(const std::function<void()>& action, std::chrono::milliseconds first_pause, int attempts) {
  auto pause = first_pause;
  for (int attempt = 1;; ++attempt, pause *= 4) {
    try {
      action();
      return;
    } catch (const TransientError& error) {
      if (attempt == attempts) {
        throw Error("{} (tried {} times)", error.what(), attempts);
      }
      warn(fmt::format("{}; trying again", error.what()));
    }
    std::this_thread::sleep_for(pause);
    throw_if_interrupted();
  }
}

}  // namespace wheelhouse
