#include "cuda/launcher.hpp"

#include <algorithm>

#include "core/complaints.hpp"
#include "core/error.hpp"
#include "cuda/host_word.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using Boxes = Extent (Layout::*)(int, uint64_t) const;
using Counters = Handshake (Layout::*)(int) const;

Signals signals_for(const Mesh& mesh, const Link& link, Counters counters) {
  return {link, (mesh.layout().*counters)(link.peer), (mesh.layout().*counters)(mesh.rank()).theirs};
}

Mailbox mailbox_for(const Mesh& mesh, const Signals& signals, Boxes inbox, Boxes outbox) {
  const auto both_turns = [&](Boxes boxes, int peer) {
    return std::array{(mesh.layout().*boxes)(peer, 0).offset, (mesh.layout().*boxes)(peer, 1).offset};
  };
  const int peer = signals.link.peer;
  return {signals, both_turns(inbox, peer), both_turns(outbox, peer), both_turns(inbox, mesh.rank()),
          std::min(kSmallestDeviceWrite, (mesh.layout().*inbox)(peer, 0).size)};
}

PipeEnds ends_of(const Link& link, const PipePlace& ours, const PipePlace& theirs) {
  return {{link, ours.outgoing, theirs.incoming.theirs},
          {link, ours.incoming, theirs.outgoing.theirs},
          ours.ring.offset,
          ours.staging.offset,
          theirs.ring.offset};
}

std::string in_words(const Fault& fault, const Mesh& mesh) {
  const auto [first, second, third] = fault.details;
  const auto peer = static_cast<int>(first);
  switch (fault.cause) {
    case Cause::lost_peer:
      if (const Proxy* proxy = mesh.proxy_for(peer); proxy != nullptr && proxy->failure(peer)) {
        return complaints::unreachable(peer, *proxy->failure(peer));
      }
      return complaints::no_answer(peer, mesh.options().timeout);
    case Cause::stalled_proxy:
      return text("the proxy thread for rank ", peer, " takes no more commands");
    case Cause::other_call:
      return complaints::other_call(peer, fault.theirs.describe());
    case Cause::bad_expert:
      return complaints::bad_expert(first, second, third, fault.ours.experts);
    case Cause::repeated_expert:
      return text("the topk_idx of rank ", first, " repeats an expert of rank ", second,
                  " within tokens, and so names it more than num_max_dispatch_tokens_per_rank times");
    case Cause::too_many_rows:
      return text("this rank receives ", first, " tokens, but num_worst_tokens, or x, has room for ", second);
    case Cause::bad_handle:
      return "the handle is not that of a finished low_latency_dispatch";
    case Cause::unsent_slot:
      return complaints::unsent_slot(first, second);
  }
  return "an unknown fault";
}

}  // namespace

Launcher::Launcher(const Mesh& mesh) : mesh_(mesh) {
  const Topology& topology = mesh.topology();
  const size_t ranks = topology.ranks();
  const size_t groups = topology.groups();
  const size_t channels = mesh.device().most_channels;
  const auto on_device = [&](size_t size) {
    return Memory::zeroed(mesh.runtime(), MemoryKind::device, size);
  };
  context_ = {.rank = mesh.rank(),
              .ranks = topology.ranks(),
              .lanes = topology.lanes(),
              .groups = topology.groups(),
              .timeout_ns = static_cast<uint64_t>(std::chrono::nanoseconds(mesh.options().timeout).count()),
              .may_mask = mesh.options().enable_shrink,
              .host = keep<HostView>(Memory::zeroed(mesh.runtime(), MemoryKind::pinned, sizeof(HostView))),
              .scratch = keep<Scratch>(on_device(sizeof(Scratch))),
              .is_unreachable = mesh.is_unreachable(),
              .masks = keep<int32_t>(on_device(ranks * sizeof(int32_t))),
              .outgoing = keep<Parcel>(on_device(ranks * sizeof(Parcel))),
              .incoming = keep<Parcel>(on_device(ranks * sizeof(Parcel)))};
  segment_counts_ = keep<int32_t>(on_device((ranks + groups) * channels * sizeof(int32_t)));
  cursors_ = keep<Cursor>(on_device((ranks + 2 * groups) * channels * sizeof(Cursor)));
  upload_tables();
}

