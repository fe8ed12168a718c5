#include "cpu/pipe.hpp"

#include <algorithm>

namespace wheelhouse::ep {
namespace {

// However large the buffer, a ring in shared memory is kept to what stays in the cache.
constexpr size_t kSharedRingBytes = size_t{1} << 20;
constexpr size_t kNetworkRingBytes = size_t{8} << 20;

}  // namespace

Pipe::Pipe(Mesh& mesh, int peer, const PipePlace& ours, const PipePlace& theirs, const SlotFormat& format)
    : mesh_(&mesh),
      peer_(peer),
      path_(mesh.path_to(peer)),
      ours_(ours),
      theirs_(theirs),
      slot_bytes_(format.bytes()),
      capacity_(std::min(ours.ring.size / slot_bytes_,
                         2 + (path_ == Path::network ? kNetworkRingBytes : kSharedRingBytes) / slot_bytes_)),
      outgoing_base_(mesh.counter(ours.outgoing.ours)),
      incoming_base_(mesh.counter(ours.incoming.ours)) {}

Pipe Pipe::to_lane(Mesh& mesh, int source_group, int lane, const SlotFormat& format) {
  const Layout& layout = mesh.layout();
  const bool staged = mesh.has_unmapped_pair();
  return {mesh, mesh.topology().rank_at(mesh.group(), lane), layout.lane_pipe(source_group, lane, staged),
          layout.lane_pipe(source_group, mesh.lane(), staged), format};
}

Pipe Pipe::to_group(Mesh& mesh, int group, const SlotFormat& format) {
  const Layout& layout = mesh.layout();
  return {mesh, mesh.topology().rank_at(group, mesh.lane()), layout.group_pipe(group),
          layout.group_pipe(mesh.group()), format};
}

std::byte* Pipe::free_slot(Pass& pass) {
  const uint64_t taken_by_peer = mesh_->counter(ours_.outgoing.theirs).load(std::memory_order_acquire);
  if (outgoing_base_ + written_ - taken_by_peer >= capacity_) {
    pass.awaited.push_back(peer_);
    return nullptr;
  }
  return mesh_->place_for(peer_, path_, theirs_.ring.offset, ours_.staging.offset) + slot_offset(written_);
}

const std::byte* Pipe::full_slot(Pass& pass) {
  if (mesh_->counter(ours_.incoming.theirs).load(std::memory_order_acquire) == incoming_base_ + taken_) {
    pass.awaited.push_back(peer_);
    return nullptr;
  }
  return mesh_->local(ours_.ring.offset + slot_offset(taken_));
}

void Pipe::send_slots(uint64_t first, uint64_t count) {
  while (count > 0) {
    const uint64_t run = std::min(count, capacity_ - first % capacity_);
    mesh_->deliver(peer_, path_, theirs_.ring.offset + slot_offset(first),
                   ours_.staging.offset + slot_offset(first), run * slot_bytes_);
    first += run;
    count -= run;
  }
}

void Pipe::flush(Pass& pass) {
  if (const uint64_t rows = written_ - written_and_told_; rows > 0) {
    send_slots(written_and_told_, rows);
    written_and_told_ = written_;
    mesh_->counter(ours_.outgoing.ours) += rows;
    mesh_->signal(peer_, path_, theirs_.incoming.theirs, rows);
    pass.has_progressed = true;
  }
  if (const uint64_t rows = taken_ - taken_and_told_; rows > 0) {
    taken_and_told_ = taken_;
    mesh_->counter(ours_.incoming.ours) += rows;
    mesh_->signal(peer_, path_, theirs_.outgoing.theirs, rows);
    pass.has_progressed = true;
  }
}

void Pipe::announce(uint64_t rows, size_t bytes) {
  if (rows > 0) {
    mesh_->deliver(peer_, path_, 0, 0, bytes);
    mesh_->counter(ours_.outgoing.ours) += rows;
    mesh_->signal(peer_, path_, theirs_.incoming.theirs, rows);
  }
}

uint64_t Pipe::take_announced() {
  taken_ = mesh_->counter(ours_.incoming.theirs).load(std::memory_order_acquire) - incoming_base_;
  return taken_;
}

uint64_t Pipe::untaken() const {
  return mesh_->counter(ours_.outgoing.ours) -
         mesh_->counter(ours_.outgoing.theirs).load(std::memory_order_acquire);
}

}  // namespace wheelhouse::ep
