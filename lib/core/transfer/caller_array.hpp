// The caller's array in one call: how the device reaches it, and for how long it is held.
#pragma once

#include <memory>
#include <optional>

#include "core/base/release_callback.hpp"
#include "core/compute/memory_index.hpp"
#include "core/transfer/staging.hpp"

namespace gpb {

/// Make one, queue the work through `staging`, and `finish`. The first and the last may block, so
/// they belong where no lock is held.
class CallerArray : Immovable {
 public:
  /// How an array on the CPU is reached. `kInPlace` is for one with an `allocation_in_reach`.
  enum class Pinned : uint8_t { kCopied, kInPlace };

  /// Checks the array, and orders `stream` after our own work on its memory.
  CallerArray(Device& device, const gpb_array& given, bool written, Stream stream,
              Pinned pinned = Pinned::kCopied);

  static Array checked(const gpb_array& given, bool written);
  /// The start of the device or pinned memory that it lies in, if a kernel can use it there.
  /// Refuses memory that nothing can use.
  static const std::byte* allocation_in_reach(Device& device, const Array& array, uint32_t flags);

  /// What the work is to address.
  const Array& array() const { return aligned_ ? *aligned_ : theirs_; }
  Staging& staging() { return staged_ ? *staged_ : direct_; }

  /// Completes a written array. `release` is then held until the work has run.
  void finish(const std::shared_ptr<ReleaseCallback>& release);
  /// The same, and takes over the array's own callback.
  void finish();

 private:
  void reach_on_device();
  void reach_on_cpu();
  void finish_on_device();

  Device& device_;
  gpb_array given_;
  bool written_;
  Stream stream_;
  Array theirs_;
  bool on_device_ = false;
  bool pinned_in_place_ = false;
  /// Our own pinned and device memory that it lies in.
  memory_index::Found ours_;
  /// A kernel cannot load elements that are not aligned, such as a field of packed records.
  std::optional<Array> aligned_;
  Memory aligned_memory_;
  Staging direct_;
  std::optional<Staging> staged_;
};

}  // namespace gpb
