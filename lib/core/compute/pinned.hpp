// Page-locked host memory: from the pool, or the caller's own.
#pragma once

#include <memory>
#include <optional>

#include "core/base/stats.hpp"
#include "core/compute/compute_memory.hpp"
#include "core/compute/pinned_pool.hpp"
#include "core/compute/pins.hpp"

namespace gpb {

class PooledPinned final : public ComputeMemory {
 public:
  const char* noun() const override { return "pinned memory"; }
  gpb_kind kind() const override { return GPB_KIND_PINNED; }

  /// Null if `only_cached` and the pool has no block ready.
  static std::shared_ptr<PooledPinned> take(Device& device, const Layout& layout,
                                            bool write_combined, bool only_cached);
  /// For our own use within a call. It has at least `bytes`. Up to kLeastScratch it is given even
  /// if the pool is full.
  static std::shared_ptr<PooledPinned> scratch(Device& device, uint64_t bytes);
  /// The most that `scratch` should be asked for now. The pool has room for two of them, or is
  /// full.
  static uint64_t scratch_size(Device& device);
  static constexpr uint64_t kLeastScratch = uint64_t{256} << 10;
  static constexpr uint64_t kMostScratch = uint64_t{64} << 20;

  PooledPinned(Device& device, const Layout& layout, PinnedPool::Lease&& lease);
  ~PooledPinned() override;

 private:
  static std::shared_ptr<PooledPinned> over(Device& device, const Layout& layout,
                                            PinnedPool::Lease lease);

  PinnedPool::Lease lease_;
  Live<stats::pinned> live_;
};

class RegisteredPinned final : public ComputeMemory {
 public:
  const char* noun() const override { return "pinned memory"; }
  gpb_kind kind() const override { return GPB_KIND_PINNED; }

  RegisteredPinned(Device& device, const Layout& layout, std::byte* start, bool read_only);
  ~RegisteredPinned() override;

  ReleaseCallback release_callback;

 private:
  std::optional<Pin> pin_;
  Live<stats::pinned> live_;
};

}  // namespace gpb
