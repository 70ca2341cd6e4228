#include "routes/buffer_copy.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "gl/buffer.hpp"

namespace gpb::routes {
namespace {

struct Copies {
  std::mutex mutex;
  std::map<std::tuple<const gl::Context*, GLuint, Device*>, std::weak_ptr<BufferCopy>> by_buffer;
  size_t tidy_at = 0;
};

Memory zeros_on_host(Device& device, uint64_t bytes) {
  if (device.is_host()) return allocate_host_memory(bytes);
  Memory pinned = device.pinner().allocate(bytes, false);
  std::memset(pinned.get(), 0, bytes);
  return pinned;
}

}  // namespace

std::shared_ptr<BufferCopy> BufferCopy::of(const gl::Context& context, GLuint name,
                                           Device& device) {
  const uint64_t bytes = std::max<uint64_t>(gl::buffer_size(name), 1);
  auto& copies = immortal<Copies>();
  waiting::begins();
  const std::scoped_lock lock(copies.mutex);
  if (copies.by_buffer.size() >= copies.tidy_at) {
    std::erase_if(copies.by_buffer, [](const auto& entry) { return entry.second.expired(); });
    copies.tidy_at = 2 * copies.by_buffer.size();
  }
  std::weak_ptr<BufferCopy>& known = copies.by_buffer[{&context, name, &device}];
  std::shared_ptr<BufferCopy> copy = known.lock();
  if (!copy || copy->size != bytes) known = copy = std::make_shared<BufferCopy>(device, bytes);
  return copy;
}

BufferCopy::BufferCopy(Device& device, uint64_t bytes)
    : size(bytes),
      on_host(zeros_on_host(device, bytes)),
      on_device(device.is_host() ? nullptr : device.allocate(bytes)) {}

void BufferCopy::note(const void* wrapper, Range range, Age age) {
  const std::scoped_lock lock(mutex_);
  if (age == Age::kSame) {
    newer_.erase(wrapper);
  } else {
    newer_[wrapper] = {range, age};
  }
}

void BufferCopy::for_parts_older_than(Age age, Range range,
                                      const std::function<void(Range)>& refresh) {
  const uint64_t end = range.offset + range.bytes;
  std::vector<Range> gaps{{end, 0}};
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [wrapper, noted] : newer_) {
      if (noted.second >= age && noted.first.offset < end) gaps.push_back(noted.first);
    }
  }
  std::ranges::sort(gaps, {}, &Range::offset);
  uint64_t at = range.offset;
  for (const Range& gap : gaps) {
    if (gap.offset > at) refresh({at, gap.offset - at});
    at = std::max(at, gap.offset + gap.bytes);
  }
}

}  // namespace gpb::routes
