// Compute's half of a batch of reads: from the pixels that GL has packed to the caller's arrays.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/transfer/caller_array.hpp"
#include "routes/gl/pixel_arena.hpp"

namespace gpb::routes {

struct PackedRead {
  /// With no callback.
  gpb_array described() const;

  Array array;
  uint32_t flags;
  ImageShape shape;
  gpb_transfer_desc desc;
  std::string channel_order;
  PixelPlan plan;
  std::vector<PixelArena::Place> pieces{};
  /// The device memory that the array lies in, if a kernel can write it there.
  const std::byte* allocation = nullptr;
  /// For an array on the CPU with no gaps: where it is put together, in device memory. A kernel
  /// that stores single bytes across the bus takes ten times as long as a copy.
  std::optional<uint64_t> landing{};
};

/// Joins reads that go to evenly spaced parts of one array, as `frames[i]` does, into one kernel.
class ReadCopies : Immovable {
 public:
  ReadCopies(Device& device, std::byte* landing, Stream stream)
      : device_(device), landing_(landing), stream_(stream) {}

  /// These two need compute to have the packed pixels. `read` must last until `finish`.
  void add(const PackedRead& read);
  void launch();
  /// Blocks for the arrays on the CPU.
  void finish();

 private:
  /// Its frames are the slices of its plan.
  struct Run {
    PixelPlan plan;
    PixelArena::Place place;
    const std::byte* allocation;
    std::span<std::byte> written;
  };

  static bool extend(Run& run, const Run& next);
  void join(const Run& next);
  void copy_alone(const PackedRead& read);
  void convert(const PixelPlan& plan, std::byte* packed);

  Device& device_;
  std::byte* landing_;
  Stream stream_;
  std::vector<Run> runs_;
  std::deque<CallerArray> on_device_;
  /// Each with where it has landed.
  std::vector<std::pair<const PackedRead*, const std::byte*>> landed_;
};

}  // namespace gpb::routes
