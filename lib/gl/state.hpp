// Sets GL state for the length of a scope, and then puts back the caller's.
#pragma once

#include <functional>
#include <initializer_list>

#include "core/base/object.hpp"
#include "core/base/small_vector.hpp"
#include "gl/dialect/dialect.hpp"

namespace gpb::gl {

class SavedState : Immovable {
 public:
  ~SavedState();

  /// Pixels move with no gaps, from or to `buffer`, or with 0 host memory.
  void pack_tightly(bool unpack, GLuint buffer);
  /// Reads and blits move every pixel of a framebuffer unchanged.
  void plain_framebuffers();
  void set_enabled(GLenum feature, bool enabled);
  void read_unclamped();
  void bind_read_framebuffer(GLuint framebuffer);
  void bind_cube(GLuint texture);
  void select_read_buffer(GLenum buffer);
  void set_parameter(Picture texture, GLenum which, GLint value);
  void use_program(GLuint program);
  /// To the first unit, with all of its layers.
  void bind_image(GLuint texture, GLint level, GLenum access, GLenum format);
  /// To the first binding point.
  void bind_storage(GLuint buffer, uint64_t offset, uint64_t bytes);
  /// A 2D texture, to the active unit, which it gives.
  GLint bind_sampled(GLuint texture, GLuint sampler);
  /// A framebuffer that lasts for the scope, with one attachment.
  GLuint temporary_framebuffer(GLenum attachment, Picture picture);
  /// A buffer that lasts for the scope, with no storage yet.
  GLuint temporary_buffer();
  /// The same for a 2D texture.
  GLuint temporary_texture();

 private:
  SmallVector<std::function<void()>, 8> undo_;
};

/// What gives the texture that is bound to `target`.
GLenum binding_of(GLenum target);
/// The first of `targets` that the texture can be bound to, or 0. It clears pending errors.
GLenum find_target(GLuint texture, std::initializer_list<GLenum> targets);

inline GLint integer(GLenum which) {
  GLint value = 0;
  glGetIntegerv(which, &value);
  return value;
}

}  // namespace gpb::gl
