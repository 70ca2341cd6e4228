// Memory and semaphores that CUDA imports from a descriptor.
#pragma once

#include <memory>
#include <span>

#include "core/fd.hpp"
#include "cuda/device.hpp"

namespace gpb::cuda {

class ExternalMemory : Immovable, public std::enable_shared_from_this<ExternalMemory> {
 public:
  ExternalMemory(Device& device, const Fd& fd, uint64_t size, bool dedicated);
  ~ExternalMemory();

  /// Maps all of it. Call it once: two mappings of one range need not be coherent.
  Memory map();
  /// The result keeps this alive.
  std::shared_ptr<CUmipmappedArray_st> map_image(uint64_t offset,
                                                 const CUDA_ARRAY3D_DESCRIPTOR& array,
                                                 uint32_t levels);

 private:
  Device& device_;
  uint64_t size_;
  CUexternalMemory handle_ = nullptr;
};

/// Its queued signals and waits must have run before it is destroyed.
class ExternalSemaphore : Immovable {
 public:
  struct Point {
    const ExternalSemaphore* semaphore;
    uint64_t value;
  };

  ExternalSemaphore(Device& device, const Fd& fd, bool timeline);
  ~ExternalSemaphore();

  void signal(uint64_t value, Stream stream) const;
  /// One driver call for any number of semaphores, all of one device.
  static void wait(std::span<const Point> points, Stream stream);

 private:
  Device& device_;
  CUexternalSemaphore handle_ = nullptr;
};

}  // namespace gpb::cuda
