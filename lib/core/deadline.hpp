// A timeout that several waits share.
#pragma once

#include <gpubaton/gpubaton.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>

namespace gpb {

class Deadline {
 public:
  explicit Deadline(uint64_t timeout_ns = GPB_FOREVER) : timeout_ns_(timeout_ns) {}

  /// Some drivers add the timeout to the clock in signed arithmetic, so a century is forever.
  bool forever() const { return timeout_ns_ >= (uint64_t{1} << 62); }

  uint64_t remaining_ns() const {
    return forever() ? GPB_FOREVER : timeout_ns_ - std::min(timeout_ns_, elapsed_ns());
  }

  /// Waits for `done` where the driver has no wait with a timeout; false if time ran out.
  template <class Done>
  bool poll(Done done) const {
    constexpr uint64_t kSpinNs = 500'000;
    while (!done()) {
      if (remaining_ns() == 0) return false;
      // The longer it has taken, the less a late answer matters.
      const uint64_t waited = elapsed_ns();
      waited < kSpinNs ? std::this_thread::yield()
                       : std::this_thread::sleep_for(
                             std::chrono::nanoseconds(std::min<uint64_t>(waited / 32, 1'000'000)));
    }
    return true;
  }

  uint64_t elapsed_ns() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  uint64_t timeout_ns_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace gpb
