#pragma once

#include <array>
#include <cstring>

#include "cpu/row_math.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

// The one source of RowMath, in the compiler's own vector types. It is compiled once for each instruction
// set, each time under another name, so that the linker cannot take one set's code for another's.

namespace wheelhouse::ep {

class VECTOR_MATH {
 public:
  static constexpr RowMath table(const char* name) { return {sum, weighted_sum, quantize, name}; }

 private:
#ifdef __AVX2__
  static constexpr size_t kVectorBytes = 32;
#else
  static constexpr size_t kVectorBytes = 16;
#endif
  using Floats = float __attribute__((vector_size(kVectorBytes)));
  using Words = uint32_t __attribute__((vector_size(kVectorBytes)));
  using Halves = uint16_t __attribute__((vector_size(kVectorBytes)));
  using SignedHalves = int16_t __attribute__((vector_size(kVectorBytes)));
  using BytePairs = uint16_t __attribute__((vector_size(kVectorBytes / 2)));

  static constexpr size_t kStep = kVectorBytes / sizeof(Bf16);
  static constexpr uint32_t kMagnitude = 0x7FFFFFFF;
  static constexpr uint32_t kInfinity = 0x7F800000;
  static constexpr float kLargestFp8 = 448.0F;

  /// A word holds two bf16, each the upper half of a float, so splitting even from odd needs no shuffle.
  struct Channels {
    Floats even;
    Floats odd;
  };

  static Words bits(Floats values) { return __builtin_bit_cast(Words, values); }
  static Floats floats(Words words) { return __builtin_bit_cast(Floats, words); }

  static Channels load(const Bf16* source, size_t count = kStep) {
    Words words{};
    std::memcpy(&words, source, count * sizeof(Bf16));
    return {floats(words << 16), floats(words & 0xFFFF0000)};
  }

  static Halves halves(Words words) { return __builtin_bit_cast(Halves, words); }
  /// All ones where it is so. There is no single instruction for unsigned halves.
  static Halves is_above(Halves values, int16_t limit) {
    return __builtin_bit_cast(Halves, __builtin_bit_cast(SignedHalves, values) > limit);
  }

  /// To nearest even. Packing first halves the work. A NaN comes from arithmetic, so it is quiet, which shows
  /// in its upper half.
  static Halves round_to_bf16(const Channels& values) {
    const Halves upper = halves(bits(values.even) >> 16 | (bits(values.odd) & 0xFFFF0000));
    const Halves lower = halves((bits(values.even) & 0xFFFF) | bits(values.odd) << 16);
    const Halves rounded = upper - is_above((lower | (upper & 1)) ^ 0x8000, 0);
    const Halves is_nan = is_above(upper & 0x7FFF, 0x7F80);
    return (rounded & ~is_nan) | is_nan >> 1;
  }

  static Floats multiply_add(float weight, Floats values, Floats sum) {
#ifdef __AVX2__
    return _mm256_fmadd_ps(_mm256_set1_ps(weight), values, sum);  // NOLINT(portability-simd-intrinsics)
#elif defined(__ARM_NEON)
    return vfmaq_n_f32(sum, values, weight);
#else
    for (size_t lane = 0; lane < kStep / 2; ++lane) {
      sum[lane] = __builtin_fmaf(weight, values[lane], sum[lane]);
    }
    return sum;
#endif
  }

  /// `kVectors` vectors from `at` on, of `count` values each.
  template <size_t kVectors, typename Add>
  [[gnu::always_inline]] static void reduce_run(std::span<const Bf16* const> rows, size_t at, size_t count,
                                                Bf16* out, const Add& add) {
    std::array<Channels, kVectors> totals{};
    for (size_t row = 0; row < rows.size(); ++row) {
#pragma GCC unroll 4
      for (size_t index = 0; index < kVectors; ++index) {
        const Channels values = load(rows[row] + at + index * kStep, count);
        totals[index] = {add(row, values.even, totals[index].even), add(row, values.odd, totals[index].odd)};
      }
    }
#pragma GCC unroll 4
    for (size_t index = 0; index < kVectors; ++index) {
      const Halves packed = round_to_bf16(totals[index]);
      std::memcpy(out + at + index * kStep, &packed, count * sizeof(Bf16));
    }
  }

