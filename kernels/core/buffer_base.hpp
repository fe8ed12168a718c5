#pragma once

#include "core/call_gate.hpp"
#include "core/due_half.hpp"
#include "core/operations.hpp"
#include "core/roster.hpp"

namespace wheelhouse::ep {

/// What a buffer checks and remembers on either back end. Every rank must make the same collective calls in
/// the same order. After an InvalidArgument the buffer can be used again. After anything else that a call
/// throws, the ranks are out of step and it can only be destroyed.
class BufferBase {
 public:
  BufferBase(const BufferBase&) = delete;
  BufferBase& operator=(const BufferBase&) = delete;
  virtual ~BufferBase() = default;

  // These two only send. Any later collective call first runs a receiving half that is still due.

  Receipt low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result);
  Receipt low_latency_combine(const LowLatencyCombineInput& input);
  /// Runs the receiving half, unless that has happened. On a GPU it goes on the stream of the sending half.
  void receive(Receipt receipt);
  /// The same for whichever is due, so that another stream can wait for it before the next call.
  void receive_due();
  /// DeepEP's clean_low_latency_buffer. It is needed only when a rank that timed out is to take part again.
  void resynchronize();

  /// Masks are this rank's own, and need `enable_shrink`. A rank that is not connected is always masked.
  void set_masked(int rank, bool masked);
  void clear_masks();
  /// Into int32 [ranks], in the back end's memory.
  void copy_masks(int32_t* out);

  // Two ranks of an elastic buffer connect in two exchanges, which involve no other rank. Each admits the
  // other's card, and then connects with the answer that the other's `admit` gave. The peer stays masked.

  std::string card();
  std::string admit(int peer, const std::string& their_card);
  void connect(int peer, const std::string& their_answer);
  /// Masks the peer and lets go of its memory. It needs nothing of the peer, which may be dead.
  void disconnect(int peer);
  bool is_connected(int rank) const;

 protected:
  explicit BufferBase(BufferSettings settings) : settings_(std::move(settings)), roster_(settings_) {}

  template <typename Action>
  auto locally(const Action& action) {
    return gate_.collectively([&] {
      begin_call(false);
      return action();
    });
  }

  template <typename Action>
  auto collectively(const Action& action) {
    return locally([&] {
      due_.finish();
      return action();
    });
  }

  /// For a call that all ranks take part in.
  template <typename Action>
  auto with_all_ranks(const Action& action) {
    return collectively([&] {
      if (settings_.is_elastic) {
        throw InvalidArgument("a buffer whose ranks come and go has only the low-latency calls");
      }
      return action();
    });
  }

  CallGate gate_;
  DueHalf due_;

 private:
  /// Throws if the buffer is destroyed, or has found something wrong since the last call. Bad input must not
  /// keep a receiving half from running.
  virtual void begin_call(bool is_receiving) = 0;
  virtual ReceivingHalf send_tokens(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) = 0;
  virtual ReceivingHalf return_rows(const LowLatencyCombineInput& input) = 0;
  virtual void bring_into_step() = 0;
  virtual void write_masks(int first, int count, bool masked) = 0;
  virtual void read_masks(int32_t* out) = 0;
  virtual Links& links() = 0;
  /// The way to the peer has changed.
  virtual void relink(int /*peer*/) {}

  BufferSettings settings_;
  Roster roster_;
};

}  // namespace wheelhouse::ep
