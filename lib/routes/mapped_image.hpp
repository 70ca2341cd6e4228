// An image in exported memory, as CUDA sees it.
#pragma once

#include <memory>
#include <vector>

#include "cuda/external.hpp"
#include "cuda/level.hpp"
#include "vulkan/image.hpp"

namespace gpb::routes {

/// Work on it must have run before it is destroyed.
class MappedImage : Immovable {
 public:
  MappedImage(cuda::Device& device, cuda::ExternalMemory& memory, uint64_t offset,
              const ImageShape& shape, bool color_attachment)
      : arrays_(memory.map_image(offset, cuda::describe_array(shape, color_attachment),
                                 shape.exported_levels())) {
    const cuda::Scope scope(device);
    for (uint32_t level = 0; level < shape->levels; ++level) {
      CUarray array = nullptr;
      GPB_CU(MipmappedArrayGetLevel, &array, arrays_.get(), level);
      levels_.push_back(std::make_unique<cuda::Level>(device, array, shape, level));
    }
  }

  static std::unique_ptr<MappedImage> of(Device& device, const vulkan::Image& image,
                                         const ImageShape& shape) {
    cuda::Device& gpu = cuda::as_cuda(device);
    const vulkan::Allocation& allocation = image.allocation();
    const auto memory = std::make_shared<cuda::ExternalMemory>(
        gpu, allocation.export_fd(), allocation.size(), allocation.dedicated());
    return std::make_unique<MappedImage>(
        gpu, *memory, 0, shape,
        static_cast<bool>(image.usage() & vk::ImageUsageFlagBits::eColorAttachment));
  }

  const cuda::Level& level(uint32_t index) const { return *levels_.at(index); }

 private:
  std::shared_ptr<CUmipmappedArray_st> arrays_;
  std::vector<std::unique_ptr<cuda::Level>> levels_;
};

}  // namespace gpb::routes
