#include "core/compute/pinned.hpp"

#include <algorithm>
#include <bit>

namespace gpb {
namespace {

uint32_t pinned_flag(const Device& device) { return device.is_host() ? 0 : GPB_MEMORY_IS_PINNED; }

}  // namespace

std::shared_ptr<PooledPinned> PooledPinned::take(Device& device, const Layout& layout,
                                                 bool write_combined, bool only_cached) {
  PinnedPool& pool = device.pinned_pool();
  PinnedPool::Lease lease = pool.take_cached(layout.room(), write_combined);
  if (lease.empty()) {
    if (only_cached) return nullptr;
    lease = pool.take_new(layout.room(), write_combined);
  }
  return over(device, layout, std::move(lease));
}

std::shared_ptr<PooledPinned> PooledPinned::over(Device& device, const Layout& layout,
                                                 PinnedPool::Lease lease) {
  try {
    return std::make_shared<PooledPinned>(device, layout, std::move(lease));
  } catch (...) {
    device.pinned_pool().give_back(
        std::move(lease));  // NOLINT(bugprone-use-after-move): nothing took it
    throw;
  }
}

// Two sizes to each doubling. So the blocks that frames of every size leave idle add up to a few
// times the largest.
std::shared_ptr<PooledPinned> PooledPinned::scratch(Device& device, uint64_t bytes) {
  const uint64_t step = std::max<uint64_t>(std::bit_floor(bytes) / 2, 1);
  const uint64_t rounded = std::min((bytes + step - 1) / step * step, kMaxBytes);
  PinnedPool& pool = device.pinned_pool();
  PinnedPool::Lease lease = pool.take_cached(rounded, false);
  if (lease.empty()) {
    if (pool.room_for(rounded) == rounded) bytes = rounded;
    lease = pool.take_cached(bytes, false);
  }
  if (lease.empty()) lease = pool.take_new(bytes, false, bytes <= kLeastScratch);
  return over(device, Layout::of_bytes(bytes), std::move(lease));
}

uint64_t PooledPinned::scratch_size(Device& device) {
  return std::max(std::bit_floor(device.pinned_pool().room_for(2 * kMostScratch) / 2),
                  kLeastScratch);
}

PooledPinned::PooledPinned(Device& device, const Layout& layout, PinnedPool::Lease&& lease)
    : ComputeMemory(device, layout), lease_(std::move(lease)) {
  host_ = lease_.front().host.get();
  compute_ = lease_.front().device;
  flags_ = pinned_flag(device);
}

PooledPinned::~PooledPinned() {
  lease_.front().fences = std::move(fences_);
  device().pinned_pool().give_back(std::move(lease_));
}

RegisteredPinned::RegisteredPinned(Device& device, const Layout& layout, std::byte* start,
                                   bool read_only)
    : ComputeMemory(device, layout) {
  flags_ = pinned_flag(device) | (read_only ? GPB_MEMORY_IS_READ_ONLY : 0);
  if (layout.empty()) {
    host_ = compute_ = nowhere();
    return;
  }
  layout.check_address(start);
  os::require_mapped({start, layout.bytes()});
  pin_.emplace(device, std::span(start, layout.bytes()), read_only);
  host_ = start;
  compute_ = device.pinner().device_address(start);
}

// The caller may free the memory as soon as this returns.
RegisteredPinned::~RegisteredPinned() {
  best_effort("wait for the work on registered memory", [&] { wait(Deadline()); });
}

}  // namespace gpb
