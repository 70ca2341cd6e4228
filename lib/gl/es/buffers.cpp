#include <algorithm>
#include <cstring>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/waiting.hpp"
#include "gl/es/bound.hpp"
#include "gl/es/es.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {

GLuint Es::create_buffer() const {
  GLuint name = 0;
  glGenBuffers(1, &name);
  const Bound bound(GL_COPY_WRITE_BUFFER, name, Bound::New());
  return name;
}

uint64_t Es::buffer_parameter(GLuint name, GLenum which) const {
  if (which == GL_BUFFER_STORAGE_FLAGS && !has_.buffer_storage) return GL_DYNAMIC_STORAGE_BIT;
  const Bound bound(GL_COPY_READ_BUFFER, name);
  GLint64 value = 0;
  glGetBufferParameteri64v(GL_COPY_READ_BUFFER, which, &value);
  return value;
}

void Es::allocate_buffer(GLuint name, GLsizeiptr bytes, const void* data, GLbitfield flags) const {
  const Bound bound(GL_COPY_WRITE_BUFFER, name);
  if (has_.buffer_storage) {
    glBufferStorageEXT(GL_COPY_WRITE_BUFFER, bytes, data, flags);
  } else {
    glBufferData(GL_COPY_WRITE_BUFFER, bytes, data,
                 (flags & GL_MAP_READ_BIT) != 0 ? GL_STREAM_READ : GL_DYNAMIC_DRAW);
  }
}

void Es::lay_buffer_over(GLuint name, GLsizeiptr bytes, GLuint memory) const {
  const Bound bound(GL_COPY_WRITE_BUFFER, name);
  glBufferStorageMemEXT(GL_COPY_WRITE_BUFFER, bytes, memory, 0);
}

// Only the first zeros cross the bus. GL then doubles them.
void Es::clear_buffer(GLuint name, GLintptr at, GLsizeiptr bytes) const {
  const std::vector<std::byte> zeros(std::min<GLsizeiptr>(bytes, 1 << 20));
  write_buffer(name, at, std::ssize(zeros), zeros.data());
  for (GLsizeiptr done = std::ssize(zeros); done < bytes; done *= 2)
    copy_buffer(name, name, at, at + done, std::min(done, bytes - done));
}

void* Es::map_buffer(GLuint name, GLsizeiptr bytes, GLbitfield flags) const {
  const Bound bound(GL_COPY_WRITE_BUFFER, name);
  return glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, bytes, flags);
}

void Es::copy_buffer(GLuint source, GLuint destination, GLintptr from, GLintptr to,
                     GLsizeiptr bytes) const {
  const Bound read(GL_COPY_READ_BUFFER, source);
  const Bound written(GL_COPY_WRITE_BUFFER, destination);
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from, to, bytes);
}

// ES reads a buffer only by mapping it. The buffer itself may be imported, mapped already, or made
// without the right to read, so it is always a copy that is mapped.
void Es::read_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const {
  SavedState state;
  const GLuint copy = state.temporary_buffer();
  allocate_buffer(copy, bytes, nullptr, GL_CLIENT_STORAGE_BIT | GL_MAP_READ_BIT);
  copy_buffer(name, copy, at, 0, bytes);
  check("copying a GL buffer");
  const Bound bound(GL_COPY_READ_BUFFER, copy);
  waiting::begins();
  const void* mapped = glMapBufferRange(GL_COPY_READ_BUFFER, 0, bytes, GL_MAP_READ_BIT);
  check("mapping the copy of a GL buffer");
  if (mapped != nullptr) std::memcpy(data, mapped, bytes);
  if (mapped == nullptr || glUnmapBuffer(GL_COPY_READ_BUFFER) == GL_FALSE)
    throw Error(GPB_ERROR_DRIVER, "GL lost the mapping of a buffer while it was read");
}

void Es::read_buffer_uncached(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const {
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  read_buffer(name, at, bytes, data);
}

void Es::write_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, const void* data) const {
  const Bound bound(GL_COPY_WRITE_BUFFER, name);
  glBufferSubData(GL_COPY_WRITE_BUFFER, at, bytes, data);
}

}  // namespace gpb::gl::es
