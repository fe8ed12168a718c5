// The emulator as a process's one CUDA runtime, with streams for a caller in another language.

#include <utility>

#include "core/error.hpp"
#include "cuda/emulator/machine.hpp"

namespace wheelhouse::ep::cuda {
namespace {

emulator::Machine& machine() {
  // Never freed, as tensors may outlive static objects.
  static auto* const instance = new emulator::Machine({});
  return *instance;
}

emulator::Machine::Queue& queue(void* stream) { return *static_cast<emulator::Machine::Queue*>(stream); }

/// Exceptions must not reach the other language.
bool survives(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure&) {
    return false;
  }
  return true;
}

}  // namespace

std::string why_unavailable() { return ""; }

bool has_kernels() { return true; }

std::shared_ptr<Runtime> open_runtime(int device) { return machine().open_runtime(device); }

extern "C" [[gnu::visibility("default")]] void* create_emulated_stream() {
  return &machine().create_stream(0);
}

/// For all streams, if `stream` is null. False if the device has failed.
extern "C" [[gnu::visibility("default")]] bool await_emulated_stream(void* stream) {
  return survives([&] { machine().wait(0, static_cast<emulator::Machine::Queue*>(stream)); });
}

extern "C" [[gnu::visibility("default")]] bool is_emulated_stream_idle(void* stream) {
  bool is_idle = true;
  survives([&] { is_idle = machine().is_idle(queue(stream)); });
  return is_idle;
}

extern "C" [[gnu::visibility("default")]] void begin_emulated_capture(void* stream) {
  queue(stream).captured.emplace();
}

/// The graph is never freed.
extern "C" [[gnu::visibility("default")]] void* end_emulated_capture(void* stream) {
  return new std::vector(std::exchange(queue(stream).captured, std::nullopt).value());
}

extern "C" [[gnu::visibility("default")]] bool launch_emulated_graph(void* graph, void* stream) {
  return survives([&] {
    for (const auto& work : *static_cast<std::vector<emulator::Machine::Work>*>(graph)) {
      machine().enqueue(queue(stream), work);
    }
  });
}

}  // namespace wheelhouse::ep::cuda
