// A GL object that is registered with CUDA. Everything here needs its GL context current.
#pragma once

#include <span>

#include "cuda/device.hpp"

namespace gpb::cuda {

class Registration : Immovable {
 public:
  Registration(Device& device, unsigned buffer_name);
  ~Registration();

  /// Each is one driver call, and passes over those that are already as it would leave them.
  static void map(std::span<Registration* const> registrations, Stream stream);
  static void unmap(std::span<Registration* const> registrations, Stream stream);

  /// Where a buffer lies during the present mapping.
  std::span<std::byte> bytes() const;

 private:
  static void set_mapped(std::span<Registration* const> registrations, bool mapped, Stream stream);

  Device& device_;
  CUgraphicsResource handle_ = nullptr;
  bool mapped_ = false;
};

}  // namespace gpb::cuda
