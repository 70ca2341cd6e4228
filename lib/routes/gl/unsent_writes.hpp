// Writes to an image that wait in host memory. However many come, they take the image's size.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>

#include "core/arrays/image_shape.hpp"
#include "core/os/pages.hpp"

namespace gpb::routes {

class UnsentWrites {
 public:
  /// Moves a box between the image and its packed texels.
  using Move = std::function<void(const PixelPlan&, std::byte*)>;

  bool empty() const { return boxes_.empty(); }
  void add(const ImageShape& shape, const PixelPlan& box, std::byte* packed);
  /// Writes each box, and forgets it.
  void send(const Move& write);

 private:
  struct Level {
    Memory texels;
    /// Over all of `texels`.
    PixelPlan plan;
  };
  /// A level, an offset and an extent.
  using Box = std::array<uint32_t, 7>;

  /// Of the box within its level's texels.
  PixelPlan plan_of(const Box& box, bool writes_image) const;

  std::map<uint32_t, Level> levels_;
  std::set<Box> boxes_;
};

}  // namespace gpb::routes
