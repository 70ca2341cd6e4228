// Carries pixels between GL and an array through a buffer of ours, for what CUDA cannot register.
// On the GPU that is two copies, and still no host wait.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "core/arrays/plans.hpp"
#include "core/turns/graphics.hpp"
#include "gl/driver.hpp"

namespace gpb::routes {

class PixelStagingBuffer : Immovable {
 public:
  /// `create` makes a buffer that does not keep this object's owner alive.
  explicit PixelStagingBuffer(std::function<std::shared_ptr<Buffer>(const Layout&)> create)
      : create_(std::move(create)) {}

  /// `in_gl` moves a box to or from the start of a GL buffer. Needs the context current.
  void move(const PixelPlan& plan, Stream stream,
            const std::function<void(const PixelPlan&, GLuint)>& in_gl);

 private:
  std::function<std::shared_ptr<Buffer>(const Layout&)> create_;
  waiting::Mutex mutex_;
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace gpb::routes
