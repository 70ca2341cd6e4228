// How a device page-locks host memory. The host device only pretends to.
#pragma once

#include <optional>
#include <span>

#include "core/base/object.hpp"
#include "core/os/pages.hpp"

namespace gpb {

class Pinner : Immovable {
 public:
  virtual ~Pinner() = default;

  virtual Memory allocate(uint64_t bytes, bool write_combined) = 0;
  virtual void pin(std::span<std::byte> range, bool read_only) = 0;
  virtual void unpin(std::byte* start) noexcept = 0;
  /// The range around `address` that is pinned already, by whomever.
  virtual std::optional<std::span<std::byte>> pinned_around(std::byte* address) = 0;
  /// What a kernel addresses it by.
  virtual std::byte* device_address(std::byte* pinned) = 0;
};

}  // namespace gpb
