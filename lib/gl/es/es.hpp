// OpenGL ES 3.1 and later. Its calls are spread over this folder's files by subject.
#pragma once

#include "gl/dialect/dialect.hpp"
#include "gl/es/features.hpp"

namespace gpb::gl::es {

class Es final : public Dialect {
 public:
  static const Es& with(const Features& features);
  explicit Es(const Features& features) : has_(features) {}

  // es.cpp
  bool is_es() const override { return true; }
  void cause_invalid_operation() const override;
  GLuint create_labelled(const Label& label) const override;
  Label label_of(GLuint name) const override;
  void delete_labelled(GLuint name) const override;
  GLuint create_sampler() const override;

  // buffers.cpp
  GLuint create_buffer() const override;
  uint64_t buffer_parameter(GLuint name, GLenum which) const override;
  void allocate_buffer(GLuint name, GLsizeiptr bytes, const void* data,
                       GLbitfield flags) const override;
  void lay_buffer_over(GLuint name, GLsizeiptr bytes, GLuint memory) const override;
  void clear_buffer(GLuint name, GLintptr at, GLsizeiptr bytes) const override;
  void* map_buffer(GLuint name, GLsizeiptr bytes, GLbitfield flags) const override;
  void copy_buffer(GLuint source, GLuint destination, GLintptr from, GLintptr to,
                   GLsizeiptr bytes) const override;
  void read_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const override;
  void read_buffer_uncached(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const override;
  void write_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, const void* data) const override;

  // formats.cpp
  void require_creatable(const ImageShape& shape) const override;
  void require_wrappable(Picture picture, GLenum internal_format,
                         const ImageShape& shape) const override;
  bool can_filter(const ImageShape& shape) const override;
  bool prefers_blit(const ImageShape& shape) const override;
  bool can_copy_texels() const override { return has_.copy_image != Features::CopyImage::kNone; }
  GLint renderbuffer_type(GLenum format) const override;

  // pictures.cpp
  GLuint create_picture(GLenum target) const override;
  void allocate_picture(Picture picture, GLenum format, GLsizei levels, const Box& size,
                        GLuint memory) const override;
  GLenum texture_target(GLuint name) const override;
  Picture attached_texture(GLuint name) const override;
  GLint level_parameter(Picture texture, GLint level, GLenum which) const override;
  GLint texture_parameter(Picture texture, GLenum which) const override;
  void set_texture_parameter(Picture texture, GLenum which, GLint value) const override;
  GLint renderbuffer_parameter(GLuint name, GLenum which) const override;

  // texels.cpp
  void clear_level(Picture texture, const ImageShape& shape, GLint level) const override;
  void read_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                   void* packed) const override;
  void write_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                    const void* packed) const override;
  void copy_texels(Picture source, const Box& from, Picture destination,
                   const Box& to) const override;

  // framebuffers.cpp
  std::span<const GLenum> pixel_settings(bool unpack) const override;
  void keep_colours(SavedState& state) const override;
  GLenum window_colour() const override { return GL_BACK; }
  GLuint create_framebuffer(GLenum attachment, Picture picture) const override;
  void blit(GLuint source, const Box& from, GLuint destination, const Box& to,
            GLbitfield what) const override;
  bool copy_depth(const Box& from, GLuint texture) const override;

  // read_pixels.cpp
  void read_pixels(GLenum point, const ImageShape& shape, const Box& box,
                   void* packed) const override;

 private:
  /// The extension without which that format cannot be drawn to; null if none is missing.
  const char* lacks_to_render(const ImageShape& shape) const;
  /// False, having read nothing, if the texture cannot be attached to a framebuffer.
  bool read_attached(Picture texture, const ImageShape& shape, const Box& box, void* packed) const;
  /// Through a copy in a format that has texels of the same size, and can be attached.
  void read_as_bits(Picture texture, const ImageShape& shape, const Box& box, void* packed) const;

  Features has_;
};

}  // namespace gpb::gl::es
