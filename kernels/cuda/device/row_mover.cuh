#pragma once

#include "cuda/device/rows.cuh"

// From 9.0 on, a multiprocessor has an engine that copies between global and shared memory by itself. With it
// a warp has 12 KiB on the way, where its registers hold 4.

namespace wheelhouse::ep::cuda::device {

/// Copies and sums rows for one warp, by bulk copies if it can. Every lane must make every call.
class RowMover {
 public:
  EP_DEVICE explicit RowMover(bool allows_bulk)
      : stages_(allows_bulk && bulk_bytes() >= warps_in_block() * kBulkBytesPerWarp
                    ? bulk_memory() + ptrdiff_t{warp_in_block()} * kBulkBytesPerWarp
                    : nullptr) {
    if (stages_ != nullptr && lane_index() == 0) {
      for (int stage = 0; stage < kBulkStages; ++stage) {
        bulk_prepare(barrier(stage));
      }
    }
  }

  /// `from` has been read on return, but the rows are written only after `finish`.
  EP_DEVICE void copy(const std::byte* from, const RowList& to, int bytes) {
    if (stages_ == nullptr) {
      copy_row(from, to, bytes);
      return;
    }
    // One half of the stages is loaded while the other is stored.
    constexpr int half_bytes = kBulkBytesPerWarp / 2;
    for (int first = 0; first < bytes; first += half_bytes, half_ ^= 1) {
      if (lane_index() == 0) {
        std::byte* piece = stages_ + ptrdiff_t{half_} * half_bytes;
        const int size = std::min(bytes - first, int{half_bytes});
        bulk_await_reads<1>();
        bulk_load(piece, from + first, size, barrier(half_));
        bulk_await_load(barrier(half_), has_bit(phases_, half_));
        for (const RowList::Entry& entry : to) {
          bulk_store(entry.row + first, piece, size);
        }
        bulk_commit();
      }
      phases_ ^= 1U << half_;
    }
  }

  EP_DEVICE void copy(const std::byte* from, std::byte* to, int bytes) {
    RowList place;
    place.add(lane_index() == 0 ? to : nullptr);
    copy(from, place, bytes);
  }

  /// As `sum_piece`, for whole rows.
  EP_DEVICE void sum(const RowList& rows, int bytes, std::byte* out) {
    if (stages_ == nullptr) {
      for (int first = 0; first < bytes; first += kSumBytes) {
        sum_piece(rows, first, bytes, out);
      }
      return;
    }
    // The loads go through the pieces and the rows in the order of the sums, but kBulkStages ahead of them.
    const RowList::Entry* next = rows.begin();
    int next_first = rows.begin() == rows.end() ? bytes : 0;
    const auto load_next = [&](int stage) {
      if (lane_index() == 0 && next_first < bytes) {
        bulk_load(stage_at(stage), next->row + next_first, std::min(bytes - next_first, int{kSumBytes}),
                  barrier(stage));
        if (++next == rows.end()) {
          next = rows.begin();
          next_first += kSumBytes;
        }
      }
    };
    if (lane_index() == 0) {
      bulk_await_reads<0>();
    }
    for (int stage = 0; stage < kBulkStages; ++stage) {
      load_next(stage);
    }
    sync_warp();

    for (int first = 0, stage = 0; first < bytes; first += kSumBytes) {
      Sums sums;
      SumPiece piece{first, bytes};
      for (const RowList::Entry& entry : rows) {
        bulk_await_load(barrier(stage), has_bit(phases_, stage));
        phases_ ^= 1U << stage;
        piece.load_staged(stage_at(stage));
        sums.add(piece, entry.weight);
        sync_warp();
        load_next(stage);
        stage = stage + 1 == kBulkStages ? 0 : stage + 1;
      }
      sums.store(piece, out);
    }
  }

  /// Afterwards any lane may signal the rows that the warp has read and written.
  EP_DEVICE void finish() const {
    if (stages_ != nullptr && lane_index() == 0) {
      bulk_await_stores();
    }
    sync_warp();
  }

 private:
  struct Barriers {
    std::array<std::array<uint64_t, kBulkStages>, kMostWarpsPerBlock> warps;
  };

  EP_DEVICE static uint64_t* barrier(int stage) {
    return &block_shared<Barriers>().warps[warp_in_block()][stage];
  }
  EP_DEVICE std::byte* stage_at(int stage) const { return stages_ + ptrdiff_t{stage} * kSumBytes; }

  std::byte* stages_;
  /// For each barrier, whether it has counted an odd number of loads.
  uint32_t phases_ = 0;
  int half_ = 0;
};

}  // namespace wheelhouse::ep::cuda::device
