#include "gl/es/es.hpp"

#include <limits>
#include <map>
#include <mutex>

namespace gpb::gl::es {

const Es& Es::with(const Features& features) {
  struct Known {
    std::mutex mutex;
    std::map<Features, Es> dialects;
  };
  auto& known = immortal<Known>();
  const std::scoped_lock lock(known.mutex);
  return known.dialects.try_emplace(features, features).first->second;
}

void Es::cause_invalid_operation() const { glBindVertexArray(std::numeric_limits<GLuint>::max()); }

// Labels are an extension, but every version keeps a shader's source, and needs no binding for it.
GLuint Es::create_labelled(const Label& label) const {
  const GLuint name = glCreateShader(GL_VERTEX_SHADER);
  const char* source = label.data();
  glShaderSource(name, 1, &source, nullptr);
  return name;
}

Dialect::Label Es::label_of(GLuint name) const {
  Label found{};
  if (glIsShader(name) != GL_FALSE) glGetShaderSource(name, found.size(), nullptr, found.data());
  return found;
}

void Es::delete_labelled(GLuint name) const { glDeleteShader(name); }

GLuint Es::create_sampler() const {
  GLuint name = 0;
  glGenSamplers(1, &name);
  return name;
}

}  // namespace gpb::gl::es
