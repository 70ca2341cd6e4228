#include "core/arrays/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/error.hpp"

namespace gpb {

std::span<const DtypeInfo> dtypes() {
  using enum NumberKind;
  static constexpr auto kTypes = std::to_array<DtypeInfo>({
      {"uint8", kUint, 1},
      {"int8", kInt, 1},
      {"uint16", kUint, 2},
      {"int16", kInt, 2},
      {"uint32", kUint, 4},
      {"int32", kInt, 4},
      {"uint64", kUint, 8},
      {"int64", kInt, 8},
      {"float16", kFloat, 2},
      {"bfloat16", kBfloat, 2},
      {"float32", kFloat, 4},
      {"float64", kFloat, 8},
      {"bool", kBool, 1},
      {"complex64", kComplex, 8},
      {"complex128", kComplex, 16},
  });
  return kTypes;
}

const DtypeInfo& dtype_info(gpb_dtype dtype) {
  if (dtype >= dtypes().size()) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(dtype, " is not a gpb_dtype"));
  }
  return dtypes()[dtype];
}

std::string describe(std::span<const int64_t> shape, gpb_dtype dtype) {
  std::string axes;
  for (const int64_t length : shape) axes += (axes.empty() ? "" : ", ") + std::to_string(length);
  return text("(", axes, shape.size() == 1 ? ",) " : ") ", dtype_info(dtype).name);
}

Layout::Layout(const gpb_layout& layout) : bytes_(dtype_info(layout.dtype).size) {
  if (layout.rank == 0 || layout.rank > GPB_MAX_RANK) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("a shape has 1 to ", GPB_MAX_RANK, " axes, not ", layout.rank));
  }
  layout_.dtype = layout.dtype;
  layout_.rank = layout.rank;
  std::copy_n(layout.shape, layout.rank, layout_.shape);
  for (const int64_t length : shape()) {
    if (length < 0) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, text(describe(*this), " has a negative length"));
    }
    if (__builtin_mul_overflow(bytes_, std::max<int64_t>(length, 1), &bytes_) ||
        bytes_ > kMaxBytes) {
      throw Error(GPB_ERROR_OUT_OF_RANGE,
                  text("the size of ", describe(*this), " overflows the limit of 2^48 bytes"));
    }
  }
  if (std::ranges::count(shape(), 0) != 0) bytes_ = 0;
}

void Layout::check_address(const void* start) const {
  const auto address = std::bit_cast<uintptr_t>(start);
  if (start == nullptr) throw Error(GPB_ERROR_INVALID_ARGUMENT, "the memory is NULL");
  if (address > UINTPTR_MAX - bytes_) {
    throw Error(GPB_ERROR_OUT_OF_RANGE, text(bytes_, " bytes at ", start, " overflow"));
  }
  if (address % std::min<uintptr_t>(type().size, 8) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(start, " is not aligned for ", type().name));
  }
}

void Layout::check_within(uint64_t offset, uint64_t size, const std::string& container) const {
  if (offset > size || bytes_ > size - offset) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text(describe(*this), " needs ", bytes_, " bytes at offset ", offset,
                     ", which passes the end of ", container, " (", size, " bytes)"));
  }
  if (offset % type().size != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text("offset ", offset, " is not a multiple of ",
                                                 +type().size, ", the size of ", type().name));
  }
}

}  // namespace gpb
