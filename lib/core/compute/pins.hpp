// Ranges of the caller's memory that are pinned, and by how many.
#pragma once

#include <span>

#include "core/compute/device.hpp"

namespace gpb {

/// Keeps a range pinned. It shares the registration of any range that contains it, ours or another
/// library's, and only the last of ours undoes ours.
class Pin : Immovable {
 public:
  Pin(Device& device, std::span<std::byte> range, bool read_only);
  ~Pin();

 private:
  bool on_host_;
  /// The start of our registration; null if it is another library's.
  std::byte* registered_ = nullptr;
};

}  // namespace gpb
