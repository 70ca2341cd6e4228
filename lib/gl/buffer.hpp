// GL buffer objects. Everything here needs the context current, and changes no binding.
#pragma once

#include <memory>

#include "core/compute/device.hpp"
#include "gl/context.hpp"

namespace gpb::gl {

/// A buffer with no storage yet.
Name create_buffer(const std::shared_ptr<Context>& context);
/// A buffer with immutable storage that holds zeros.
Name create_buffer(const std::shared_ptr<Context>& context, uint64_t size);

/// A buffer whose storage the CPU addresses for as long as the result lives.
struct HostBuffer {
  std::shared_ptr<Name> name;
  Memory memory;
  /// Whether the memory is GL's, and so ends with its context.
  bool is_mapping = false;
};
HostBuffer create_host_buffer(const std::shared_ptr<Context>& context, uint64_t size);

uint64_t buffer_size(GLuint name);
/// Whether the caller has mapped it in a way that forbids any other use.
bool is_mapped(GLuint name);

/// Of at most kGraphicsPiece bytes. It is only queued.
void copy_buffer(GLuint source, uint64_t from, GLuint destination, uint64_t to, uint64_t size);
void read_buffer(GLuint name, uint64_t offset, uint64_t size, void* destination);
/// The same through a fresh copy, for a buffer that changes without GL's knowing. NVIDIA's driver
/// answers a plain read from a cache that only GL's own writes refresh.
void read_buffer_uncached(GLuint name, uint64_t offset, uint64_t size, void* destination);
/// On NVIDIA's driver it can overtake a clear that is still queued, so GL should have finished.
void write_buffer(GLuint name, uint64_t offset, uint64_t size, const void* source);
/// The same for imported memory, which Mesa may replace with new storage in a plain write.
void write_buffer_by_copy(GLuint name, uint64_t offset, uint64_t size, const void* source);

}  // namespace gpb::gl
