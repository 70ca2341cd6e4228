// One level of an image as a CUDA array, with a surface object over it.
#pragma once

#include "core/arrays/image_shape.hpp"
#include "cuda/device.hpp"

namespace gpb::cuda {

class MipSurface final : public Surface {
 public:
  /// Refuses an array that is not that level of such an image.
  MipSurface(Device& device, CUarray array, const ImageShape& shape, uint32_t level);
  ~MipSurface() override;

  CUarray array() const { return array_; }
  gpb_image_cuda handles() const override;
  void move(PixelPlan plan, Stream stream) const override;

 private:
  /// False if the copy engine cannot follow the array's layout.
  bool copy(const PixelPlan& plan, Stream stream) const;

  Device& device_;
  CUarray array_;
  uint32_t channels_ = 0;
  Texels texels_{};
};

/// How CUDA is told about an image that Vulkan made.
CUDA_ARRAY3D_DESCRIPTOR describe_array(const ImageShape& shape, bool color_attachment);

}  // namespace gpb::cuda
