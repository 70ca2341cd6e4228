// A Vulkan image with optimal tiling. Between turns it is in the general layout.
#pragma once

#include <memory>

#include "core/arrays/image_shape.hpp"
#include "vulkan/allocation.hpp"
#include "vulkan/commands.hpp"

namespace gpb::vulkan {

class Image : Immovable {
 public:
  /// Allocates dedicated memory, and fills it with zeros. With `release` it must be exportable, and
  /// then belongs to the external queue family. Blocks.
  Image(std::shared_ptr<Context> context, const ImageShape& shape, Commands& commands,
        bool release);
  /// The twin of one that another process allocated.
  Image(std::shared_ptr<Context> context, const ImageShape& shape, const Exported& memory);
  /// Over someone else's memory.
  Image(std::shared_ptr<Context> context, const ImageShape& shape, Commands& commands,
        std::shared_ptr<Allocation> memory, uint64_t offset);

  vk::Image handle() const { return *image_; }
  vk::Format format() const { return format_; }
  vk::ImageUsageFlags usage() const { return usage_; }
  Allocation& allocation() const { return *allocation_; }

  vk::ImageMemoryBarrier barrier(vk::ImageLayout from, vk::ImageLayout to) const;
  /// Moves a box between host memory and the image, which is and stays in `layout`. Blocks.
  void move_packed(Commands& commands, vk::ImageLayout layout, const PixelPlan& box,
                   std::byte* packed) const;

 private:
  /// `role` says whether its memory is to be exported or imported, if the driver allows that.
  Image(std::shared_ptr<Context> context, const ImageShape& shape, bool must_share,
        vk::ExternalMemoryFeatureFlagBits role);

  std::shared_ptr<Context> context_;
  bool volume_;
  vk::Format format_;
  vk::ImageUsageFlags usage_;
  bool is_external_ = true;
  std::shared_ptr<Allocation> allocation_;
  vk::raii::Image image_{nullptr};
};

/// Refuses the kinds and layouts that a Vulkan image cannot have.
void check_image(const ImageShape& shape);

}  // namespace gpb::vulkan
