// Tells the caller's gpb_wait_hook when a call blocks.
#pragma once

#include <atomic>
#include <mutex>

#include "core/base/error.hpp"

namespace gpb::waiting {

inline constinit std::atomic<gpb_wait_hook> hook = nullptr;

/// Before anything that can block.
inline void begins() {
  if (const gpb_wait_hook call = hook) call(GPB_WAIT_BEGINS);
}

/// With no lock held that another call would wait for.
inline void goes_on() {
  if (const gpb_wait_hook call = hook; call != nullptr && call(GPB_WAIT_GOES_ON) != 0) {
    throw Error(GPB_ERROR_INTERRUPTED, "the wait was interrupted");
  }
}

/// A mutex whose holder may block.
class Mutex {
 public:
  void lock() {
    if (mutex_.try_lock()) return;
    begins();
    mutex_.lock();
  }
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace gpb::waiting
