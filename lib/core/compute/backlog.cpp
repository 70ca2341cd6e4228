#include "core/compute/backlog.hpp"

namespace gpb {

void Backlog::add(gpb_stream stream, std::shared_ptr<Fence> fence, uint64_t bytes) {
  if (!fence) return;
  const std::scoped_lock lock(mutex_);
  entries_.push_back({stream, std::move(fence), bytes});
  bytes_ += bytes;
}

void Backlog::wait_for_room(gpb_stream stream, uint64_t bytes, uint64_t limit,
                            const Deadline& deadline) {
  while (const auto fence = obstacle(stream, limit - std::min(limit, bytes))) fence->wait(deadline);
}

std::shared_ptr<Fence> Backlog::obstacle(gpb_stream stream, uint64_t keep) {
  const std::scoped_lock lock(mutex_);
  // Work mostly ends in the order that it came in. The rest is looked at when it starts to matter.
  for (auto next = entries_.begin(); next != entries_.end();) {
    if (next->fence->done()) {
      bytes_ -= next->bytes;
      next = entries_.erase(next);
    } else if (bytes_ > keep) {
      ++next;
    } else {
      return nullptr;
    }
  }
  uint64_t held = 0;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->stream == stream) held += entry->bytes;
    if (held > keep) return entry->fence;
  }
  return nullptr;
}

}  // namespace gpb
