#pragma once

#include "cuda/device/warp.cuh"

// Deadlines, and reports to the host. Any one thread may call these.

namespace wheelhouse::ep::cuda::device {

/// Dropped if the host has not yet taken the last fault of this severity.
EP_DEVICE void report(const Job& job, Severity severity, Cause cause, std::array<int64_t, 3> details,
                      const Call* theirs = nullptr) {
  FaultBox& box = job.context.host->faults[severity];
  const uint64_t taken = load_acquire(&box.taken);
  if (compare_and_swap(&job.context.scratch->faults_claimed[severity], taken, taken + 1) != taken) {
    return;
  }
  box.fault.cause = cause;
  box.fault.details = details;
  box.fault.ours = job.call;
  if (theirs != nullptr) {
    box.fault.theirs = *theirs;
  }
  store_release(&box.written, taken + 1);
  if (severity == kFatal && job.context.is_in_graph) {
    fence_system();
    stop_device();
  }
}

/// Every later kernel then ends at once, and does not wait out a deadline of its own.
EP_DEVICE void break_down(const Job& job, Cause cause, int peer) {
  report(job, kFatal, cause, {peer});
  store_release(&job.context.scratch->is_broken, 1);
}

EP_DEVICE bool is_broken(const Context& context) { return load_relaxed(&context.scratch->is_broken) != 0; }

/// The slot's expert, or -1 if it is empty. An id that names no expert is reported, and counts as empty.
EP_DEVICE int expert_in(const Job& job, const int64_t* ids, int slots, int token, int slot) {
  const int64_t id = ids[ptrdiff_t{token} * slots + slot];
  if (id < -1 || id >= job.call.experts) {
    report(job, kBadInput, Cause::bad_expert, {token, slot, id});
    return -1;
  }
  return static_cast<int>(id);
}

/// The time that a spin has been without progress.
class Patience {
 public:
  EP_DEVICE explicit Patience(uint64_t grace_until = 0) : grace_until_(grace_until) {}

  EP_DEVICE void renew() { since_ = 0; }

  EP_DEVICE static Patience for_half_the_timeout() {
    Patience half;
    half.halvings_ = 1;
    return half;
  }

  /// Pauses, then says whether to give up on `peer`.
  EP_DEVICE bool runs_out(const Context& context, int peer) {
    relax();
    const uint64_t now = nanoseconds();
    since_ = since_ == 0 ? now : since_;
    // The flags are on the host, which is too far to ask in a short wait.
    if (now < since_ + kShortWait) {
      return false;
    }
    return (now > since_ + (context.timeout_ns >> halvings_) && now > grace_until_) || is_broken(context) ||
           load_relaxed(&context.host->is_cancelled) != 0 || load_relaxed(&context.is_unreachable[peer]) != 0;
  }

 private:
  static constexpr uint64_t kShortWait = 1'000'000;

  uint64_t since_ = 0;
  uint64_t grace_until_;
  int halvings_ = 0;
};

/// In low-latency mode: masks the peer if that is allowed.
EP_DEVICE void give_up_on(const Job& job, int peer) {
  const Context& context = job.context;
  if (!context.may_mask || peer == context.rank || is_broken(context)) {
    break_down(job, Cause::lost_peer, peer);
    return;
  }
  context.masks[peer] = 1;
  // Others may still be waiting out a rank that we learnt of at once, and must not be given up on for that.
  store_release(&context.scratch->grace_until, nanoseconds() + 2 * context.timeout_ns);
}

}  // namespace wheelhouse::ep::cuda::device
