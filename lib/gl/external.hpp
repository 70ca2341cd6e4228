// Memory and semaphores that GL imports from a descriptor. All of it needs the context current.
#pragma once

#include <memory>

#include "core/base/small_vector.hpp"
#include "core/os/handle.hpp"
#include "gl/context.hpp"

namespace gpb::gl {

/// A memory object, for the storage of buffers and textures.
Name import_memory(const std::shared_ptr<Context>& context, const os::Handle& fd, uint64_t size,
                   bool dedicated);

/// A buffer over the first `size` bytes of a memory object.
Name create_buffer_over(const std::shared_ptr<Context>& context, const Name& memory, uint64_t size);

/// Objects whose contents the other side is to see, or has written.
struct Contents {
  SmallVector<GLuint> buffers;
  SmallVector<GLuint> textures;
  SmallVector<GLenum> layouts;
};

/// A timeline. Its value is set and used by two calls, so two threads must not use it at once.
class Semaphore {
 public:
  Semaphore(const std::shared_ptr<Context>& context, const os::Handle& fd);

  /// Neither blocks.
  void signal(uint64_t value, const Contents& contents) const;
  void wait(uint64_t value, const Contents& contents) const;

 private:
  Name name_;
};

}  // namespace gpb::gl
