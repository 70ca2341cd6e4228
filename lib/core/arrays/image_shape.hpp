// The kind, size and format of an image, and how an array lies over a box of it.
#pragma once

#include <array>
#include <string>

#include "core/arrays/conversion.hpp"

namespace gpb {

/// A gpb_image_desc that is known to be valid, with its defaults filled in.
class ImageShape {
 public:
  explicit ImageShape(const gpb_image_desc& desc);

  const gpb_image_desc& c() const { return desc_; }
  const gpb_image_desc* operator->() const { return &desc_; }
  bool has(uint32_t flag) const { return (desc_.flags & flag) != 0; }
  /// Whether its arrays have an axis of slices, layers or faces.
  bool deep() const;
  Numbers numbers() const { return {desc_.dtype, has(GPB_IMAGE_NORMALIZED), true}; }
  /// GPUs store three channels as four.
  uint32_t padded_channels() const { return desc_.channels == 3 ? 4 : desc_.channels; }

  /// The levels that it has in exported memory. CUDA spaces the layers of an image with mips as if
  /// each had a whole chain, so such an image is given one.
  uint32_t exported_levels() const;

  /// Width, height and depth.
  std::array<uint32_t, 3> extent(uint32_t level) const;
  /// Of a whole level as an array, channels last.
  Layout layout(uint32_t level) const;

  /// Decides which axis and channel of `array` is which. The caller sets `stored_channels`.
  PixelPlan plan(const Array& array, const gpb_transfer_desc& transfer, bool writes_image) const;

 private:
  gpb_image_desc desc_;
};

}  // namespace gpb
