#include "os/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace wheelhouse {

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next{0};
  std::mutex failure_mutex;
  std::exception_ptr failure;
  size_t failed_index = count;
  const auto take_work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < std::min<size_t>(count, std::thread::hardware_concurrency()); ++i) {
    others.emplace_back(take_work);
  }
  take_work();
  others.clear();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void consume_in_background(const std::function<void(const ByteSink&)>& produce, const ByteSink& consume) {
  constexpr size_t kPieceSize = size_t{2} << 20;
  std::string filling;
  std::string draining;
  std::future<void> drained = std::async(std::launch::deferred, [] {});
  produce([&](std::string_view bytes) {
    if (filling.append(bytes).size() >= kPieceSize) {
      drained.get();
      filling.swap(draining);
      filling.clear();
      drained = std::async(std::launch::async, consume, std::string_view(draining));
    }
  });
  drained.get();
  consume(filling);
}

}  // namespace wheelhouse
