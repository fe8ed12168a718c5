#include "core/buffer_base.hpp"

namespace wheelhouse::ep {

Receipt BufferBase::low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) {
  return collectively([&] {
    settings_.require_low_latency_mode();
    return due_.defer(send_tokens(input, result));
  });
}

Receipt BufferBase::low_latency_combine(const LowLatencyCombineInput& input) {
  return collectively([&] {
    settings_.require_low_latency_mode();
    return due_.defer(return_rows(input));
  });
}

void BufferBase::receive(Receipt receipt) {
  gate_.collectively([&] {
    begin_call(true);
    due_.finish(receipt);
  });
}

void BufferBase::receive_due() {
  gate_.collectively([&] {
    begin_call(true);
    due_.finish();
  });
}

void BufferBase::resynchronize() {
  collectively([&] {
    settings_.require_low_latency_mode();
    bring_into_step();
  });
}

void BufferBase::set_masked(int rank, bool masked) {
  locally([&] {
    settings_.require_shrink();
    settings_.topology().require_rank(rank);
    if (!masked) {
      roster_.require_connected(rank);
    } else if (rank == settings_.rank) {
      throw InvalidArgument("rank ", rank, " cannot mask itself");
    }
    write_masks(rank, 1, masked);
  });
}

void BufferBase::clear_masks() {
  locally([&] {
    settings_.require_shrink();
    for (int first = 0, end = 0; first < settings_.ranks; first = ++end) {
      while (end < settings_.ranks && roster_.is_connected(end)) {
        ++end;
      }
      if (end > first) {
        write_masks(first, end - first, false);
      }
    }
  });
}

void BufferBase::copy_masks(int32_t* out) {
  locally([&] {
    settings_.require_shrink();
    read_masks(out);
  });
}

std::string BufferBase::card() {
  return locally([&] { return links().card().to_bytes(); });
}

std::string BufferBase::admit(int peer, const std::string& their_card) {
  return locally([&] { return roster_.admit(links(), peer, their_card); });
}

void BufferBase::connect(int peer, const std::string& their_answer) {
  locally([&] {
    roster_.connect(links(), peer, their_answer);
    relink(peer);
  });
}

void BufferBase::disconnect(int peer) {
  collectively([&] {
    roster_.require_peer(peer);
    write_masks(peer, 1, true);
    roster_.disconnect(links(), peer);
    relink(peer);
  });
}

bool BufferBase::is_connected(int rank) const {
  const auto lock = gate_.enter();
  settings_.topology().require_rank(rank);
  return roster_.is_connected(rank);
}

}  // namespace wheelhouse::ep
