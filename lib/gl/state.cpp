#include "gl/state.hpp"

#include <array>

#include "core/base/error.hpp"

namespace gpb::gl {

SavedState::~SavedState() {
  for (auto undo = undo_.rbegin(); undo != undo_.rend(); ++undo)
    best_effort("restore GL's state", *undo);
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
  const GLuint old = integer(GL_READ_FRAMEBUFFER_BINDING);
  if (old == framebuffer) return;
  undo_.emplace_back([=] { glBindFramebuffer(GL_READ_FRAMEBUFFER, old); });
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

void SavedState::bind_cube(GLuint texture) {
  undo_.emplace_back(
      [old = integer(GL_TEXTURE_BINDING_CUBE_MAP)] { glBindTexture(GL_TEXTURE_CUBE_MAP, old); });
  glBindTexture(GL_TEXTURE_CUBE_MAP, texture);
}

void SavedState::select_read_buffer(GLenum buffer) {
  const GLenum old = integer(GL_READ_BUFFER);
  if (old == buffer) return;
  undo_.emplace_back([=] { glReadBuffer(old); });
  glReadBuffer(buffer);
}

void SavedState::set_parameter(GLuint texture, GLenum which, GLint value) {
  GLint old = 0;
  glGetTextureParameteriv(texture, which, &old);
  if (old == value) return;
  undo_.emplace_back([=] { glTextureParameteri(texture, which, old); });
  glTextureParameteri(texture, which, value);
}

void SavedState::use_program(GLuint program) {
  undo_.emplace_back([old = integer(GL_CURRENT_PROGRAM)] { glUseProgram(old); });
  glUseProgram(program);
}

void SavedState::bind_image(GLuint texture, GLint level, GLenum access, GLenum format) {
  const auto first = [](GLenum which) {
    GLint value = 0;
    glGetIntegeri_v(which, 0, &value);
    return value;
  };
  undo_.emplace_back([name = first(GL_IMAGE_BINDING_NAME), level = first(GL_IMAGE_BINDING_LEVEL),
                      layered = first(GL_IMAGE_BINDING_LAYERED),
                      layer = first(GL_IMAGE_BINDING_LAYER),
                      access = first(GL_IMAGE_BINDING_ACCESS),
                      format = first(GL_IMAGE_BINDING_FORMAT)] {
    glBindImageTexture(0, name, level, layered != 0 ? GL_TRUE : GL_FALSE, layer, access, format);
  });
  glBindImageTexture(0, texture, level, GL_TRUE, 0, access, format);
}

void SavedState::bind_storage(GLuint buffer, uint64_t offset, uint64_t bytes) {
  const auto first = [](GLenum which) {
    GLint64 value = 0;
    glGetInteger64i_v(which, 0, &value);
    return value;
  };
  undo_.emplace_back([general = integer(GL_SHADER_STORAGE_BUFFER_BINDING),
                      name = static_cast<GLuint>(first(GL_SHADER_STORAGE_BUFFER_BINDING)),
                      start = first(GL_SHADER_STORAGE_BUFFER_START),
                      size = first(GL_SHADER_STORAGE_BUFFER_SIZE)] {
    size != 0 ? glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, name, start, size)
              : glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, name);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, general);
  });
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, static_cast<GLintptr>(offset),
                    static_cast<GLsizeiptr>(bytes));
}

GLint SavedState::bind_sampled(GLuint texture, GLuint sampler) {
  const GLint unit = integer(GL_ACTIVE_TEXTURE) - GL_TEXTURE0;
  undo_.emplace_back(
      [unit, old = integer(GL_TEXTURE_BINDING_2D), old_sampler = integer(GL_SAMPLER_BINDING)] {
        glBindTexture(GL_TEXTURE_2D, old);
        glBindSampler(unit, old_sampler);
      });
  glBindTexture(GL_TEXTURE_2D, texture);
  glBindSampler(unit, sampler);
  return unit;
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
