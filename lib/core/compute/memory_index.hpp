// Finds our own pinned and device memory by address, for when a caller's array lies in it.
#pragma once

#include <memory>
#include <span>

#include "core/base/small_vector.hpp"

namespace gpb {

class ComputeMemory;

namespace memory_index {

using Range = std::span<const std::byte>;
using Found = SmallVector<std::shared_ptr<ComputeMemory>, 4>;

/// Ranges may overlap, as wrappers of one array do.
void add(Range range, const std::shared_ptr<ComputeMemory>& memory);
void remove(Range range, const ComputeMemory* memory);
/// Adds to `found` all that overlaps `range`.
void find(Range range, Found& found);

}  // namespace memory_index
}  // namespace gpb
