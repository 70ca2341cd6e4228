// The calls in which desktop GL and OpenGL ES differ. Each needs the context current, and changes
// no state. A failure is left for `check`, unless the dialect can name its cause.
#pragma once

#include <array>
#include <span>

#include "core/arrays/image_shape.hpp"
#include "gl/driver.hpp"

namespace gpb::gl {

class SavedState;

/// A texture, or with GL_RENDERBUFFER a renderbuffer.
struct Picture {
  GLuint name = 0;
  GLenum target = 0;

  bool is_renderbuffer() const { return target == GL_RENDERBUFFER; }
};

/// A plan's box, in GL's types.
struct Box {
  GLint level = 0;
  GLint x = 0;
  GLint y = 0;
  GLint z = 0;
  GLsizei width = 1;
  GLsizei height = 1;
  GLsizei depth = 1;

  static Box of(const PixelPlan& plan) {
    const auto at = [&](int axis) { return static_cast<GLint>(plan.offset[axis]); };
    const auto size = [&](int axis) { return static_cast<GLsizei>(plan.extent[axis]); };
    return {static_cast<GLint>(plan.level), at(0), at(1), at(2), size(0), size(1), size(2)};
  }
  Box at_origin() const { return {.width = width, .height = height, .depth = depth}; }
  uint64_t texels() const { return static_cast<uint64_t>(width) * height * depth; }
  uint64_t bytes(const ImageShape& shape) const {
    return texels() * dtype_info(shape->dtype).size * shape->channels;
  }
};

/// Its objects last as long as the process.
class Dialect : Immovable {
 public:
  using Label = std::array<char, 32>;

  virtual ~Dialect() = default;

  virtual bool is_es() const = 0;
  /// Makes GL_INVALID_OPERATION pending.
  virtual void cause_invalid_operation() const = 0;

  /// An object that the share group sees, and that carries the text.
  virtual GLuint create_labelled(const Label& label) const = 0;
  /// Empty if there is no such object. The current context may be of any dialect.
  virtual Label label_of(GLuint name) const = 0;
  virtual void delete_labelled(GLuint name) const = 0;

  virtual GLuint create_sampler() const = 0;

  virtual GLuint create_buffer() const = 0;
  virtual uint64_t buffer_parameter(GLuint name, GLenum which) const = 0;
  /// `flags` are those of glBufferStorage.
  virtual void allocate_buffer(GLuint name, GLsizeiptr bytes, const void* data,
                               GLbitfield flags) const = 0;
  virtual void lay_buffer_over(GLuint name, GLsizeiptr bytes, GLuint memory) const = 0;
  virtual void clear_buffer(GLuint name, GLintptr at, GLsizeiptr bytes) const = 0;
  virtual void* map_buffer(GLuint name, GLsizeiptr bytes, GLbitfield flags) const = 0;
  virtual void copy_buffer(GLuint source, GLuint destination, GLintptr from, GLintptr to,
                           GLsizeiptr bytes) const = 0;
  virtual void read_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const = 0;
  /// Through a fresh copy.
  virtual void read_buffer_uncached(GLuint name, GLintptr at, GLsizeiptr bytes,
                                    void* data) const = 0;
  virtual void write_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, const void* data) const = 0;

  /// Refuses a kind or format of which no image can be made.
  virtual void require_creatable(const ImageShape& shape) const = 0;
  /// Refuses a caller's image whose pixels do not move as those of `shape`.
  virtual void require_wrappable(Picture picture, GLenum internal_format,
                                 const ImageShape& shape) const = 0;
  /// Whether a texture of that format is complete with a linear filter.
  virtual bool can_filter(const ImageShape& shape) const = 0;
  /// Whether a blit, rather than `copy_texels`, is the way to move that format unchanged.
  virtual bool prefers_blit(const ImageShape& shape) const = 0;
  virtual bool can_copy_texels() const = 0;

  virtual GLuint create_picture(GLenum target) const = 0;
  /// With `memory`, a memory object, that is the storage.
  virtual void allocate_picture(Picture picture, GLenum format, GLsizei levels, const Box& size,
                                GLuint memory) const = 0;
  /// 0 if it is none that we know. It clears pending errors.
  virtual GLenum texture_target(GLuint name) const = 0;
  /// A framebuffer's texture, for `level_parameter` alone.
  virtual Picture attached_texture(GLuint name) const = 0;
  virtual GLint level_parameter(Picture texture, GLint level, GLenum which) const = 0;
  virtual GLint texture_parameter(Picture texture, GLenum which) const = 0;
  virtual void set_texture_parameter(Picture texture, GLenum which, GLint value) const = 0;
  virtual GLint renderbuffer_parameter(GLuint name, GLenum which) const = 0;
  /// Such as GL_FLOAT, for the channels of that internal format.
  virtual GLint renderbuffer_type(GLenum format) const = 0;
  /// To zeros, with an opaque alpha if the image has three channels.
  virtual void clear_level(Picture texture, const ImageShape& shape, GLint level) const = 0;
  /// These two move the format of `shape`, after `SavedState::pack_tightly`.
  virtual void read_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                           void* packed) const = 0;
  virtual void write_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                            const void* packed) const = 0;
  /// As glCopyImageSubData, with the size of `from`.
  virtual void copy_texels(Picture source, const Box& from, Picture destination,
                           const Box& to) const = 0;

  /// The settings of glPixelStorei that place pixels in memory.
  virtual std::span<const GLenum> pixel_settings(bool unpack) const = 0;
  /// Sets what keeps reads and blits from changing a colour.
  virtual void keep_colours(SavedState& state) const = 0;
  /// The attachment of framebuffer 0 that its colour is read from.
  virtual GLenum window_colour() const = 0;
  virtual GLuint create_framebuffer(GLenum attachment, Picture picture) const = 0;
  /// With the size of `from`.
  virtual void blit(GLuint source, const Box& from, GLuint destination, const Box& to,
                    GLbitfield what) const = 0;
  /// Copies a box of the read framebuffer's depth to the origin of a 2D texture of its format.
  /// False, with no error pending, if that cannot be done.
  virtual bool copy_depth(const Box& from, GLuint texture) const = 0;
  /// Reads the attachment `point` of the read framebuffer, which must be its read buffer or its
  /// depth, in the format of `shape`, after `SavedState::pack_tightly`.
  virtual void read_pixels(GLenum point, const ImageShape& shape, const Box& box,
                           void* packed) const = 0;
};

const Dialect& desktop_dialect();

/// That of the context which `Context::is_current` last found on this thread.
const Dialect& dialect();

}  // namespace gpb::gl
