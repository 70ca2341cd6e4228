// Addresses, of the host or of a device.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace gpb {

/// An address, and whatever keeps it valid.
using Memory = std::shared_ptr<std::byte>;

/// An address for 0 bytes, since null means that there is none.
inline std::byte* nowhere() {
  alignas(16) static std::byte place{};
  return &place;
}

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

}  // namespace gpb
