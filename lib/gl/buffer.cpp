#include "gl/buffer.hpp"

#include "core/arrays/pieces.hpp"
#include "core/base/error.hpp"
#include "core/base/waiting.hpp"
#include "gl/state.hpp"

namespace gpb::gl {
namespace {

constexpr GLbitfield kLasting =
    GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;

uint64_t parameter(GLuint name, GLenum which) { return dialect().buffer_parameter(name, which); }

GLsizeiptr signed_size(uint64_t size) { return static_cast<GLsizeiptr>(size); }

/// `in_pieces`, in GL's types.
template <class Move>
void in_gl_pieces(uint64_t size, Move move) {
  in_pieces(size, [&](uint64_t at, uint64_t bytes) { move(signed_size(at), signed_size(bytes)); });
}

void allocate_zeros(GLuint name, uint64_t size, GLbitfield flags) {
  clear_errors();
  dialect().allocate_buffer(name, signed_size(size), nullptr, flags | GL_DYNAMIC_STORAGE_BIT);
  check("giving a GL buffer its storage");
  in_gl_pieces(size,
               [&](GLintptr at, GLsizeiptr bytes) { dialect().clear_buffer(name, at, bytes); });
  check("clearing a GL buffer");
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
  return {context, dialect().create_buffer(), [](GLuint dead) { glDeleteBuffers(1, &dead); }};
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
  void* mapped = dialect().map_buffer(name->get(), signed_size(size), kLasting);
  check("mapping a GL buffer");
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
  dialect().copy_buffer(source, destination, signed_size(from), signed_size(to), signed_size(size));
  check("copying a GL buffer");
}

void read_buffer(GLuint name, uint64_t offset, uint64_t size, void* destination) {
  clear_errors();
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    dialect().read_buffer(name, signed_size(offset) + at, bytes,
                          static_cast<std::byte*>(destination) + at);
  });
  check("reading a GL buffer");
}

void read_buffer_uncached(GLuint name, uint64_t offset, uint64_t size, void* destination) {
  clear_errors();
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    dialect().read_buffer_uncached(name, signed_size(offset) + at, bytes,
                                   static_cast<std::byte*>(destination) + at);
    check("reading the copy of a GL buffer");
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
    dialect().write_buffer(name, signed_size(offset) + at, bytes,
                           static_cast<const std::byte*>(source) + at);
  });
  check("writing a GL buffer");
}

void write_buffer_by_copy(GLuint name, uint64_t offset, uint64_t size, const void* source) {
  clear_errors();
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  in_gl_pieces(size, [&](GLintptr at, GLsizeiptr bytes) {
    SavedState state;
    const GLuint staging = state.temporary_buffer();
    dialect().allocate_buffer(staging, bytes, static_cast<const std::byte*>(source) + at, 0);
    dialect().copy_buffer(staging, name, 0, signed_size(offset) + at, bytes);
  });
  check("writing a GL buffer");
}

}  // namespace gpb::gl
