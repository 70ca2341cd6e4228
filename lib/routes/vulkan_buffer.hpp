// A buffer that Vulkan draws from.
#pragma once

#include <memory>

#include "core/buffer.hpp"
#include "routes/vulkan_link.hpp"
#include "vulkan/allocation.hpp"

namespace gpb::routes {

/// Imports a new allocation into CUDA, maps it, and fills it with zeros.
Memory share_with_cuda(const vulkan::Allocation& allocation, Device& device);

class VulkanBuffer final : public Buffer {
 public:
  VulkanBuffer(const std::shared_ptr<VulkanLink>& link, const Layout& layout,
               const gpb_buffer_desc& desc);
  ~VulkanBuffer() override;

  const vulkan::Buffer& buffer() const { return buffer_; }

  bool host_visible() const { return mapping_ != nullptr; }

  void download(void* destination) override;
  void upload(const void* source) override;
  void export_memory(gpb_external_memory_desc& desc) override;

 private:
  std::unique_ptr<vulkan::Buffer> create_staging() const;
  /// Blocks.
  void copy(const vulkan::Buffer& destination, const vulkan::Buffer& source);

  VulkanLink& link_;
  vulkan::Buffer buffer_;
};

}  // namespace gpb::routes
