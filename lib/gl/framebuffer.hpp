// Reads an attachment of a framebuffer. It needs the context current, and changes no state.
#pragma once

#include <gpubaton/gl.h>

#include <memory>
#include <optional>

#include "core/arrays/image_shape.hpp"
#include "gl/context.hpp"
#include "gl/shaders/texel_shaders.hpp"
#include "gl/state.hpp"

namespace gpb::gl {

class Attachment : Immovable {
 public:
  /// `attachment` counts the colour attachments, or is GPB_GL_DEPTH.
  Attachment(std::shared_ptr<Context> context, GLuint framebuffer, int32_t attachment);

  /// Depth is one channel of float32.
  const ImageShape& shape() const { return shape_; }
  /// Queues the box's pixels into a buffer, resolving samples first.
  void read(const PixelPlan& box, Packed packed, TexelShaders& shaders);

 private:
  gpb_image_desc inspect(int32_t attachment);
  GLint get(GLenum which) const;
  /// That of a texture which takes the read framebuffer's depth unconverted, or 0 if none does.
  /// NVIDIA's driver converts far more slowly than it reads back.
  GLenum depth_format() const;
  void resolve();
  bool pack_texture(PixelPlan box, Packed packed, TexelShaders& shaders) const;

  std::shared_ptr<Context> context_;
  std::optional<Name> resolved_;
  SavedState state_;
  GLuint framebuffer_;
  GLenum point_ = GL_DEPTH_ATTACHMENT;
  bool depth_;
  GLint internal_format_ = 0;
  GLint samples_ = 0;
  /// If it is a texture with one sample.
  GLuint texture_ = 0;
  GLint level_ = 0;
  ImageShape shape_;
};

}  // namespace gpb::gl
