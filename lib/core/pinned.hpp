// Page-locked host memory: from the pool, or the caller's own.
#pragma once

#include <memory>
#include <optional>

#include "core/pinned_pool.hpp"
#include "core/pins.hpp"
#include "core/plain.hpp"
#include "core/stats.hpp"

namespace gpb {

class PooledPinned final : public Plain {
 public:
  const char* noun() const override { return "pinned memory"; }
  gpb_kind kind() const override { return GPB_KIND_PINNED; }

  /// Null if `only_cached` and the pool has no block ready.
  static std::shared_ptr<PooledPinned> take(Device& device, const Layout& layout,
                                            bool write_combined, bool only_cached);
  /// For our own use within a call. It has at least `bytes`.
  static std::shared_ptr<PooledPinned> scratch(Device& device, uint64_t bytes);

  PooledPinned(Device& device, const Layout& layout, PinnedPool::Lease&& lease);
  ~PooledPinned() override;

 private:
  PinnedPool::Lease lease_;
  Live<stats::pinned> live_;
};

class RegisteredPinned final : public Plain {
 public:
  const char* noun() const override { return "pinned memory"; }
  gpb_kind kind() const override { return GPB_KIND_PINNED; }

  RegisteredPinned(Device& device, const Layout& layout, std::byte* start, bool read_only);
  ~RegisteredPinned() override;

  Borrowed borrowed;

 private:
  std::optional<Pin> pin_;
  Live<stats::pinned> live_;
};

}  // namespace gpb
