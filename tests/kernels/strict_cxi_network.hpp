#pragma once

#include <rdma/fi_endpoint.h>

#include <chrono>
#include <deque>
#include <mutex>
#include <random>

#include "kernels/strict_cxi.hpp"

namespace wheelhouse::ep {

struct CxiOperation {
  size_t target = 0;
  uint64_t key = 0;
  uint64_t offset = 0;
  /// Null for an atomic add of `*operand`.
  const std::byte* source = nullptr;
  uint64_t quantity = 0;
  uint64_t flags = 0;
  void* context = nullptr;
  const uint64_t* operand = nullptr;
  bool is_reported = false;
};

/// A write that has reached a GPU, where kernels do not see it yet.
struct UnseenWrite {
  std::chrono::steady_clock::time_point due;
  uint64_t offset = 0;
  std::vector<std::byte> bytes;
};

struct CxiEndpoint {
  uint64_t caps = 0;
  bool uses_descriptors = false;
  bool is_open = true;
  StrictCxi::Link link = StrictCxi::Link::up;
  int bound_regions = 0;
  /// The one that peers may write to.
  iovec region{};
  uint64_t key = 0;
  bool is_region_enabled = false;
  bool is_region_on_gpu = false;
  std::deque<UnseenWrite> unseen_writes;
  /// In the order of posting.
  std::deque<CxiOperation> operations;
  /// Each with an error number, or 0.
  std::vector<std::pair<void*, int>> completions;
};

/// How operations travel. strict_cxi.cpp puts libfabric's interface in front of it.
struct StrictCxi::Network {
  explicit Network(Behaviour chosen) : behaviour(std::move(chosen)) {}

  Behaviour behaviour;
  Libfabric library;
  std::mt19937_64 random{behaviour.seed};
  std::mutex mutex;
  std::deque<CxiEndpoint> endpoints;
  std::optional<size_t> delayed_offset;
  std::vector<std::string> violations;
  std::vector<std::optional<int>> registrations;
  size_t most_in_flight = 0;
  size_t ignored_descriptors = 0;
  int open_objects = 0;

  bool chance(int one_in) { return random() % one_in == 0; }
  int refuse(const std::string& violation, int error = FI_EINVAL);

  ssize_t post(CxiEndpoint& sender, const CxiOperation& operation);
  /// Moves a few of the sender's operations, picked at random.
  void progress(CxiEndpoint& sender);

 private:
  bool may_land(const CxiEndpoint& sender, size_t index) const;
  int land(const CxiOperation& operation);
};

}  // namespace wheelhouse::ep