  template <typename Add>
  static void reduce(std::span<const Bf16* const> rows, size_t hidden, Bf16* out, const Add& add) {
    // With few rows, a loop over them for each vector would cost as much as its arithmetic.
    constexpr size_t vectors = 4;
    size_t at = 0;
    for (; at + vectors * kStep <= hidden; at += vectors * kStep) {
      reduce_run<vectors>(rows, at, kStep, out, add);
    }
    for (; at < hidden; at += kStep) {
      reduce_run<1>(rows, at, hidden - at < kStep ? hidden - at : kStep, out, add);
    }
  }

  static void sum(std::span<const Bf16* const> rows, size_t hidden, Bf16* out) {
    reduce(rows, hidden, out, [](size_t, Floats values, Floats total) { return total + values; });
  }

  static void weighted_sum(std::span<const Bf16* const> rows, const float* weights, size_t hidden,
                           Bf16* out) {
    reduce(rows, hidden, out, [=](size_t row, Floats values, Floats total) {
      return multiply_add(weights[row], values, total);
    });
  }

  /// To nearest even, saturating, in the low byte of each word.
  static Words round_to_e4m3(Floats values) {
    const Words word = bits(values);
    const Floats magnitude = floats(word & kMagnitude);
    const Floats clamped = magnitude < kLargestFp8 ? magnitude : Floats{} + kLargestFp8;
    // Keeps 3 of the 23 mantissa bits, and moves the exponent's bias from 127 to 7.
    const Words normal = ((bits(clamped) + 0x7FFFF + (bits(clamped) >> 20 & 1)) >> 20) - (120 << 3);
    // At 2^14 a float's last bit is worth 2^-9, as is a subnormal's, so the addition does the rounding.
    const Words subnormal = bits(clamped + 0x1p14F) & 0xF;
    const Words code = (clamped < 0x1p-6F ? subnormal : normal) | (word >> 24 & 0x80);
    return (word & kMagnitude) > kInfinity ? Words{} + 0x7F : code;
  }

  /// A NaN never counts as the largest.
  static float largest_magnitude(const Bf16* values) {
    Floats largest = Floats{} + 1e-4F;
    for (size_t at = 0; at < kChannelsPerScale; at += kStep) {
      const Channels channels = load(values + at);
      const Floats even = floats(bits(channels.even) & kMagnitude);
      const Floats odd = floats(bits(channels.odd) & kMagnitude);
      largest = even > largest ? even : largest;
      largest = odd > largest ? odd : largest;
    }
    float result = largest[0];
    for (size_t lane = 1; lane < kStep / 2; ++lane) {
      result = largest[lane] > result ? largest[lane] : result;
    }
    return result;
  }

  static void quantize(const Bf16* row, size_t hidden, bool power_of_two, uint8_t* values, float* scales) {
    for (size_t first = 0; first < hidden; first += kChannelsPerScale) {
      const float largest = largest_magnitude(row + first);
      float scale = largest * (1.0F / kLargestFp8);
      float multiplier = kLargestFp8 / largest;
      if (power_of_two) {
        scale = __builtin_bit_cast(float, (__builtin_bit_cast(uint32_t, scale) + 0x7FFFFF) & kInfinity);
        multiplier = 1.0F / scale;
      }
      *scales++ = scale;
      for (size_t at = first; at < first + kChannelsPerScale; at += kStep) {
        const Channels channels = load(row + at);
        const Words pairs =
            round_to_e4m3(channels.even * multiplier) | round_to_e4m3(channels.odd * multiplier) << 8;
        const BytePairs packed = __builtin_convertvector(pairs, BytePairs);
        std::memcpy(values + at, &packed, sizeof(packed));
      }
    }
  }
};

}  // namespace wheelhouse::ep
