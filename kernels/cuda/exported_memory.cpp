#include "cuda/exported_memory.hpp"

#include <cerrno>
#include <cstring>
#include <list>
#include <mutex>
#include <random>
#include <system_error>
#include <thread>

#include "core/error.hpp"
#include "cuda/local_socket.hpp"

namespace wheelhouse::ep::cuda {

struct ExportedMemory::Loan {
  Block memory;
  uint64_t name = 0;
  std::string shared;
  LocalSocket listener;
  std::list<LocalSocket> borrowers;

  bool is_mapped() {
    for (int next = 0; (next = accept4(listener.descriptor(), nullptr, nullptr, kSocketFlags)) >= 0;) {
      borrowers.emplace_back(next);
    }
    // Any other error may hide a borrower.
    const bool has_all = errno == EAGAIN;
    borrowers.remove_if([](const LocalSocket& borrower) { return borrower.has_ended(); });
    return !has_all || !borrowers.empty();
  }

  /// By a result, which could be dropped at any time. Freeing memory then might break a graph's capture.
  bool is_held() const { return memory.use_count() > 1; }
};

namespace {

struct SetAside {
  std::mutex mutex;
  std::vector<std::unique_ptr<ExportedMemory::Loan>> loans;
};

SetAside& set_aside() {
  // Never destroyed, as that would free what is still mapped.
  static auto* const instance = new SetAside;
  return *instance;
}

}  // namespace

ExportedMemory::ExportedMemory(Runtime& runtime, Block memory, std::chrono::milliseconds patience)
    : loan_(std::make_unique<Loan>()), patience_(patience) {
  std::random_device random;
  loan_->name = uint64_t{random()} << 32 | random();
  if (!loan_->listener.at(loan_->name, bind) || listen(loan_->listener.descriptor(), SOMAXCONN) != 0) {
    throw Failure("cannot open a local socket: ", std::generic_category().message(errno));
  }
  loan_->shared = runtime.share(memory);
  loan_->memory = std::move(memory);
}

ExportedMemory::~ExportedMemory() {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  while (loan_->is_mapped() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  if (loan_->is_mapped() || loan_->is_held()) {
    const std::scoped_lock lock(set_aside().mutex);
    set_aside().loans.push_back(std::move(loan_));
  }
}

std::string ExportedMemory::ticket() const {
  // Takes in the connections so far, so that the queue never fills however often ranks join.
  loan_->is_mapped();
  return std::string(reinterpret_cast<const char*>(&loan_->name), sizeof(loan_->name)) + loan_->shared;
}

Mapping map_exported(Runtime& runtime, const std::string& ticket) {
  struct Borrowed {
    LocalSocket socket;
    /// After the socket, so that it closes first.
    Block memory;
  };
  uint64_t name = 0;
  std::memcpy(&name, ticket.data(), sizeof(name));
  const std::string shared = ticket.substr(sizeof(name));

  // Kernels signal with system-scope release stores, which CUDA defines between GPUs only if this holds.
  const std::optional<bool> has_atomics = runtime.has_atomics_with(shared);
  if (!has_atomics) {
    return {nullptr,
            "neither CUDA nor NVML can say whether their GPUs have native atomics between them; make all "
            "GPUs of the host visible to each rank"};
  }
  if (!*has_atomics) {
    return {nullptr,
            "their GPUs have no native atomics between them (cudaDevP2PAttrNativeAtomicSupported); choose an "
            "nvl_group_size whose groups are joined by NVLink"};
  }
  const auto borrowed = std::make_shared<Borrowed>();
  if (!borrowed->socket.at(name, connect)) {
    return {nullptr, "one cannot reach the other's local socket; run them in one network namespace"};
  }
  borrowed->memory = runtime.map(shared);
  if (!borrowed->memory) {
    return {nullptr, "CUDA IPC fails between them; run them in one IPC namespace, on GPUs with peer access"};
  }
  return {Block(borrowed, borrowed->memory.get()), ""};
}

void free_memory_set_aside() {
  const std::scoped_lock lock(set_aside().mutex);
  std::erase_if(set_aside().loans, [](const auto& loan) { return !loan->is_mapped() && !loan->is_held(); });
}

}  // namespace wheelhouse::ep::cuda
