// What every GL texture and renderbuffer has, whatever its route.
#pragma once

#include <memory>

#include "core/turns/image.hpp"
#include "gl/image.hpp"

namespace gpb::routes {

class GlHandoff;

/// A GL image, and what it is.
struct GlPicture {
  gl::Name name;
  gl::ImageFacts facts;

  static GlPicture create(const std::shared_ptr<gl::Context>& context, const ImageShape& shape,
                          GLuint memory = 0);
  static GlPicture wrap(const std::shared_ptr<gl::Context>& context, GLuint name,
                        bool renderbuffer);
};

class GlImage : public Image {
 public:
  GLuint name() const { return name_.get(); }
  bool wrapped() const final { return !name_.owned(); }
  bool has_lasting_address() const override { return false; }
  void check_storage() final;

 protected:
  GlImage(const std::shared_ptr<GlHandoff>& handoff, GlPicture picture);

  uint32_t packed_channels() const final { return shape_->channels; }
  void move_packed(const PixelPlan& box, std::byte* packed) override {
    move_pixels(box, 0, packed);
  }
  /// With `buffer`, the texels are at its start.
  void move_pixels(const PixelPlan& box, GLuint buffer, std::byte* packed);

  /// A `move_packed` that may be called after this is gone.
  std::function<void(const PixelPlan&, std::byte*)> mover() const;

  GlHandoff& gl_handoff_;

 private:
  gl::Name name_;
  gl::ImageFacts facts_;
};

}  // namespace gpb::routes
