// Compute's copy of a GL buffer. All wrappers of the buffer have the same one, so those that
// overlap address the same bytes, as they do on the registered route.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "core/device.hpp"
#include "gl/context.hpp"

namespace gpb::routes {

class BufferCopy : Immovable {
 public:
  /// How much newer than GL's a wrapper's bytes are.
  enum class Age : uint8_t { kSame, kNewerOnHost, kNewerInCompute };
  struct Range {
    uint64_t offset;
    uint64_t bytes;
  };

  static std::shared_ptr<BufferCopy> of(const gl::Context& context, GLuint name, Device& device);
  BufferCopy(Device& device, uint64_t bytes);

  void note(const void* wrapper, Range range, Age age);
  /// Calls `refresh` with each part of `range` that no wrapper has at `age` or newer.
  void for_parts_older_than(Age age, Range range, const std::function<void(Range)>& refresh);

  const uint64_t size;
  const Memory on_host;
  /// Null for the host device.
  const Memory on_device;

 private:
  std::mutex mutex_;
  std::map<const void*, std::pair<Range, Age>> newer_;
};

}  // namespace gpb::routes
