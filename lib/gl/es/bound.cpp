#include "gl/es/bound.hpp"

#include "core/base/error.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {
namespace {

struct Binding {
  GLenum query;
  PFNGLBINDBUFFERPROC bind;
  PFNGLISBUFFERPROC exists;
  const char* noun;
};

Binding binding_at(GLenum target) {
  switch (target) {
    case GL_COPY_READ_BUFFER:
      return {GL_COPY_READ_BUFFER_BINDING, glBindBuffer, glIsBuffer, "buffer"};
    case GL_COPY_WRITE_BUFFER:
      return {GL_COPY_WRITE_BUFFER_BINDING, glBindBuffer, glIsBuffer, "buffer"};
    case GL_READ_FRAMEBUFFER:
      return {GL_READ_FRAMEBUFFER_BINDING, glBindFramebuffer, glIsFramebuffer, "framebuffer"};
    case GL_DRAW_FRAMEBUFFER:
      return {GL_DRAW_FRAMEBUFFER_BINDING, glBindFramebuffer, glIsFramebuffer, "framebuffer"};
    case GL_RENDERBUFFER:
      return {GL_RENDERBUFFER_BINDING, glBindRenderbuffer, glIsRenderbuffer, "renderbuffer"};
    default:
      return {binding_of(target), glBindTexture, glIsTexture, "texture"};
  }
}

}  // namespace

Bound::Bound(GLenum target, GLuint name)
    : target_(target), before_(integer(binding_at(target).query)) {
  const Binding binding = binding_at(target);
  if (name == 0 || binding.exists(name) != GL_FALSE) {
    binding.bind(target, name);
    if (std::cmp_equal(integer(binding.query), name)) return;
    clear_errors();
  }
  throw Error(GPB_ERROR_STORAGE_CHANGED, text("GL ", binding.noun, " ", name, " was deleted"));
}

Bound::Bound(GLenum target, GLuint name, New /*tag*/)
    : target_(target), before_(integer(binding_at(target).query)) {
  binding_at(target).bind(target, name);
}

Bound::~Bound() { binding_at(target_).bind(target_, before_); }

}  // namespace gpb::gl::es
