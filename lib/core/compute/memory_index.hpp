// Finds our own pinned and device memory by address, for when a caller's array lies in it.
#pragma once

#include <memory>
#include <span>

#include "core/base/small_vector.hpp"

namespace gpb {

class Plain;

namespace plain_index {

using Range = std::span<const std::byte>;
using Found = Scratch<std::shared_ptr<Plain>, 4>;

/// Ranges may overlap, as wrappers of one array do.
void add(Range range, const std::shared_ptr<Plain>& memory);
void remove(Range range, const Plain* memory);
/// Adds to `found` all that overlaps `range`.
void find(Range range, Found& found);

}  // namespace plain_index
}  // namespace gpb
