#include "gl/state.hpp"

#include <array>
#include <ranges>

#include "core/base/error.hpp"

namespace gpb::gl {

SavedState::~SavedState() {
  for (const auto& undo : std::views::reverse(undo_)) best_effort("restore GL's state", undo);
}

void SavedState::pack_tightly(bool unpack, GLuint buffer) {
  static constexpr std::array<std::array<GLenum, 2>, 7> kSettings{{
      {GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT},
      {GL_PACK_ROW_LENGTH, GL_UNPACK_ROW_LENGTH},
      {GL_PACK_IMAGE_HEIGHT, GL_UNPACK_IMAGE_HEIGHT},
      {GL_PACK_SKIP_PIXELS, GL_UNPACK_SKIP_PIXELS},
      {GL_PACK_SKIP_ROWS, GL_UNPACK_SKIP_ROWS},
      {GL_PACK_SKIP_IMAGES, GL_UNPACK_SKIP_IMAGES},
      {GL_PACK_SWAP_BYTES, GL_UNPACK_SWAP_BYTES},
  }};
  for (const auto& pair : kSettings) {
    const GLenum setting = pair.at(unpack ? 1 : 0);
    const GLint tight = pair[0] == GL_PACK_ALIGNMENT ? 1 : 0;
    if (const GLint old = integer(setting); old != tight) {
      undo_.emplace_back([=] { glPixelStorei(setting, old); });
      glPixelStorei(setting, tight);
    }
  }
  const GLenum target = unpack ? GL_PIXEL_UNPACK_BUFFER : GL_PIXEL_PACK_BUFFER;
  const GLint bound =
      integer(unpack ? GL_PIXEL_UNPACK_BUFFER_BINDING : GL_PIXEL_PACK_BUFFER_BINDING);
  undo_.emplace_back([=] { glBindBuffer(target, bound); });
  glBindBuffer(target, buffer);
}

void SavedState::plain_framebuffers() {
  for (const GLenum feature : {GL_SCISSOR_TEST, GL_FRAMEBUFFER_SRGB, GL_RASTERIZER_DISCARD}) {
    if (glIsEnabled(feature) == GL_FALSE) continue;
    undo_.emplace_back([=] { glEnable(feature); });
    glDisable(feature);
  }
  undo_.emplace_back(
      [old = integer(GL_CLAMP_READ_COLOR)] { glClampColor(GL_CLAMP_READ_COLOR, old); });
  glClampColor(GL_CLAMP_READ_COLOR, GL_FALSE);
}

void SavedState::bind_read_framebuffer(GLuint framebuffer) {
  undo_.emplace_back([old = integer(GL_READ_FRAMEBUFFER_BINDING)] {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, old);
  });
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

void SavedState::bind_cube(GLuint texture) {
  undo_.emplace_back(
      [old = integer(GL_TEXTURE_BINDING_CUBE_MAP)] { glBindTexture(GL_TEXTURE_CUBE_MAP, old); });
  glBindTexture(GL_TEXTURE_CUBE_MAP, texture);
}

void SavedState::select_read_buffer(GLenum buffer) {
  undo_.emplace_back([old = integer(GL_READ_BUFFER)] { glReadBuffer(old); });
  glReadBuffer(buffer);
}

GLuint SavedState::temporary_framebuffer(GLenum attachment, GLuint name, bool renderbuffer) {
  GLuint framebuffer = 0;
  glCreateFramebuffers(1, &framebuffer);
  undo_.emplace_back([=] { glDeleteFramebuffers(1, &framebuffer); });
  if (renderbuffer) {
    glNamedFramebufferRenderbuffer(framebuffer, attachment, GL_RENDERBUFFER, name);
  } else {
    glNamedFramebufferTexture(framebuffer, attachment, name, 0);
  }
  return framebuffer;
}

}  // namespace gpb::gl
