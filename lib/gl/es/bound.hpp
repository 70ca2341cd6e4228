// ES reaches an object only through a binding, which is the caller's.
#pragma once

#include "gl/dialect/dialect.hpp"

namespace gpb::gl::es {

/// Binds an object for the length of a scope.
class Bound : Immovable {
 public:
  /// For an object that has just been given its name.
  struct New {};

  /// `target` is a texture's, GL_RENDERBUFFER, or the read or write target of copies or of
  /// framebuffers. Refuses a name that is no such object: binding it would make one, or else leave
  /// the caller's own object to be changed.
  Bound(GLenum target, GLuint name);
  Bound(GLenum target, GLuint name, New /*tag*/);
  explicit Bound(Picture picture) : Bound(picture.target, picture.name) {}
  ~Bound();

 private:
  GLenum target_;
  GLuint before_;
};

/// The target that stands for one slice of a texture, which differs from its own only in a cube.
inline GLenum slice_target(Picture texture, GLint z) {
  return texture.target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + z
                                               : texture.target;
}

inline bool has_layers(Picture texture) {
  return texture.target == GL_TEXTURE_3D || texture.target == GL_TEXTURE_2D_ARRAY;
}

}  // namespace gpb::gl::es
