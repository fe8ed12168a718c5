// Runtime and Workbench on a Machine. They refuse what CUDA would refuse.

#include <unistd.h>

#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "cuda/emulator/machine.hpp"
#include "cuda/emulator/threads.hpp"

namespace wheelhouse::ep::cuda::emulator {
namespace {

thread_local int current_device = 0;

/// Another process has another machine.
struct Shared {
  int64_t process;
  int64_t device;
  const std::byte* start;

  static Shared from(const std::string& bytes) {
    Shared shared{};
    std::memcpy(&shared, bytes.data(), sizeof(shared));
    return shared;
  }
};

class EmulatedRuntime : public Runtime {
 public:
  EmulatedRuntime(Machine& machine, int device)
      : machine_(machine), device_(device), default_stream_(machine.create_stream(device)) {}

  int device() const override { return device_; }
  int multiprocessors() const override { return machine_.behaviour().multiprocessors; }
  void make_current() override { current_device = device_; }

  Block allocate(MemoryKind kind, size_t size) override {
    Block memory = machine().allocate(device_, kind, size);
    std::byte* start = memory.get();
    // Only mappings share the machine's own block.
    return {start, [&machine = machine_, owned = std::move(memory)](std::byte* /*start*/) {
              if (owned.use_count() > 1) {
                machine.interconnect().report("memory was freed while a peer had it mapped");
              }
            }};
  }
  void clear(std::byte* memory, size_t size) override { std::memset(on_device(memory, size), 0, size); }
  void upload(std::byte* memory, const void* source, size_t size) override {
    std::memcpy(on_device(memory, size), source, size);
  }

  std::string share(const Block& memory) override {
    const Shared shared{getpid(), device_, on_device(memory.get(), 1)};
    return {reinterpret_cast<const char*>(&shared), sizeof(shared)};
  }

  Block map(const std::string& bytes) override {
    const Shared shared = Shared::from(bytes);
    Block memory = shared.process == getpid() ? machine().find(shared.start) : nullptr;
    has_mapping_without_atomics_ =
        has_mapping_without_atomics_ || (memory && has_atomics_with(bytes) != true);
    return memory;
  }

  std::optional<bool> has_atomics_with(const std::string& bytes) override {
    return Shared::from(bytes).device == device_ || machine().interconnect().has_peer_atomics;
  }

  bool orders_remote_writes() override { return machine().interconnect().orders_remote_writes; }

  void launch(const Kernel& kernel, Grid grid, Stream stream) override {
    if (std::exchange(has_mapping_without_atomics_, false)) {
      machine().interconnect().report("a kernel signals to a GPU with which it has no native atomics");
    }
    machine().enqueue(queue(stream), {grid, [kernel] { run_kernel(kernel); }});
  }
  bool is_capturing(Stream stream) override { return queue(stream).captured.has_value(); }
  bool is_idle(Stream stream) override { return machine().is_idle(queue(stream)); }
  void synchronize() override { machine().wait(device_); }

 private:
  Machine& machine() const {
    if (current_device != device_) {
      throw Failure("emulator: device ", device_, " is used while device ", current_device, " is current");
    }
    return machine_;
  }

  std::byte* on_device(std::byte* memory, size_t size) const {
    if (size > 0 && machine().kind_of(memory) != MemoryKind::device) {
      throw Failure("emulator: this routine is for device memory only");
    }
    return memory;
  }

  Machine::Queue& queue(Stream stream) const {
    return stream == nullptr ? default_stream_ : *static_cast<Machine::Queue*>(stream);
  }

  Machine& machine_;
  int device_;
  Machine::Queue& default_stream_;
  bool has_mapping_without_atomics_ = false;
};

class EmulatedWorkbench : public Workbench {
 public:
  EmulatedWorkbench(Machine& machine, int device)
      : machine_(machine), runtime_(machine.open_runtime(device)), stream_(machine.create_stream(device)) {}

  std::shared_ptr<Runtime> runtime() override { return runtime_; }
  Stream stream() override { return &stream_; }

  Block allocate(size_t size) override {
    const Block memory = machine_.allocate(stream_.device, MemoryKind::device, size);
    return {memory.get(), [&machine = machine_, &stream = stream_, memory](std::byte* /*start*/) {
              try {
                machine.enqueue(stream, {std::nullopt, [memory] {}});
              } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
                                          // A failed device has no work to wait for.
              }
            }};
  }

  void copy(void* to, const void* from, size_t size) override {
    if (size > 0) {
      machine_.enqueue(stream_, {std::nullopt, [=] { std::memcpy(to, from, size); }});
    }
  }

  void wait() override { machine_.wait(stream_.device, &stream_); }

  std::function<void()> capture(const std::function<void()>& work) override {
    stream_.captured.emplace();
    try {
      work();
    } catch (...) {
      stream_.captured.reset();
      throw;
    }
    return [this, graph = *std::exchange(stream_.captured, std::nullopt)] {
      for (const Machine::Work& each : graph) {
        machine_.enqueue(stream_, each);
      }
    };
  }

 private:
  Machine& machine_;
  std::shared_ptr<Runtime> runtime_;
  Machine::Queue& stream_;
};

}  // namespace

std::shared_ptr<Runtime> Machine::open_runtime(int device) {
  return std::make_shared<EmulatedRuntime>(*this, device);
}

std::unique_ptr<Workbench> Machine::open_workbench(int device) {
  return std::make_unique<EmulatedWorkbench>(*this, device);
}

}  // namespace wheelhouse::ep::cuda::emulator
