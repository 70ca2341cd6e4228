// A semaphore that the caller made or imported. CUDA uses it on streams, and Vulkan on the host.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/device.hpp"
#include "core/error.hpp"
#include "core/fd.hpp"
#include "core/stats.hpp"
#include "cuda/external.hpp"
#include "vulkan/semaphore.hpp"

namespace gpb::routes {

class Semaphore final : public Object {
 public:
  static constexpr const char* kNoun = "a semaphore";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_SEMAPHORE; }

  /// Creates one. With `shared`, CUDA imports it; otherwise the CPU stands in for the stream.
  Semaphore(Device& device, bool timeline, std::shared_ptr<vulkan::Context> context, bool shared);
  /// Imports one.
  Semaphore(Device& device, bool timeline, Fd fd);

  Device& device() const { return device_; }
  /// Null for one that was imported.
  VkSemaphore vulkan_handle() const;
  Fd export_fd() const;

  void signal(uint64_t value, Stream stream);
  void wait(uint64_t value, Stream stream);
  /// For the host to read and await.
  Timeline& timeline() const;

 private:
  void require_host_usable() const;

  Device& device_;
  bool timeline_;
  Fd imported_;
  std::shared_ptr<cuda::ExternalSemaphore> in_cuda_;
  std::unique_ptr<vulkan::Semaphore> in_vulkan_;
  std::mutex mutex_;
  uint64_t signalled_ = 0;
  Live<stats::semaphores> live_;
};

}  // namespace gpb::routes
