// Page-locking through CUDA. All of it is mapped into the device, and portable between contexts.
#pragma once

#include "core/compute/pinner.hpp"

namespace gpb::cuda {

class Device;

class Pinner final : public gpb::Pinner {
 public:
  explicit Pinner(Device& device) : device_(device) {}

  Memory allocate(uint64_t bytes, bool write_combined) override;
  void pin(std::span<std::byte> range, bool read_only) override;
  void unpin(std::byte* start) noexcept override;
  std::optional<std::span<std::byte>> pinned_around(std::byte* address) override;
  std::byte* device_address(std::byte* pinned) override;

 private:
  Device& device_;
};

}  // namespace gpb::cuda
