// A route to GL: its hand-offs, and the objects that travel on it.
#pragma once

#include <memory>

#include "core/turns/graphics.hpp"
#include "routes/gl/buffer.hpp"
#include "routes/gl/image.hpp"
#include "routes/gl/pixel_arena.hpp"

namespace gpb::vulkan {
class Context;
}

namespace gpb::routes {

class GlHandoff : public Handoff {
 public:
  Graphics* graphics() const final { return graphics_; }
  const std::shared_ptr<gl::Context>& context() const { return context_; }

  /// `self` is this handoff, with whatever keeps it alive.
  virtual std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlHandoff> self,
                                                const Layout& layout) = 0;
  virtual std::shared_ptr<Image> create_image(std::shared_ptr<GlHandoff> self,
                                              const ImageShape& shape) = 0;

 protected:
  GlHandoff(gpb_route route, Graphics& graphics, std::shared_ptr<gl::Context> context)
      : Handoff(route, graphics.device()), graphics_(&graphics), context_(std::move(context)) {}

 private:
  Graphics* graphics_;
  std::shared_ptr<gl::Context> context_;
};

/// A route that can also carry the objects that the caller made.
class GlWrappingHandoff : public GlHandoff {
 public:
  virtual std::shared_ptr<Buffer> wrap_buffer(std::shared_ptr<GlHandoff> self, GlRange range) = 0;
  virtual std::shared_ptr<Image> wrap_image(std::shared_ptr<GlHandoff> self, GlPicture picture) = 0;

  /// For a PixelArena. A shared buffer would not do: where NVIDIA's driver converts pixels on
  /// the CPU, it reads them from a cache that CUDA's writes do not refresh.
  virtual std::shared_ptr<Buffer> create_pixel_staging(std::shared_ptr<GlHandoff> self,
                                                       const Layout& layout) {
    return create_buffer(std::move(self), layout);
  }

  std::shared_ptr<Image> create_image(std::shared_ptr<GlHandoff> self,
                                      const ImageShape& shape) final {
    return wrap_image(std::move(self), GlPicture::create(context(), shape));
  }

 protected:
  using GlHandoff::GlHandoff;
};

std::unique_ptr<GlHandoff> create_shared_handoff(Graphics& graphics,
                                                 std::shared_ptr<gl::Context> context,
                                                 std::shared_ptr<vulkan::Context> exporter);
std::unique_ptr<GlWrappingHandoff> create_registered_handoff(Graphics& graphics,
                                                             std::shared_ptr<gl::Context> context,
                                                             PixelArenas& arenas,
                                                             gl::TexelShaders& shaders);
/// For the host and staged routes.
std::unique_ptr<GlWrappingHandoff> create_host_handoff(Graphics& graphics,
                                                       std::shared_ptr<gl::Context> context);

}  // namespace gpb::routes
