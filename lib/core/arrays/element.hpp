// Converts one element. The CPU and the kernels both compile this, so they give the same bits.
#pragma once

#include <gpubaton/gpubaton.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/arrays/half.hpp"

#ifdef __CUDACC__
#define GPB_ANYWHERE __device__ __forceinline__
#else
#define GPB_ANYWHERE inline
#endif

namespace gpb {

struct Conversion {
  enum Method : uint8_t { kBits, kInteger, kFloat, kDouble };

  Method method;
  uint8_t from;
  uint8_t to;
  uint8_t from_size;
  uint8_t to_size;
  /// The code that stands for 1 in a normalised type; 1 in any other.
  float from_one;
  float to_one;
  /// The range of `to`, if that is an integer.
  int64_t lowest;
  uint64_t highest;
  /// A real conversion first takes away `offset`, and then multiplies by `scale`.
  float offset = 0;
  float scale = 1;
  /// The same, for `kDouble`.
  double wide_offset = 0;
  double wide_scale = 1;
};

template <class To, class From>
GPB_ANYWHERE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class Word>
GPB_ANYWHERE Word load_word(const char* at) {
#ifdef __CUDACC__
  return *reinterpret_cast<const Word*>(at);
#else
  Word word;  // NumPy arrays need not be aligned
  memcpy(&word, at, sizeof word);
  return word;
#endif
}

template <class Word>
GPB_ANYWHERE void store_word(char* at, Word word) {
#ifdef __CUDACC__
  *reinterpret_cast<Word*>(at) = word;
#else
  memcpy(at, &word, sizeof word);
#endif
}

/// An element travels as the low `size` bytes of 64 bits.
GPB_ANYWHERE uint64_t load_bits(const char* at, unsigned size) {
  if (size == 4) return load_word<uint32_t>(at);
  if (size == 1) return load_word<uint8_t>(at);
  return size == 2 ? load_word<uint16_t>(at) : load_word<uint64_t>(at);
}

GPB_ANYWHERE void store_bits(char* at, unsigned size, uint64_t bits) {
  if (size == 4) store_word(at, static_cast<uint32_t>(bits));
  if (size == 1) store_word(at, static_cast<uint8_t>(bits));
  if (size == 2) store_word(at, static_cast<uint16_t>(bits));
  if (size == 8) store_word(at, bits);
}

template <class Number>
GPB_ANYWHERE Number value_of(uint64_t bits, gpb_dtype dtype) {
  const auto low = static_cast<uint32_t>(bits);
  if (dtype == GPB_FLOAT32) return static_cast<Number>(same_bits<float>(low));
  switch (dtype) {
    case GPB_FLOAT64:
      return static_cast<Number>(same_bits<double>(bits));
    case GPB_FLOAT16:
      return static_cast<Number>(from_half(static_cast<uint16_t>(low)));
    case GPB_BFLOAT16:
      return static_cast<Number>(same_bits<float>(low << 16U));
    case GPB_INT8:
      return static_cast<Number>(static_cast<int8_t>(low));
    case GPB_INT16:
      return static_cast<Number>(static_cast<int16_t>(low));
    case GPB_INT32:
      return static_cast<Number>(static_cast<int32_t>(low));
    case GPB_INT64:
      return static_cast<Number>(static_cast<int64_t>(bits));
    case GPB_UINT64:
      return static_cast<Number>(bits);
    case GPB_BOOL:
      return static_cast<Number>(low != 0);
    default:
      return static_cast<Number>(low);
  }
}

/// Integers round to the nearest and saturate, and NaN becomes 0.
template <class Real>
GPB_ANYWHERE uint64_t convert_real(uint64_t bits, const Conversion& how) {
  Real value = value_of<Real>(bits, how.from);
  if (how.from_one != 1) value = std::fmax(value / static_cast<Real>(how.from_one), Real{-1});
  if constexpr (sizeof(Real) == 4) {
    value = (value - how.offset) * how.scale;
  } else {
    value = (value - how.wide_offset) * how.wide_scale;
  }
  if (how.to == GPB_FLOAT32) return same_bits<uint32_t>(static_cast<float>(value));
  if (how.to == GPB_FLOAT64) return same_bits<uint64_t>(static_cast<double>(value));
  if (how.to == GPB_FLOAT16) return to_half(value);
  if (how.to == GPB_BOOL) return value != 0;
  if (how.to == GPB_BFLOAT16) {
    const auto wide = same_bits<uint32_t>(static_cast<float>(value));
    return std::isnan(value) ? 0x7FC0U : (wide + 0x7FFFU + ((wide >> 16U) & 1U)) >> 16U;
  }
  if (std::isnan(value)) return 0;
  value = std::rint(value * static_cast<Real>(how.to_one));
  if (value <= static_cast<Real>(how.lowest)) return how.lowest;
  if (value >= static_cast<Real>(how.highest)) return how.highest;
  if (sizeof(Real) == 4) return static_cast<int64_t>(static_cast<int32_t>(value));
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

GPB_ANYWHERE uint64_t convert(uint64_t bits, const Conversion& how) {
  if (how.method == Conversion::kBits) return bits;
  if (how.method == Conversion::kFloat) return convert_real<float>(bits, how);
  if (how.method == Conversion::kDouble) return convert_real<double>(bits, how);
  if (how.from != GPB_UINT64) {
    const auto value = value_of<int64_t>(bits, how.from);
    if (value < 0) return value < how.lowest ? how.lowest : value;
    bits = value;
  }
  return bits > how.highest ? how.highest : bits;
}

}  // namespace gpb
