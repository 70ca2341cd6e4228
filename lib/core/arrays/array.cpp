#include "core/arrays/array.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/base/error.hpp"

namespace gpb {

Array::Array(void* first, const Layout& shape_and_type, const int64_t* byte_strides)
    : data(static_cast<char*>(first)), layout(shape_and_type) {
  if (data == nullptr && !layout.empty())
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the array's data is NULL");
  const auto shape = layout.shape();
  int64_t dense = layout.type().size;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    const int64_t stride = byte_strides != nullptr && shape[axis] > 1 ? byte_strides[axis] : dense;
    const int64_t limit = static_cast<int64_t>(kMaxBytes) / std::max<int64_t>(shape[axis], 1);
    if (stride > limit || stride < -limit) {
      throw Error(GPB_ERROR_OUT_OF_RANGE,
                  text("stride ", stride, " of ", describe(layout), " overflows"));
    }
    strides.at(axis) = stride;
  }
}

std::span<std::byte> Array::bytes() const {
  if (layout.empty()) return {};
  int64_t below = 0;
  int64_t above = layout.type().size;
  for (size_t axis = 0; axis < layout.shape().size(); ++axis) {
    (strides.at(axis) < 0 ? below : above) += strides.at(axis) * (layout.shape()[axis] - 1);
  }
  return {std::bit_cast<std::byte*>(std::bit_cast<uintptr_t>(data) + below),
          static_cast<size_t>(above - below)};
}

bool Array::aligned() const {
  const int64_t size = std::min<int64_t>(layout.type().size, 8);
  return std::bit_cast<uintptr_t>(data) % size == 0 &&
         std::ranges::all_of(strides, [&](int64_t stride) { return stride % size == 0; });
}

void Array::require_distinct() const {
  if (layout.empty()) return;
  std::array<std::pair<int64_t, int64_t>, GPB_MAX_RANK> axes{};
  for (size_t axis = 0; axis < layout.shape().size(); ++axis) {
    axes.at(axis) = {std::abs(strides.at(axis)), layout.shape()[axis]};
  }
  std::ranges::sort(axes);
  int64_t covered = layout.type().size;
  for (const auto& [stride, length] : axes) {
    if (length <= 1) continue;
    if (stride < covered) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "elements of the output array share memory",
                  "read into an array that is not broadcast");
    }
    covered += stride * (length - 1);
  }
}

}  // namespace gpb
