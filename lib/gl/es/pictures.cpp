#include "core/base/error.hpp"
#include "gl/es/bound.hpp"
#include "gl/es/es.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {

GLuint Es::create_picture(GLenum target) const {
  GLuint name = 0;
  target == GL_RENDERBUFFER ? glGenRenderbuffers(1, &name) : glGenTextures(1, &name);
  const Bound bound(target, name, Bound::New());
  return name;
}

void Es::allocate_picture(Picture picture, GLenum format, GLsizei levels, const Box& size,
                          GLuint memory) const {
  const Bound bound(picture);
  const GLenum target = picture.target;
  if (picture.is_renderbuffer()) {
    glRenderbufferStorage(target, format, size.width, size.height);
  } else if (memory != 0 && has_layers(picture)) {
    glTexStorageMem3DEXT(target, levels, format, size.width, size.height, size.depth, memory, 0);
  } else if (memory != 0) {
    glTexStorageMem2DEXT(target, levels, format, size.width, size.height, memory, 0);
  } else if (has_layers(picture)) {
    glTexStorage3D(target, levels, format, size.width, size.height, size.depth);
  } else {
    glTexStorage2D(target, levels, format, size.width, size.height);
  }
}

GLenum Es::texture_target(GLuint name) const {
  return find_target(
      name, {GL_TEXTURE_2D, GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D,
             GL_TEXTURE_CUBE_MAP, GL_TEXTURE_2D_MULTISAMPLE_ARRAY, GL_TEXTURE_CUBE_MAP_ARRAY});
}

// A texture stays attached when it is deleted, and binding its name would make a new one.
Picture Es::attached_texture(GLuint name) const {
  if (glIsTexture(name) != GL_FALSE) return {name, texture_target(name)};
  throw Error(GPB_ERROR_STORAGE_CHANGED,
              text("GL texture ", name, " was deleted, though it is still attached"));
}

GLint Es::level_parameter(Picture texture, GLint level, GLenum which) const {
  if (texture.target == 0) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("GL texture ", texture.name, " is of a target that OpenGL ES cannot read"),
                "draw an external or buffer texture into a 2D texture first");
  }
  if (which == GL_TEXTURE_LUMINANCE_SIZE || which == GL_TEXTURE_LUMINANCE_TYPE) return 0;
  const Bound bound(texture);
  GLint value = 0;
  glGetTexLevelParameteriv(slice_target(texture, 0), level, which, &value);
  return value;
}

GLint Es::texture_parameter(Picture texture, GLenum which) const {
  const Bound bound(texture);
  GLint value = 0;
  glGetTexParameteriv(texture.target, which, &value);
  return value;
}

void Es::set_texture_parameter(Picture texture, GLenum which, GLint value) const {
  const Bound bound(texture);
  glTexParameteri(texture.target, which, value);
}

GLint Es::renderbuffer_parameter(GLuint name, GLenum which) const {
  const Bound bound(GL_RENDERBUFFER, name);
  GLint value = 0;
  glGetRenderbufferParameteriv(GL_RENDERBUFFER, which, &value);
  return value;
}

}  // namespace gpb::gl::es
