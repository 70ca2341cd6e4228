// A caller's strided array.
#pragma once

#include <array>
#include <span>

#include "core/arrays/layout.hpp"

namespace gpb {

struct Array {
  /// Checks the shape, and that the strides cannot overflow. Null `strides` mean C order.
  Array(void* first, const Layout& shape_and_type, const int64_t* byte_strides = nullptr);

  /// From the lowest byte that it uses to the highest.
  std::span<std::byte> bytes() const;
  /// Whether a kernel can load its elements.
  bool aligned() const;
  /// Refuses to be written if its elements share memory, as those of a broadcast array do.
  void require_distinct() const;

  char* data;
  Layout layout;
  std::array<int64_t, GPB_MAX_RANK> strides{};
};

}  // namespace gpb
