#pragma once

#include <array>
#include <cstdint>

#include "core/messages.hpp"

// What the host sets up for a buffer's kernels. The host resolves the Layout into these tables once, so that
// a kernel only follows pointers.

namespace wheelhouse::ep::cuda {

constexpr int kWarp = 32;
constexpr int kMostWarpsPerBlock = 16;
/// A warp polls the groups with one lane each.
constexpr int kMostGroups = kWarp;

/// A write, if `size` is not 0, and then a signal, if `amount` is not, both for the network.
struct alignas(kCacheLine) Command {
  uint64_t local_offset = 0;
  uint64_t remote_offset = 0;
  uint64_t size = 0;
  uint64_t counter = 0;
  uint64_t amount = 0;
  int32_t peer = 0;
  /// Holds the signal until earlier signals to this peer have landed too.
  bool is_after_quiet = false;
  /// The command's ticket plus one. Written last.
  uint64_t sequence = 0;
};

/// From a GPU's threads to one proxy. Only the tickets are in device memory: PCIe may have no atomics.
struct CommandRing {
  Command* slots = nullptr;
  uint64_t* tickets = nullptr;
  const uint64_t* taken = nullptr;
  /// A power of two.
  uint64_t size = 0;
};

/// The way to one peer.
struct Link {
  int peer = 0;
  /// The peer's region. Null if the way is the network.
  std::byte* theirs = nullptr;
  /// The region of ours that this peer writes to, and in which data for the network waits.
  std::byte* ours = nullptr;
  CommandRing ring;
};

/// Our side of a Handshake.
struct Tally {
  uint64_t awaited;
  uint64_t turn;
  uint64_t sent;
};

/// A counter of ours that a peer adds to, and the one of the peer's that we add to.
struct Signals {
  Link link;
  Handshake own{};
  size_t remote = 0;
};

/// Offsets for each of two turns.
struct Mailbox {
  Signals signals;
  std::array<size_t, 2> inbox{};
  std::array<size_t, 2> outbox{};
  std::array<size_t, 2> their_inbox{};
  /// A shorter message is padded to this.
  size_t smallest_write = 0;
};

/// Offsets for channel 0.
struct PipeEnds {
  /// We count the rows that we write, and the peer those that it takes.
  Signals writing;
  Signals reading;
  size_t ring = 0;
  size_t staging = 0;
  size_t their_ring = 0;
};

struct Cursor {
  int32_t next;
  int32_t end;
};

/// What the other end of a pipe tells one channel about rows that are used in place. Calls are numbered by
/// their meetings.
struct Window {
  /// The call that `arrays` and `rows` are for. Written after them.
  uint64_t opened_in;
  /// By Field, as offsets in the peer's region. All 0 if the rows are to take the pipe.
  std::array<uint64_t, kFieldCount> arrays;
  Cursor rows;
  /// The last call in which the peer has finished with our own arrays.
  uint64_t returned_in;
};

/// A window shares its cache line with the counter of the rows that the same peer has written.
constexpr size_t kWindowOffset = sizeof(uint64_t);
static_assert(kWindowOffset + sizeof(Window) <= kCacheLine);

enum class Cause : int32_t {
  lost_peer,
  stalled_proxy,
  other_call,
  bad_expert,
  repeated_expert,
  too_many_rows,
  bad_handle,
  unsent_slot
};

/// A kernel cannot throw, so it leaves one of these for the host.
struct Fault {
  Cause cause = Cause::lost_peer;
  std::array<int64_t, 3> details{};
  Call ours;
  Call theirs;
};

/// Each has a place for one fault, so that a lesser one hides no graver one.
enum Severity : size_t { kFatal, kMismatch, kBadInput, kSeverityCount };

struct FaultBox {
  uint64_t written;
  uint64_t taken;
  Fault fault;
};

/// In pinned memory.
struct HostView {
  std::array<FaultBox, kSeverityCount> faults;
  /// Ends every wait.
  uint64_t is_cancelled;

  // What a dispatch's meeting has found. `serial` is written last.
  uint64_t serial;
  int32_t is_agreed;
  int64_t rows;
  int64_t forwarded_tokens;
  std::array<int64_t, kMostLocalExperts> slots_per_expert;
};

/// In device memory, as are a few arrays that Context points to.
struct Scratch {
  std::array<uint64_t, kSeverityCount> faults_claimed;
  uint64_t is_broken;
  /// Before this time, no peer is given up on for being late.
  uint64_t grace_until;
  /// Whether the last meeting has called its rows off.
  int32_t is_refused;
  int32_t blocks_started;
  int32_t blocks_finished;
};

/// A low-latency message of the current call.
struct Parcel {
  /// Null for a masked peer.
  std::byte* message;
  int32_t entries;
  /// 0 in a combine whose rows were lent: they are read in place, or sent from where they lie.
  int32_t rows;

  constexpr bool is_lent() const { return entries > 0 && rows == 0; }
};

struct Context {
  int rank = 0;
  int ranks = 0;
  int lanes = 0;
  int groups = 0;
  uint64_t timeout_ns = 0;
  bool may_mask = false;
  /// A replayed graph has no host code that could raise an error, so there a fatal fault stops the device.
  bool is_in_graph = false;

  HostView* host = nullptr;
  Scratch* scratch = nullptr;

  // By rank.
  const uint64_t* is_unreachable = nullptr;
  int32_t* masks = nullptr;
  const Mailbox* meetings = nullptr;
  const Signals* shutdown_signals = nullptr;
  const Mailbox* low_latency = nullptr;
  const Signals* barriers = nullptr;
  Parcel* outgoing = nullptr;
  Parcel* incoming = nullptr;

  /// By the rank whose group is the tokens' source and whose lane is the other end's.
  const PipeEnds* lane_pipes = nullptr;
  const PipeEnds* group_pipes = nullptr;

  constexpr int group() const { return rank / lanes; }
  constexpr int lane() const { return rank % lanes; }
};

}  // namespace wheelhouse::ep::cuda
