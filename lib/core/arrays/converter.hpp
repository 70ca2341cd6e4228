// Runs conversion passes on a device.
#pragma once

#include <span>

#include "core/arrays/plans.hpp"
#include "core/base/object.hpp"
#include "core/base/stream.hpp"

namespace gpb {

class Converter : Immovable {
 public:
  virtual ~Converter() = default;

  virtual void run(const ElementPlan& plan, gpb_stream stream) = 0;
  /// Between the plan's array and the box's texels, which lie at `packed`.
  virtual void run(const PixelPlan& plan, std::byte* packed, gpb_stream stream) = 0;
  /// One of `bounds` for each column. Blocks.
  virtual void reduce(const Columns& columns, std::span<Bounds> bounds, Stream stream) = 0;
};

/// The one that runs on the CPU, and is done when it returns.
Converter& cpu_converter();

/// Whether each row of the plan's array has the bytes of a row of texels.
bool rows_match(const PixelPlan& plan);
uint64_t texel_bytes(const PixelPlan& plan);
uint64_t packed_bytes(const PixelPlan& plan);
/// For a `box` that lies within `whole`: has it address the packed texels of that, and gives the
/// offset of its first.
int64_t place_within(PixelPlan& box, const PixelPlan& whole);
/// For a plan whose rows match: the same move, in the widest words that both sides allow.
ElementPlan plan_rows(const PixelPlan& plan, std::byte* packed);

}  // namespace gpb
