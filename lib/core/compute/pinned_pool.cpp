#include "core/compute/pinned_pool.hpp"

#include <algorithm>
#include <bit>

namespace gpb {
namespace {

/// Eight sizes to each doubling, and never more than a huge page apart. So a block wastes at most
/// an eighth, and at most 2 MiB.
uint64_t block_size(uint64_t bytes) {
  const uint64_t step = std::clamp<uint64_t>(std::bit_floor(bytes) / 8, 512, os::kHugePage);
  return (bytes + step - 1) & ~(step - 1);
}

void check_machine_has(uint64_t bytes, uint64_t has, const char* which) {
  if (bytes > has) {
    throw Error(GPB_ERROR_OUT_OF_MEMORY, text("cannot pin ", bytes, " bytes: the machine has ", has,
                                              " bytes of memory", which));
  }
}

}  // namespace

PinnedPool::Lease PinnedPool::take_cached(uint64_t bytes, bool write_combined) {
  bytes = block_size(bytes);
  Lease lease;
  const std::scoped_lock lock(mutex_);
  std::list<Block>& blocks = shelf(bytes, write_combined);
  if (blocks.empty()) shelve_finished();
  if (blocks.empty()) return lease;
  lease.splice(lease.end(), blocks, blocks.begin());
  stats_.idle_bytes -= bytes;
  stats_.used_bytes += bytes;
  ++stats_.hits;
  return lease;
}

PinnedPool::Lease PinnedPool::take_new(uint64_t bytes, bool write_combined, bool past_limit) {
  check_machine_has(bytes, os::total_host_memory(), "");
  bytes = block_size(bytes);
  waiting::begins();
  make_room(bytes, past_limit);
  try {
    // Pinned pages cannot be swapped out, so too many of them would get a process killed.
    if (bytes >= 32 * os::kHugePage && bytes > os::available_host_memory()) {
      trim(0);
      check_machine_has(bytes, os::available_host_memory(), " free");
    }
    Lease lease(1);
    Block& block = lease.front();
    block.host = pinner_.allocate(bytes, write_combined);
    block.device = pinner_.device_address(block.host.get());
    block.bytes = bytes;
    block.write_combined = write_combined;
    return lease;
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    stats_.used_bytes -= bytes;
    throw;
  }
}

uint64_t PinnedPool::room_for(uint64_t wanted) {
  const std::scoped_lock lock(mutex_);
  if (stats_.used_bytes + wanted > limit_) shelve_finished();
  return std::min(wanted, limit_ - std::min(limit_, stats_.used_bytes));
}

PinnedPool::Lease PinnedPool::make_room(uint64_t bytes, bool past_limit) {
  Lease evicted;
  const std::scoped_lock lock(mutex_);
  shelve_finished();
  const uint64_t needed = stats_.used_bytes + bytes;
  if (needed > limit_ && !past_limit) {
    throw Error(GPB_ERROR_OUT_OF_MEMORY,
                text(bytes, " more bytes would pass the pinned pool's limit of ", limit_, ", with ",
                     stats_.used_bytes, " in use"),
                "close some pinned memory, or raise the limit");
  }
  evict(evicted, limit_ - std::min(limit_, needed));
  stats_.used_bytes = needed;
  ++stats_.misses;
  return evicted;
}

void PinnedPool::give_back(Lease lease) noexcept {
  if (lease.empty()) return;
  const Block& block = lease.front();
  const std::scoped_lock lock(mutex_);
  if (!block.fences.empty()) {
    in_flight_.splice(in_flight_.end(), lease);
    return;
  }
  stats_.used_bytes -= block.bytes;
  if (stats_.used_bytes + stats_.idle_bytes + block.bytes > limit_) return;
  stats_.idle_bytes += block.bytes;
  std::list<Block>& blocks = shelf(block.bytes, block.write_combined);  // `take_cached` made it
  blocks.splice(blocks.begin(), lease);
}

void PinnedPool::shelve_finished() {
  for (auto next = in_flight_.begin(); next != in_flight_.end();) {
    const auto block = next++;
    if (!std::ranges::all_of(block->fences, &Fence::done)) continue;
    block->fences.clear();
    stats_.used_bytes -= block->bytes;
    stats_.idle_bytes += block->bytes;
    std::list<Block>& blocks = shelf(block->bytes, block->write_combined);
    blocks.splice(blocks.begin(), in_flight_, block);
  }
}

void PinnedPool::evict(Lease& evicted, uint64_t keep) {
  for (auto largest = idle_.rbegin(); largest != idle_.rend(); ++largest) {
    auto& blocks = largest->second;
    while (stats_.idle_bytes > keep && !blocks.empty()) {
      stats_.idle_bytes -= blocks.back().bytes;
      evicted.splice(evicted.end(), blocks, std::prev(blocks.end()));
    }
  }
}

void PinnedPool::set_limit(uint64_t bytes) {
  Lease evicted;  // freed after the lock is gone
  const std::scoped_lock lock(mutex_);
  limit_ = bytes != 0 ? bytes : default_limit();
  shelve_finished();
  evict(evicted, limit_ - std::min(limit_, stats_.used_bytes));
}

void PinnedPool::trim(uint64_t keep) {
  Lease evicted;
  const std::scoped_lock lock(mutex_);
  shelve_finished();
  evict(evicted, keep);
}

gpb_pinned_pool_stats PinnedPool::stats() {
  const std::scoped_lock lock(mutex_);
  shelve_finished();
  stats_.limit = limit_;
  return stats_;
}

}  // namespace gpb
