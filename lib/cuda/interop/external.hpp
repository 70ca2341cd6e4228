// Memory and semaphores that CUDA imports from a descriptor.
#pragma once

#include <memory>
#include <span>

#include "core/os/handle.hpp"
#include "cuda/device.hpp"

namespace gpb::cuda {

class ExternalMemory final : public DeviceImport,
                             public std::enable_shared_from_this<ExternalMemory> {
 public:
  ExternalMemory(Device& device, const os::Handle& fd, uint64_t size, bool dedicated);
  ~ExternalMemory() override;

  Memory map() override;
  std::unique_ptr<MappedImage> map_image(uint64_t offset, const ImageShape& shape,
                                         bool color_attachment) override;

 private:
  Device& device_;
  uint64_t size_;
  CUexternalMemory handle_ = nullptr;
};

class ExternalSemaphore final : public DeviceSemaphore {
 public:
  ExternalSemaphore(Device& device, const os::Handle& fd, bool timeline);
  ~ExternalSemaphore() override;

  void signal(uint64_t value, Stream stream) const override;
  static void wait(Device& device, std::span<const Point> points, Stream stream);

 private:
  Device& device_;
  CUexternalSemaphore handle_ = nullptr;
};

}  // namespace gpb::cuda
