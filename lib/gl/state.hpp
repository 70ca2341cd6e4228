// Sets GL state for the length of a scope, and then puts back the caller's.
#pragma once

#include <functional>
#include <vector>

#include "core/base/object.hpp"
#include "gl/driver.hpp"

namespace gpb::gl {

class SavedState : Immovable {
 public:
  ~SavedState();

  /// Pixels move with no gaps, from or to `buffer`, or with 0 host memory.
  void pack_tightly(bool unpack, GLuint buffer);
  /// Reads and blits move every pixel of a framebuffer unchanged.
  void plain_framebuffers();
  void bind_read_framebuffer(GLuint framebuffer);
  void bind_cube(GLuint texture);
  void select_read_buffer(GLenum buffer);
  /// A framebuffer that lasts for the scope, with one attachment.
  GLuint temporary_framebuffer(GLenum attachment, GLuint name, bool renderbuffer);

 private:
  std::vector<std::function<void()>> undo_;
};

inline GLint integer(GLenum which) {
  GLint value = 0;
  glGetIntegerv(which, &value);
  return value;
}

}  // namespace gpb::gl
