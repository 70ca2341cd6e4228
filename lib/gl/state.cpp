#include "gl/state.hpp"

#include "core/base/error.hpp"

namespace gpb::gl {

SavedState::~SavedState() {
  for (auto undo = undo_.rbegin(); undo != undo_.rend(); ++undo)
    best_effort("restore GL's state", *undo);
}

void SavedState::pack_tightly(bool unpack, GLuint buffer) {
  for (const GLenum setting : dialect().pixel_settings(unpack)) {
    const GLint tight = setting == GL_PACK_ALIGNMENT || setting == GL_UNPACK_ALIGNMENT ? 1 : 0;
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
  set_enabled(GL_SCISSOR_TEST, false);
  set_enabled(GL_RASTERIZER_DISCARD, false);
  dialect().keep_colours(*this);
}

void SavedState::set_enabled(GLenum feature, bool enabled) {
  if ((glIsEnabled(feature) != GL_FALSE) == enabled) return;
  undo_.emplace_back([=] { enabled ? glDisable(feature) : glEnable(feature); });
  enabled ? glEnable(feature) : glDisable(feature);
}

void SavedState::read_unclamped() {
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

void SavedState::set_parameter(Picture texture, GLenum which, GLint value) {
  const GLint old = dialect().texture_parameter(texture, which);
  if (old == value) return;
  undo_.emplace_back([=] { dialect().set_texture_parameter(texture, which, old); });
  dialect().set_texture_parameter(texture, which, value);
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

GLuint SavedState::temporary_framebuffer(GLenum attachment, Picture picture) {
  const GLuint framebuffer = dialect().create_framebuffer(attachment, picture);
  undo_.emplace_back([=] { glDeleteFramebuffers(1, &framebuffer); });
  return framebuffer;
}

GLuint SavedState::temporary_buffer() {
  const GLuint buffer = dialect().create_buffer();
  undo_.emplace_back([=] { glDeleteBuffers(1, &buffer); });
  return buffer;
}

GLuint SavedState::temporary_texture() {
  const GLuint texture = dialect().create_picture(GL_TEXTURE_2D);
  undo_.emplace_back([=] { glDeleteTextures(1, &texture); });
  return texture;
}

GLenum binding_of(GLenum target) {
  switch (target) {
    case GL_TEXTURE_3D:
      return GL_TEXTURE_BINDING_3D;
    case GL_TEXTURE_2D_ARRAY:
      return GL_TEXTURE_BINDING_2D_ARRAY;
    case GL_TEXTURE_CUBE_MAP:
      return GL_TEXTURE_BINDING_CUBE_MAP;
    case GL_TEXTURE_CUBE_MAP_ARRAY:
      return GL_TEXTURE_BINDING_CUBE_MAP_ARRAY;
    case GL_TEXTURE_RECTANGLE:
      return GL_TEXTURE_BINDING_RECTANGLE;
    case GL_TEXTURE_2D_MULTISAMPLE:
      return GL_TEXTURE_BINDING_2D_MULTISAMPLE;
    case GL_TEXTURE_2D_MULTISAMPLE_ARRAY:
      return GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY;
    default:
      return GL_TEXTURE_BINDING_2D;
  }
}

GLenum find_target(GLuint texture, std::initializer_list<GLenum> targets) {
  for (const GLenum target : targets) {
    const GLint bound = integer(binding_of(target));
    clear_errors();
    glBindTexture(target, texture);  // to any other target than its own, this fails
    if (glGetError() != GL_NO_ERROR) continue;
    glBindTexture(target, bound);
    return target;
  }
  return 0;
}

}  // namespace gpb::gl
