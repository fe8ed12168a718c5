#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "core/error.hpp"

namespace wheelhouse::ep {

/// The second half of a low-latency call. It needs none of the inputs, apart from those that say so.
using ReceivingHalf = std::function<void()>;

/// Names a low-latency call whose receiving half may not have run.
using Receipt = uint64_t;

/// The receiving half of a buffer's last low-latency call, until its hook or the next call runs it.
class DueHalf {
 public:
  /// The last one must be finished.
  Receipt defer(ReceivingHalf half) {
    half_ = std::move(half);
    return ++last_receipt_;
  }

  /// Runs the half that is due, if there is one.
  void finish() {
    if (const ReceivingHalf half = std::exchange(half_, nullptr)) {
      try {
        half();
      } catch (const InvalidArgument& error) {
        refusals_.emplace(last_receipt_, error);
        throw;
      }
    }
  }

  /// Runs that call's half, unless that has happened. If it was refused then, it is refused again.
  void finish(Receipt receipt) {
    if (receipt == last_receipt_) {
      finish();
    }
    if (const auto refusal = refusals_.find(receipt); refusal != refusals_.end()) {
      throw InvalidArgument(refusal->second);
    }
  }

  void drop() { half_ = nullptr; }

 private:
  ReceivingHalf half_;
  Receipt last_receipt_ = 0;
  /// Calls whose results were never filled in. Their hooks must not seem to succeed.
  std::map<Receipt, InvalidArgument> refusals_;
};

}  // namespace wheelhouse::ep
