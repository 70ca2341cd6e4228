// An image that Vulkan draws from or to.
#pragma once

#include <memory>

#include "core/turns/image.hpp"
#include "routes/shared/device_imports.hpp"
#include "routes/vulkan/handoff.hpp"

namespace gpb::routes {

class VulkanImage final : public Image {
 public:
  VulkanImage(const std::shared_ptr<VulkanHandoff>& handoff, const ImageShape& shape)
      : Image(handoff, shape, State::kNew),
        handoff_(*handoff),
        image_(handoff->context(), shape, handoff->commands(),
               handoff->route() == GPB_ROUTE_SHARED),
        mapped_(handoff->route() == GPB_ROUTE_SHARED ? map_image(handoff->device(), image_, shape)
                                                     : nullptr) {}

  VulkanImage(const std::shared_ptr<VulkanHandoff>& handoff, const ImageShape& shape,
              const vulkan::Exported& memory)
      : Image(handoff, shape, State::kHandedOver),
        handoff_(*handoff),
        image_(handoff->context(), shape, memory),
        mapped_(map_image(handoff->device(), image_, shape)) {}

  ~VulkanImage() override { handoff_.finish_with(*this); }

  const vulkan::Image& image() const { return image_; }
  /// The layout that it has in graphics' turn.
  vk::ImageLayout drawing_layout() const {
    return shape_->vulkan_layout != 0 ? static_cast<vk::ImageLayout>(shape_->vulkan_layout)
                                      : vk::ImageLayout::eGeneral;
  }

  bool has_lasting_address() const override { return mapped_ != nullptr; }
  void export_memory(gpb_external_memory_desc& desc) override {
    image_.allocation().describe(desc);
  }

  gpb_image_cuda cuda_handles(uint32_t level) override {
    return mapped_ ? mapped_->level(level).handles() : Image::cuda_handles(level);
  }

  void move(PixelPlan plan, Stream stream) override {
    if (mapped_) {
      mapped_->level(plan.level).move(plan, stream);
      return;
    }
    move_through_host(plan, stream, [&](const PixelPlan& box, std::byte* packed) {
      image_.move_packed(handoff_.commands(), vk::ImageLayout::eGeneral, box, packed);
    });
  }

 private:
  void move_packed(const PixelPlan& box, std::byte* packed) override {
    image_.move_packed(handoff_.commands(), drawing_layout(), box, packed);
  }

  VulkanHandoff& handoff_;
  vulkan::Image image_;
  std::unique_ptr<MappedImage> mapped_;
};

}  // namespace gpb::routes
