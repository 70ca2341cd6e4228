// After a kernel faults, the signals that CUDA owes never come. Whoever waits for one may be inside
// a graphics driver, even by the caller's own call, so only another thread can end that wait.
#pragma once

#include <chrono>
#include <functional>

#include "cuda/device.hpp"

namespace gpb::cuda {

class Watch : Immovable {
 public:
  static constexpr std::chrono::milliseconds kInterval{250};

  /// Once `device` is lost, a thread calls `rescue` at each interval.
  Watch(Device& device, std::function<void()> rescue);
  ~Watch();

 private:
  struct Thread;

  Device& device_;
  std::function<void()> rescue_;
};

}  // namespace gpb::cuda
