// Keeps pinned blocks for reuse, because pinning costs a millisecond and more.
#pragma once

#include <gpubaton/gpubaton.h>

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/compute/fence.hpp"
#include "core/compute/pinner.hpp"

namespace gpb {

class PinnedPool : Immovable {
 public:
  struct Block {
    Memory host;
    std::byte* device = nullptr;
    uint64_t bytes = 0;
    bool write_combined = false;
    /// Work that may still use it.
    std::vector<std::shared_ptr<Fence>> fences;
  };
  /// One block, in a list so that moving it in and out of the pool allocates nothing.
  using Lease = std::list<Block>;

  explicit PinnedPool(Pinner& pinner) : pinner_(pinner) {}

  /// Empty unless the pool has a block ready.
  Lease take_cached(uint64_t bytes, bool write_combined);
  /// Pins a new block, with `past_limit` even if the limit has no room for it. May block.
  Lease take_new(uint64_t bytes, bool write_combined, bool past_limit = false);
  /// How many of `wanted` bytes the limit has room for.
  uint64_t room_for(uint64_t wanted);
  /// It is not lent again before its fences are done.
  void give_back(Lease lease) noexcept;

  void set_limit(uint64_t bytes);
  /// Frees idle blocks until at most `keep` bytes of them are left.
  void trim(uint64_t keep);
  gpb_pinned_pool_stats stats();

 private:
  static uint64_t default_limit() { return os::total_host_memory() / 2; }
  /// Blocks of one size and kind.
  std::list<Block>& shelf(uint64_t bytes, bool write_combined) {
    return idle_[bytes + (write_combined ? 1 : 0)];
  }
  // These need the lock.
  void shelve_finished();
  void evict(Lease& evicted, uint64_t keep);
  /// Reserves room under the limit, and returns the idle blocks that had to go for it.
  Lease make_room(uint64_t bytes, bool past_limit);

  Pinner& pinner_;
  std::mutex mutex_;
  std::map<uint64_t, std::list<Block>> idle_;
  std::list<Block> in_flight_;
  uint64_t limit_ = default_limit();
  gpb_pinned_pool_stats stats_{};
};

}  // namespace gpb
