// No driver survives a fork, and nor do our locks and threads. A child may only start afresh.
#pragma once

#include <pthread.h>

#include <atomic>

namespace gpb::process {

inline constinit std::atomic<bool> is_forked_child = false;

/// From now on, a forked child can do nothing with the library.
inline void note_use() {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
}

inline bool forked() { return is_forked_child.load(std::memory_order_relaxed); }

}  // namespace gpb::process
