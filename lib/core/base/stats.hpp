// The process-wide counters behind gpb_get_stats.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace gpb {

/// While one exists, nothing that its thread does is counted.
class Uncounted {
 public:
  Uncounted() : before_(std::exchange(active_, true)) {}
  ~Uncounted() { active_ = before_; }
  Uncounted(const Uncounted&) = delete;
  Uncounted& operator=(const Uncounted&) = delete;

  static bool active() { return active_; }

 private:
  static inline constinit thread_local bool active_ = false;
  bool before_;
};

class Counter {
 public:
  void add(uint64_t amount) {
    if (!Uncounted::active()) value_.fetch_add(amount, std::memory_order_relaxed);
  }
  void subtract(uint64_t amount) { value_.fetch_sub(amount, std::memory_order_relaxed); }
  uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_{0};
};

namespace stats {
inline constinit Counter graphics;
inline constinit Counter buffers;
inline constinit Counter images;
inline constinit Counter external_memories;
inline constinit Counter semaphores;
inline constinit Counter pinned;
inline constinit Counter allocations;
inline constinit Counter rings;
inline constinit Counter drawable_bytes;
inline constinit Counter exports;
inline constinit Counter handoffs;
inline constinit Counter device_bytes;
inline constinit Counter host_bytes;
}  // namespace stats

/// A member that counts its owner as alive.
template <Counter& counter>
class Live {
 public:
  Live() { counter.add(1); }
  ~Live() { stop(); }
  Live(const Live&) = delete;
  Live& operator=(const Live&) = delete;

  void stop() {
    if (std::exchange(counted_, false)) counter.subtract(1);
  }

 private:
  bool counted_ = !Uncounted::active();
};

}  // namespace gpb
