#include "routes/gl/pixel_arena.hpp"

#include <algorithm>

#include "routes/gl/buffer.hpp"

namespace gpb::routes {

std::byte* PixelArena::landing(Device& device, uint64_t bytes) {
  if (bytes > landing_room_) {
    landing_ = device.allocate(bytes);
    landing_room_ = bytes;
  }
  return landing_.get();
}

PixelArena::Place PixelArena::reserve(uint64_t bytes) {
  constexpr uint64_t kMostStep = kMostKept / 16;
  bytes = aligned(bytes);
  if (bytes > room_ - next_) {
    waiting::begins();
    const uint64_t room =
        std::max(bytes, std::min(std::max(std::min(used_, kMostStep), wanted_), kMostKept));
    const std::shared_ptr<Buffer> buffer = create_(Layout::of_bytes(room));
    buffer->hide_from_stats();
    buffer->desc.layout = Layout::of_bytes(room).c();
    buffer->access = Buffer::Access::kRead;  // on the routes that copy, only batches use it
    buffers_.reserve(buffers_.size() + 1);
    owners_.push_back(buffer);
    buffers_.push_back(buffer.get());
    allocated_ += room;
    room_ = room;
    next_ = 0;
  }
  auto& last = downcast<GlBuffer>(*owners_.back());
  last.reshape(Layout::of_bytes(next_ + bytes));  // and those copy no more than this
  used_ += bytes;
  return {&last, {last.name(), std::exchange(next_, next_ + bytes)}};
}

void PixelArena::rewind() {
  // By the clock, since a frame may have any number of small reads between two large ones.
  constexpr std::chrono::seconds kPatience(5);
  const auto now = std::chrono::steady_clock::now();
  const uint64_t used = std::exchange(used_, 0);
  next_ = 0;
  if (owners_.size() > 1 || used >= room_ / 4) last_needed_ = now;
  if (owners_.size() > 1 || now - last_needed_ > kPatience) {
    wanted_ = used;
    free_buffers();
  }
}

void PixelArena::free_buffers() {
  waiting::begins();
  buffers_.clear();
  owners_.clear();
  landing_.reset();
  room_ = landing_room_ = allocated_ = 0;
}

std::unique_ptr<PixelArena> PixelArenas::take() {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(idle_, gl::Context::current_id(), &Idle::context);
  if (found == idle_.end()) return std::make_unique<PixelArena>(create_);
  std::unique_ptr<PixelArena> arena = std::move(found->arena);
  idle_.erase(found);
  lock.unlock();
  arena->rewind();  // only now, because freeing a buffer waits for the work on it
  return arena;
}

void PixelArenas::give_back(std::unique_ptr<PixelArena> arena) {
  constexpr size_t kMostIdle = 4;
  std::list<Idle> dropped;  // which are freed after the lock has gone
  const std::scoped_lock lock(mutex_);
  idle_.push_front({gl::Context::current_id(), std::move(arena)});
  auto last = idle_.begin();
  for (uint64_t kept = 0, count = 0; last != idle_.end(); ++last) {
    kept += last->arena->allocated();
    if (++count > kMostIdle || kept > PixelArena::kMostKept) break;
  }
  dropped.splice(dropped.end(), idle_, last, idle_.end());
}

}  // namespace gpb::routes
