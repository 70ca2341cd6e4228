#include "gl/buffer.hpp"

#include "core/arrays/pieces.hpp"
#include "core/base/error.hpp"
#include "core/base/waiting.hpp"

namespace gpb::gl {
namespace {

constexpr GLbitfield kLasting =
    GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;

uint64_t parameter(GLuint name, GLenum which) {
  GLint64 value = 0;
  glGetNamedBufferParameteri64v(name, which, &value);
  return value;
}

GLsizeiptr signed_size(uint64_t size) { return static_cast<GLsizeiptr>(size); }

/// `in_pieces`, in GL's types.
template <class Move>
void in_gl_pieces(uint64_t size, Move move) {
  in_pieces(size, [&](uint64_t at, uint64_t bytes) { move(signed_size(at), signed_size(bytes)); });
}

void allocate_zeros(GLuint name, uint64_t size, GLbitfield flags) {
  clear_errors();
  glNamedBufferStorage(name, signed_size(size), nullptr, flags | GL_DYNAMIC_STORAGE_BIT);
  check("glNamedBufferStorage");
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    glClearNamedBufferSubData(name, GL_R8UI, at, bytes, GL_RED_INTEGER, GL_UNSIGNED_BYTE, nullptr);
  });
  check("glClearNamedBufferSubData");
}

/// The memory is ours, so an array over it survives even the end of the context.
HostBuffer lay_over_our_memory(const std::shared_ptr<Context>& context, uint64_t size) {
  GLuint name = 0;
  glCreateBuffers(1, &name);
  const auto destroy = [](GLuint dead) {
    glDeleteBuffers(1, &dead);
    waiting::begins();
    glFinish();  // GL may still be reading the memory, which is freed next
  };
  HostBuffer made{std::make_shared<Name>(context, name, destroy), os::allocate_host_memory(size)};
  made.name->keep(made.memory);
  clear_errors();
  // Nothing draws from this target, so unbinding it is all the restoring that it needs.
  glBindBuffer(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, name);
  glBufferStorage(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, signed_size(size), made.memory.get(),
                  GL_DYNAMIC_STORAGE_BIT);
  glBindBuffer(GL_EXTERNAL_VIRTUAL_MEMORY_BUFFER_AMD, 0);
  check("glBufferStorage");
  return made;
}

}  // namespace

Name create_buffer(const std::shared_ptr<Context>& context) {
  GLuint name = 0;
  glCreateBuffers(1, &name);
  return {context, name, [](GLuint dead) { glDeleteBuffers(1, &dead); }};
}

Name create_buffer(const std::shared_ptr<Context>& context, uint64_t size) {
  Name name = create_buffer(context);
  allocate_zeros(name.get(), size, 0);
  finish(Deadline());  // see `write_buffer`
  return name;
}

HostBuffer create_host_buffer(const std::shared_ptr<Context>& context, uint64_t size) {
  if (HostBuffer made; context->capabilities().client_memory &&
                       if_possible("lay a GL buffer over our own memory",
                                   [&] { made = lay_over_our_memory(context, size); })) {
    return made;
  }
  auto name = std::make_shared<Name>(create_buffer(context));
  allocate_zeros(name->get(), size, kLasting | GL_CLIENT_STORAGE_BIT);
  void* mapped = glMapNamedBufferRange(name->get(), 0, signed_size(size), kLasting);
  check("glMapNamedBufferRange");
  glFinish();
  return {name, Memory(name, static_cast<std::byte*>(mapped)), true};
}

uint64_t buffer_size(GLuint name) { return parameter(name, GL_BUFFER_SIZE); }

bool is_mapped(GLuint name) {
  return parameter(name, GL_BUFFER_MAPPED) != 0 &&
         (parameter(name, GL_BUFFER_ACCESS_FLAGS) & GL_MAP_PERSISTENT_BIT) == 0;
}

void copy_buffer(GLuint source, uint64_t from, GLuint destination, uint64_t to, uint64_t size) {
  clear_errors();
  glCopyNamedBufferSubData(source, destination, signed_size(from), signed_size(to),
                           signed_size(size));
  check("glCopyNamedBufferSubData");
}

void read_buffer(GLuint name, uint64_t offset, uint64_t size, void* destination) {
  clear_errors();
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    glGetNamedBufferSubData(name, signed_size(offset) + at, bytes,
                            static_cast<std::byte*>(destination) + at);
  });
  check("glGetNamedBufferSubData");
}

void read_buffer_uncached(const std::shared_ptr<Context>& context, GLuint name, uint64_t offset,
                          uint64_t size, void* destination) {
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    const Name copy = create_buffer(context);
    clear_errors();
    glNamedBufferStorage(copy.get(), bytes, nullptr, GL_CLIENT_STORAGE_BIT | GL_MAP_READ_BIT);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glCopyNamedBufferSubData(name, copy.get(), signed_size(offset) + at, 0, bytes);
    check("copying a GL buffer");
    read_buffer(copy.get(), 0, bytes, static_cast<std::byte*>(destination) + at);
  });
}

void write_buffer(GLuint name, uint64_t offset, uint64_t size, const void* source) {
  if ((parameter(name, GL_BUFFER_STORAGE_FLAGS) & GL_DYNAMIC_STORAGE_BIT) == 0) {
    write_buffer_by_copy(name, offset, size, source);
    return;
  }
  clear_errors();
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    glNamedBufferSubData(name, signed_size(offset) + at, bytes,
                         static_cast<const std::byte*>(source) + at);
  });
  check("glNamedBufferSubData");
}

void write_buffer_by_copy(GLuint name, uint64_t offset, uint64_t size, const void* source) {
  clear_errors();
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    GLuint staging = 0;
    glCreateBuffers(1, &staging);
    glNamedBufferStorage(staging, bytes, static_cast<const std::byte*>(source) + at, 0);
    glCopyNamedBufferSubData(staging, name, 0, signed_size(offset) + at, bytes);
    glDeleteBuffers(1, &staging);
  });
  check("writing a GL buffer");
}

}  // namespace gpb::gl