void Launcher::upload_tables() {
  const Topology& topology = mesh_.topology();
  const Layout& layout = mesh_.layout();
  const int group = context_.group();
  const int lane = context_.lane();
  std::vector<Mailbox> meetings;
  std::vector<Mailbox> low_latency;
  std::vector<Signals> shutdown_signals;
  std::vector<Signals> barriers;
  std::vector<PipeEnds> lane_pipes(topology.ranks());
  std::vector<PipeEnds> group_pipes(topology.groups());
  for (int peer = 0; peer < topology.ranks(); ++peer) {
    const Link link = mesh_.link_to(peer);
    const Link quick = mesh_.low_latency_link_to(peer);
    meetings.push_back(mailbox_for(mesh_, signals_for(mesh_, link, &Layout::meeting), &Layout::meeting_inbox,
                                   &Layout::meeting_outbox));
    shutdown_signals.push_back(signals_for(mesh_, link, &Layout::shutdown_signal));
    low_latency.push_back(mailbox_for(mesh_, signals_for(mesh_, quick, &Layout::low_latency_incoming),
                                      &Layout::low_latency_inbox, &Layout::low_latency_outbox));
    barriers.push_back(signals_for(mesh_, quick, &Layout::low_latency_barrier));
    // Unequal groups have no pipes.
    if (topology.ranks() % topology.lanes() == 0) {
      const int their_group = topology.group_of(peer);
      const int their_lane = topology.lane_of(peer);
      const bool staged = mesh_.has_unmapped_pair();
      lane_pipes[peer] = ends_of(mesh_.link_to(topology.rank_at(group, their_lane)),
                                 layout.lane_pipe(their_group, their_lane, staged),
                                 layout.lane_pipe(their_group, lane, staged));
      if (their_lane == lane) {
        group_pipes[their_group] = ends_of(link, layout.group_pipe(their_group), layout.group_pipe(group));
      }
    }
  }
  Runtime& runtime = mesh_.runtime();
  context_.meetings = keep<Mailbox>(Memory::on_device(runtime, meetings));
  context_.shutdown_signals = keep<Signals>(Memory::on_device(runtime, shutdown_signals));
  context_.low_latency = keep<Mailbox>(Memory::on_device(runtime, low_latency));
  context_.barriers = keep<Signals>(Memory::on_device(runtime, barriers));
  context_.lane_pipes = keep<PipeEnds>(Memory::on_device(runtime, lane_pipes));
  context_.group_pipes = keep<PipeEnds>(Memory::on_device(runtime, group_pipes));
}

void Launcher::relink(int peer) const {
  const auto rewrite = [&]<typename Entry>(const Entry* table, const Entry& entry) {
    mesh_.runtime().upload(reinterpret_cast<std::byte*>(const_cast<Entry*>(table + peer)), &entry,
                           sizeof(entry));
  };
  const Link quick = mesh_.low_latency_link_to(peer);
  rewrite(context_.low_latency, mailbox_for(mesh_, signals_for(mesh_, quick, &Layout::low_latency_incoming),
                                            &Layout::low_latency_inbox, &Layout::low_latency_outbox));
  rewrite(context_.barriers, signals_for(mesh_, quick, &Layout::low_latency_barrier));
  rewrite(context_.shutdown_signals, signals_for(mesh_, mesh_.link_to(peer), &Layout::shutdown_signal));
}

Job Launcher::job(const Call& call, Stream stream) const {
  Job job{context_, call};
  job.context.is_in_graph = mesh_.runtime().is_capturing(stream);
  return job;
}

Grid Launcher::warps_for(int64_t tasks) const {
  const int64_t count = std::clamp<int64_t>(tasks, 1, mesh_.runtime().multiprocessors());
  return {static_cast<int>(count), static_cast<int>(std::clamp<int64_t>((tasks + count - 1) / count, 1,
                                                                        mesh_.device().warps_per_block))};
}

std::optional<std::string> Launcher::take_fault(Severity severity) const {
  FaultBox& box = host().faults.at(severity);
  if (read_word(box.written) == box.taken) {
    return std::nullopt;
  }
  const Fault fault = box.fault;
  write_word(box.taken, box.taken + 1);
  return text("rank ", mesh_.rank(), ", in ", fault.ours.describe(), ": ", in_words(fault, mesh_));
}

void Launcher::throw_fault(Severity least) const {
  if (const auto fault = take_fault(kFatal)) {
    throw Failure("", *fault);
  }
  for (const Severity severity : {kMismatch, kBadInput}) {
    if (const auto fault = severity <= least ? take_fault(severity) : std::nullopt) {
      throw InvalidArgument("", *fault);
    }
  }
}

void Launcher::await(Stream stream, const std::function<bool()>& is_done) const {
  const auto start = std::chrono::steady_clock::now();
  try {
    for (auto last_check = start; !is_done();) {
      const auto now = std::chrono::steady_clock::now();
      if (now - last_check > std::chrono::milliseconds(20)) {
        last_check = now;
        mesh_.options().check_interrupt();
        // A kernel that has crashed reports nothing, but its stream does.
        if (mesh_.runtime().is_idle(stream) && !is_done()) {
          throw Failure("the GPU has finished without an answer");
        }
      }
      if (now - start < mesh_.device().host_spin) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(pause_after(now - start));
      }
    }
  } catch (...) {
    cancel_waits();
    throw;
  }
}

void Launcher::cancel_waits() const { write_word(host().is_cancelled, 1); }

void require_aligned(const char* name, const void* array) {
  if (reinterpret_cast<uintptr_t>(array) % 16 != 0) {
    throw InvalidArgument(name, " must begin at a multiple of 16 bytes; clone it");
  }
}

}  // namespace wheelhouse::ep::cuda
