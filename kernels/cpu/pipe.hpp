#pragma once

#include "core/messages.hpp"
#include "cpu/waiting.hpp"

namespace wheelhouse::ep {

/// Our end of a bounded stream of rows to or from one peer, for one call. The sender adds to a counter of
/// rows written, and the receiver to one of rows taken. A call's meeting proves that the previous call's rows
/// are all taken, so each call starts at slot 0 with a slot size of its own, while the counters run on.
class Pipe {
 public:
  /// For the tokens of `source_group`, to or from the rank in `lane` of our group.
  static Pipe to_lane(Mesh& mesh, int source_group, int lane, const SlotFormat& format);
  /// To or from the rank in our lane of `group`, which may be our own.
  static Pipe to_group(Mesh& mesh, int group, const SlotFormat& format);

  int peer() const { return peer_; }

  // If these two return null, they note in `pass` that the peer is awaited.

  std::byte* free_slot(Pass& pass);
  const std::byte* full_slot(Pass& pass);
  void push() { ++written_; }
  void pop() { ++taken_; }

  /// Tells the peer of the rows pushed and popped since the last time.
  void flush(Pass& pass);

  /// For rows that use no slot, as they go straight to their final place or are read where they lie: counts
  /// them as written.
  void announce(uint64_t rows, size_t bytes);
  /// Counts as many such rows as have arrived as taken, and returns how many that is in all.
  uint64_t take_announced();
  /// The rows that we have written or announced, and the peer has not yet taken.
  uint64_t untaken() const;

 private:
  Pipe(Mesh& mesh, int peer, const PipePlace& ours, const PipePlace& theirs, const SlotFormat& format);
  void send_slots(uint64_t first, uint64_t count);
  size_t slot_offset(uint64_t row) const { return row % capacity_ * slot_bytes_; }

  Mesh* mesh_;
  int peer_;
  Path path_;
  PipePlace ours_;
  PipePlace theirs_;
  size_t slot_bytes_;
  uint64_t capacity_;
  /// Our two counters when the call began. The rest count from there.
  uint64_t outgoing_base_;
  uint64_t incoming_base_;
  uint64_t written_ = 0;
  uint64_t written_and_told_ = 0;
  uint64_t taken_ = 0;
  uint64_t taken_and_told_ = 0;
};

/// Rows that one task handles before the others get their turn, and its peers their signals.
constexpr int kRowsPerTurn = 16;

/// Gives each task of each list its turn until all are done. No task ever blocks.
template <typename... TaskLists>
void run_tasks(Mesh& mesh, const Call& call, TaskLists&... lists) {
  const LostPeers lost = drive(mesh, mesh.options().timeout, [&](Pass& pass) {
    const auto advance_each = [&](auto& tasks) {
      for (auto& task : tasks) {
        task.advance(pass);
      }
    };
    (advance_each(lists), ...);
  });
  throw_if_lost(mesh, lost, call);
}

}  // namespace wheelhouse::ep
