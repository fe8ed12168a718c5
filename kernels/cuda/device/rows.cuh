#pragma once

#include <cmath>

#include "cuda/device/warp.cuh"

// A warp's work on one row. Each lane issues several loads before it uses the first.

namespace wheelhouse::ep::cuda::device {

constexpr int kVectorBytes = 16;
constexpr int kWarpBytes = kWarp * kVectorBytes;

/// Rows that the warp is to read or write together.
class RowList {
 public:
  struct Entry {
    std::byte* row;
    float weight;
    /// A row of top-k weights, if it has one.
    const float* extra;
  };

  /// What a lane has acquired by now, all lanes may read.
  EP_DEVICE RowList() : entries_(block_shared<Table>().warps[warp_in_block()].data()) { sync_warp(); }

  /// Adds the rows of the lanes that have one, in their order.
  EP_DEVICE void add(const void* row, float weight = 1, const float* extra = nullptr) {
    const uint32_t lanes = ballot(row != nullptr);
    if (row != nullptr) {
      entries_[size_ + place_among(lanes)] = {static_cast<std::byte*>(const_cast<void*>(row)), weight, extra};
    }
    size_ += count_bits(lanes);
    sync_warp();
  }

  EP_DEVICE const Entry* begin() const { return entries_; }
  EP_DEVICE const Entry* end() const { return entries_ + size_; }

 private:
  struct Table {
    /// A row for each lane, and two biases.
    std::array<std::array<Entry, kWarp + 2>, kMostWarpsPerBlock> warps;
  };

  Entry* entries_;
  int size_ = 0;
};

/// This lane's part of kCount warp-wide loads, from the byte `first` of a row on.
template <int kCount>
struct Vectors {
  int first;
  int end;
  std::array<Vector, kCount> values{};

  EP_DEVICE int offset(int index) const { return first + index * kWarpBytes + lane_index() * kVectorBytes; }

  EP_DEVICE void load(const std::byte* row) {
    EP_UNROLL
    for (int index = 0; index < kCount; ++index) {
      if (offset(index) < end) {
        values[index] = load_vector(row + offset(index));
      }
    }
  }

  /// From shared memory that holds only this piece.
  EP_DEVICE void load_staged(const std::byte* piece) {
    EP_UNROLL
    for (int index = 0; index < kCount; ++index) {
      if (offset(index) < end) {
        values[index] = *reinterpret_cast<const Vector*>(piece + (offset(index) - first));
      }
    }
  }

  EP_DEVICE void store(std::byte* row) const {
    EP_UNROLL
    for (int index = 0; index < kCount; ++index) {
      if (offset(index) < end) {
        store_vector(row + offset(index), values[index]);
      }
    }
  }
};

constexpr int kCopiesInFlight = 8;

EP_DEVICE void copy_row(const std::byte* from, std::byte* to, int bytes) {
  for (int first = 0; first < bytes; first += kCopiesInFlight * kWarpBytes) {
    Vectors<kCopiesInFlight> piece{first, bytes};
    piece.load(from);
    piece.store(to);
  }
}

EP_DEVICE void copy_row(const std::byte* from, const RowList& to, int bytes) {
  for (int first = 0; first < bytes; first += kCopiesInFlight * kWarpBytes) {
    Vectors<kCopiesInFlight> piece{first, bytes};
    piece.load(from);
    for (const RowList::Entry& entry : to) {
      piece.store(entry.row);
    }
  }
}

/// The eight bf16 of a vector.
EP_DEVICE std::array<float, 8> widen(const Vector& vector) {
  constexpr uint32_t high = 0xFFFF0000;
  return {as_float(vector.x << 16),  as_float(vector.x & high), as_float(vector.y << 16),
          as_float(vector.y & high), as_float(vector.z << 16),  as_float(vector.z & high),
          as_float(vector.w << 16),  as_float(vector.w & high)};
}

constexpr int kSumVectors = kSumBytes / kWarpBytes;
using SumPiece = Vectors<kSumVectors>;

/// This lane's part of a weighted sum: in float32, in the order of the rows, and rounded once.
class Sums {
 public:
  EP_DEVICE void add(const SumPiece& piece, float weight) {
    EP_UNROLL
    for (int index = 0; index < kSumVectors; ++index) {
      const std::array<float, 8> values = widen(piece.values[index]);
      EP_UNROLL
      for (int channel = 0; channel < 8; ++channel) {
        totals_[index][channel] = fmaf(weight, values[channel], totals_[index][channel]);
      }
    }
  }

  /// In the place of `piece`, in the row `out`.
  EP_DEVICE void store(SumPiece piece, std::byte* out) const {
    EP_UNROLL
    for (int index = 0; index < kSumVectors; ++index) {
      const std::array<float, 8>& total = totals_[index];
      piece.values[index] = {to_bf16_pair(total[0], total[1]), to_bf16_pair(total[2], total[3]),
                             to_bf16_pair(total[4], total[5]), to_bf16_pair(total[6], total[7])};
    }
    piece.store(out);
  }

 private:
  std::array<std::array<float, 8>, kSumVectors> totals_{};
};

/// Sums up to kSumBytes of the rows, from the byte `first` on. It loads two at a time, as they may be a
/// peer's.
EP_DEVICE void sum_piece(const RowList& rows, int first, int bytes, std::byte* out) {
  Sums sums;
  SumPiece piece{first, bytes};
  SumPiece second{first, bytes};
  for (const RowList::Entry* entry = rows.begin(); entry != rows.end(); ++entry) {
    const bool has_second = entry + 1 != rows.end();
    piece.load(entry->row);
    if (has_second) {
      second.load(entry[1].row);
    }
    sums.add(piece, entry->weight);
    if (has_second) {
      sums.add(second, (++entry)->weight);
    }
  }
  sums.store(piece, out);
}

}  // namespace wheelhouse::ep::cuda::device
