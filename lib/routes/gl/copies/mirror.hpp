// Memory of compute's device that stands for a range of a GL buffer, and the copies between the
// two.
#pragma once

#include <functional>
#include <memory>

#include "routes/gl/copies/shuttle.hpp"

namespace gpb::routes {

/// Every call blocks until the device has done its part.
class Mirror : Immovable {
 public:
  /// Of the GL buffer.
  struct Range {
    uint64_t offset = 0;
    uint64_t bytes = 0;

    uint64_t end() const { return offset + bytes; }
    bool overlaps(const Range& other) const { return offset < other.end() && other.offset < end(); }
  };

  /// It holds zeros.
  Mirror(GLuint name, Device& device, Range range);

  std::byte* at(uint64_t offset) const { return memory_.get() + (offset - start_); }
  size_t hash(Range range) const;

  // These need the context current. They are slower without a shuttle.

  void read_from_gl(Range range, Shuttle* shuttle) const { move(range, false, shuttle); }
  void write_to_gl(Range range, Shuttle* shuttle) const { move(range, true, shuttle); }
  /// What `hash` would give after `read_from_gl`.
  size_t hash_in_gl(Range range) const;

 private:
  using Visit = std::function<void(Range, std::byte*)>;

  void move(Range range, bool to_gl, Shuttle* shuttle) const;
  /// Calls `visit` with each part of `range`, and pinned memory with room for it.
  void in_pinned_parts(Range range, const Visit& visit) const;
  void copy_on_device(std::byte* destination, const std::byte* source, uint64_t bytes) const;

  GLuint name_;
  Device& device_;
  /// Before the range, so that the memory is aligned as GL's buffer is.
  uint64_t start_;
  Memory memory_;
  /// A turn's streams may be gone by the time that GL wants its result.
  std::shared_ptr<CUstream_st> stream_;
};

size_t hash_of(std::span<const std::byte> bytes);

}  // namespace gpb::routes
