#include "gl/es/bound.hpp"
#include "gl/es/es.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {

std::span<const GLenum> Es::pixel_settings(bool unpack) const {
  static constexpr std::array<GLenum, 6> kUnpack{GL_UNPACK_ALIGNMENT,    GL_UNPACK_ROW_LENGTH,
                                                 GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                                                 GL_UNPACK_SKIP_ROWS,    GL_UNPACK_SKIP_IMAGES};
  static constexpr std::array<GLenum, 5> kPack{GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH,
                                               GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS,
                                               GL_PACK_REVERSE_ROW_ORDER_ANGLE};
  if (unpack) return kUnpack;
  return std::span(kPack).first(has_.reverses_rows ? kPack.size() : kPack.size() - 1);
}

// A blit always decodes sRGB, so it must also encode, as it does unless the caller has said not to.
void Es::keep_colours(SavedState& state) const {
  state.set_enabled(GL_DITHER, false);
  if (has_.srgb_control) state.set_enabled(GL_FRAMEBUFFER_SRGB, true);
}

GLuint Es::create_framebuffer(GLenum attachment, Picture picture) const {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  const Bound bound(GL_READ_FRAMEBUFFER, framebuffer, Bound::New());
  if (picture.is_renderbuffer()) {
    glFramebufferRenderbuffer(GL_READ_FRAMEBUFFER, attachment, GL_RENDERBUFFER, picture.name);
  } else if (picture.name != 0) {
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, attachment, picture.target, picture.name, 0);
  }
  return framebuffer;
}

void Es::blit(GLuint source, const Box& from, GLuint destination, const Box& to,
              GLbitfield what) const {
  const Bound read(GL_READ_FRAMEBUFFER, source);
  const Bound drawn(GL_DRAW_FRAMEBUFFER, destination);
  glBlitFramebuffer(from.x, from.y, from.x + from.width, from.y + from.height, to.x, to.y,
                    to.x + from.width, to.y + from.height, what, GL_NEAREST);
}

// The blit is refused if a window's depth has a format of its own, or samples to move.
bool Es::copy_depth(const Box& from, GLuint texture) const {
  check("preparing to read depth");
  SavedState state;
  state.plain_framebuffers();
  blit(integer(GL_READ_FRAMEBUFFER_BINDING), from,
       state.temporary_framebuffer(GL_DEPTH_ATTACHMENT, {texture, GL_TEXTURE_2D}), from.at_origin(),
       GL_DEPTH_BUFFER_BIT);
  return glGetError() == GL_NO_ERROR;
}

}  // namespace gpb::gl::es
