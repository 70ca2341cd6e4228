// CUDA's interop with GL and Vulkan.
#pragma once

#include "core/compute/interop.hpp"

namespace gpb::cuda {

class Device;

class Interop final : public gpb::Interop {
 public:
  explicit Interop(Device& device) : device_(device) {}

  std::shared_ptr<DeviceImport> import_memory(const os::Handle& fd, uint64_t size,
                                              bool dedicated) override;
  void zero(std::span<std::byte> memory) override;
  bool imports_timelines() const override;
  std::shared_ptr<DeviceSemaphore> import_semaphore(const os::Handle& fd, bool timeline) override;
  void wait(std::span<const DeviceSemaphore::Point> points, Stream stream) override;
  std::shared_ptr<void> when_lost(std::function<void()> rescue) override;
  std::unique_ptr<Stopwatch> create_stopwatch() override;
  std::shared_ptr<GlRegistration> register_buffer(unsigned name) override;
  std::shared_ptr<GlRegistration> register_image(unsigned name, unsigned target) override;
  void set_mapped(std::span<GlRegistration* const> registrations, bool mapped,
                  Stream stream) override;

 private:
  Device& device_;
};

}  // namespace gpb::cuda
