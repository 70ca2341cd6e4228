// Conversions of IEEE 754's 16-bit float, held as its bits. Not every compiler has such a type.
#pragma once

#include <cstdint>

#ifdef __CUDACC__

namespace gpb {

__device__ __forceinline__ float from_half(uint16_t half) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

__device__ __forceinline__ uint16_t to_half(float value) {
  uint16_t half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

__device__ __forceinline__ uint16_t to_half(double value) {
  uint16_t half;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(value));
  return half;
}

}  // namespace gpb

#else

#include <algorithm>
#include <bit>

namespace gpb {

/// Exact. A NaN keeps its payload, and becomes quiet.
inline float from_half(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16U;
  const uint32_t magnitude = half & 0x7FFFU;
  uint32_t wide = (magnitude << 13U) + ((127U - 15U) << 23U);
  if (magnitude < 0x0400U) wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= 0x7C00U) wide |= magnitude == 0x7C00U ? 0x7F800000U : 0x7FC00000U;
  return std::bit_cast<float>(sign | wide);
}

/// Rounds once, to the nearest, and a tie to even. A float widens exactly, so this serves it too.
inline uint16_t to_half(double value) {
  constexpr uint64_t kOne = uint64_t{1} << 52U;
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t sign = (bits >> 48U) & 0x8000U;
  const uint64_t fraction = bits & (kOne - 1);
  const int exponent = static_cast<int>((bits >> 52U) & 0x7FFU) - 1023;
  if (exponent == 1024 && fraction != 0) return sign | 0x7E00U | (fraction >> 42U);
  if (exponent > 15) return sign | 0x7C00U;
  if (exponent < -25) return sign;

  // A subnormal has the least normal exponent, and keeps fewer digits.
  const int kept_exponent = std::max(exponent, -14);
  const auto dropped = static_cast<unsigned>(42 + kept_exponent - exponent);
  const uint64_t digits = kOne | fraction;
  const uint64_t under_a_tie = (uint64_t{1} << (dropped - 1)) - 1;
  const uint64_t rounded = (digits + under_a_tie + ((digits >> dropped) & 1U)) >> dropped;
  // The leading digit adds one to the exponent's field, and a carry another, up to infinity.
  return sign | ((static_cast<uint64_t>(kept_exponent + 14) << 10U) + rounded);
}

}  // namespace gpb

#endif
