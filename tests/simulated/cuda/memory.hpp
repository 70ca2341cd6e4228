// The memory that CUDA knows. A device address is in pages that the CPU may not touch; the bytes
// are somewhere else, and only copies and kernels are told where.
#pragma once

#include "cuda/stream.hpp"

namespace simulated::cuda {

struct Memory : InUse {
  enum Origin : uint8_t { kAllocated, kImported, kMapped, kHostAllocated, kRegistered };

  /// Gives `size` bytes of `contents` an address on the current device.
  static std::shared_ptr<Memory> on_device(Origin origin, std::shared_ptr<std::byte> contents,
                                           size_t size);
  /// Null if CUDA does not know the address.
  static std::shared_ptr<Memory> around(CUdeviceptr address);

  bool on_host() const { return origin >= kHostAllocated; }
  /// Takes its address away. See InUse::retire.
  void remove(const std::string& how, const Point& point = {});

  Origin origin;
  const Device* device;
  CUdeviceptr address;
  size_t size;
  std::shared_ptr<std::byte> contents;
  /// If kernels cannot use the address of registered memory, what they use in its place.
  std::shared_ptr<Memory> alias{};
};

/// The bytes that a strided array touches, from the address of its first element.
struct Reach {
  int64_t low = 0;
  int64_t high;

  // NOLINTNEXTLINE(google-explicit-constructor)
  Reach(uint64_t element_bytes) : high(static_cast<int64_t>(element_bytes)) {}
  Reach& along(std::integral auto length, std::integral auto stride) {
    const auto step = static_cast<int64_t>(stride);
    (step < 0 ? low : high) += (static_cast<int64_t>(length) - 1) * step;
    return *this;
  }
};

/// Where the bytes at `address` really are, and notes that `work` uses them. Refuses with
/// CUDA_ERROR_ILLEGAL_ADDRESS unless the current device can address all of `reach`.
std::byte* locate(CUdeviceptr address, const Reach& reach, Work& work);

template <class Element>
Element* locate(Element* address, const Reach& reach, Work& work) {
  return reinterpret_cast<Element*>(locate(std::bit_cast<CUdeviceptr>(address), reach, work));
}

/// As `locate`, for a copy or fill, which the driver checks when it is queued.
std::byte* locate_operand(CUdeviceptr address, const Reach& reach, Work& work);

}  // namespace simulated::cuda
