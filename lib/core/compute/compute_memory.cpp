#include "core/compute/compute_memory.hpp"

#include <algorithm>

#include "core/compute/memory_index.hpp"

namespace gpb {

ComputeMemory::~ComputeMemory() {
  for (std::byte* start : indexed_) {
    if (start != nullptr) memory_index::remove({start, layout_.bytes()}, this);
  }
}

void ComputeMemory::expose() {
  if (exposed_ || device_.is_host() || layout_.empty()) return;
  const std::scoped_lock lock(mutex_);
  indexed_ = {compute_, host_ != compute_ ? host_ : nullptr};
  for (std::byte* start : indexed_) {
    if (start != nullptr) memory_index::add({start, layout_.bytes()}, shared_from_this());
  }
  exposed_ = true;
}

MemoryView ComputeMemory::view() {
  expose();
  const std::shared_ptr<ComputeMemory> self = shared_from_this();
  return {layout_, Memory(self, compute_), host_ != nullptr ? Memory(self, host_) : nullptr, flags_,
          this};
}

std::vector<std::shared_ptr<Fence>> ComputeMemory::pending() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(fences_, [](const auto& fence) { return fence->done(); });
  return fences_;
}

void ComputeMemory::admit(Stream stream) {
  for (const std::shared_ptr<Fence>& fence : pending()) {
    // A graph cannot wait for work outside it.
    stream.capturing ? fence->wait(Deadline::interruptible()) : fence->precede(stream);
  }
}

void ComputeMemory::wait(const Deadline& deadline) {
  for (const std::shared_ptr<Fence>& fence : pending()) fence->wait(deadline);
}

void ComputeMemory::used_until(std::shared_ptr<Fence> fence) {
  if (!fence) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(fences_,
                [&](const auto& earlier) { return fence->follows(*earlier) || earlier->done(); });
  fences_.push_back(std::move(fence));
}

void ComputeMemory::record(Stream stream, bool until_close) {
  if (stream.capturing) {
    device_.keep_until_done(shared_from_this(), stream);
    return;
  }
  used_until(device_.fence(stream));
  const std::scoped_lock lock(mutex_);
  if (until_close) {
    recorded_.insert(stream);
    any_recorded_ = true;
  }
}

void ComputeMemory::on_close() noexcept {
  if (!any_recorded_) return;
  std::unique_lock lock(mutex_);
  const std::set<gpb_stream> streams = std::exchange(recorded_, {});
  lock.unlock();
  for (gpb_stream stream : streams)
    best_effort("order closed memory after a recorded stream",
                [&] { record(device_.inspect(stream), false); });
}

}  // namespace gpb
