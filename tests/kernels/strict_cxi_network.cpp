#include "kernels/strict_cxi_network.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace wheelhouse::ep {

int StrictCxi::Network::refuse(const std::string& violation, int error) {
  violations.push_back(violation);
  return -error;
}

ssize_t StrictCxi::Network::post(CxiEndpoint& sender, const CxiOperation& operation) {
  if ((operation.flags & FI_REMOTE_CQ_DATA) != 0) {
    return refuse("remote CQ data", FI_ENOSYS);
  }
  if ((operation.flags & FI_FENCE) != 0 && (sender.caps & FI_FENCE) == 0) {
    return refuse("a fence without the capability");
  }
  if (operation.target >= endpoints.size() ||
      (operation.source != nullptr && operation.quantity > behaviour.largest_message)) {
    return refuse("an unknown address, or too large a message");
  }
  if (sender.operations.size() >= behaviour.queue_depth || chance(4)) {
    return -FI_EAGAIN;
  }
  sender.operations.push_back(operation);
  most_in_flight = std::max(most_in_flight, sender.operations.size() + sender.completions.size());
  return 0;
}

bool StrictCxi::Network::may_land(const CxiEndpoint& sender, size_t index) const {
  const CxiOperation& operation = sender.operations[index];
  if (endpoints[operation.target].link == Link::stalled ||
      (operation.source != nullptr && operation.offset == delayed_offset)) {
    return false;
  }
  if ((operation.flags & FI_FENCE) == 0 || behaviour.ignores_fences) {
    return true;
  }
  return std::ranges::count(sender.operations.begin(),
                            sender.operations.begin() + static_cast<ptrdiff_t>(index), operation.target,
                            &CxiOperation::target) == 0;
}

int StrictCxi::Network::land(const CxiOperation& operation) {
  CxiEndpoint& target = endpoints[operation.target];
  if (target.link == Link::down || !target.is_open || target.region.iov_base == nullptr) {
    return target.link == Link::down ? FI_EHOSTUNREACH : FI_ENOTCONN;
  }
  const size_t size = operation.source == nullptr ? sizeof(uint64_t) : operation.quantity;
  if (!target.is_region_enabled || operation.key != target.key || operation.offset > target.region.iov_len ||
      size > target.region.iov_len - operation.offset) {
    return -refuse("a wrong key, or an address that is no offset in an enabled region", FI_EIO);
  }
  std::byte* place = static_cast<std::byte*>(target.region.iov_base) + operation.offset;
  if (operation.source == nullptr) {
    std::atomic_ref(*reinterpret_cast<uint64_t*>(place))
        .fetch_add(*operation.operand, std::memory_order_release);
  } else if (target.is_region_on_gpu && !behaviour.gpus_order_writes) {
    target.unseen_writes.push_back({std::chrono::steady_clock::now() + std::chrono::milliseconds(200),
                                    operation.offset,
                                    {operation.source, operation.source + size}});
  } else {
    std::memcpy(place, operation.source, size);
  }
  return 0;
}

void StrictCxi::Network::progress(CxiEndpoint& sender) {
  for (auto& unseen = sender.unseen_writes;
       !unseen.empty() && unseen.front().due < std::chrono::steady_clock::now(); unseen.pop_front()) {
    std::ranges::copy(unseen.front().bytes,
                      static_cast<std::byte*>(sender.region.iov_base) + unseen.front().offset);
  }
  for (auto moves = random() % 4; moves > 0 && !sender.operations.empty(); --moves) {
    const size_t index = random() % sender.operations.size();
    CxiOperation& operation = sender.operations[index];
    if ((operation.flags & FI_DELIVERY_COMPLETE) == 0 && !operation.is_reported) {
      operation.is_reported = true;
      sender.completions.emplace_back(operation.context, 0);
    } else if (may_land(sender, index)) {
      if (const int error = land(operation); !operation.is_reported) {
        sender.completions.emplace_back(operation.context, error);
      }
      sender.operations.erase(sender.operations.begin() + static_cast<ptrdiff_t>(index));
    }
  }
  std::ranges::shuffle(sender.completions, random);
}

}  // namespace wheelhouse::ep
