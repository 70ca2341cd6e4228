// Events, and the things that are held until queued work is done with them.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/fence.hpp"
#include "core/stream.hpp"
#include "cuda/driver.hpp"

namespace gpb::cuda {

class Device;

class Keeper : Immovable {
 public:
  explicit Keeper(Device& device) : device_(device) {}

  std::shared_ptr<Fence> fence(Stream stream);
  void order(CUstream earlier, CUstream later);

  /// While `stream` is captured, `thing` is held for as long as the graph can run.
  void keep(std::shared_ptr<void> thing, Stream stream);
  /// Lets go of what no longer has to be held.
  void collect();
  /// Whether any device holds anything.
  static bool any_held();

 private:
  class EventFence;
  struct Kept {
    std::shared_ptr<Fence> fence;
    std::shared_ptr<void> thing;
  };

  void keep_for_graph(std::shared_ptr<void> thing, CUstream stream);
  /// An event that stays in `spare_events_` unless the caller pops it. Needs `events_mutex_`.
  CUevent spare_event();

  Device& device_;
  std::mutex events_mutex_;
  std::vector<CUevent> spare_events_;
  uint64_t fences_made_ = 0;
  std::mutex mutex_;
  /// With no fence, a thing's graph is gone.
  std::list<Kept> kept_;
};

}  // namespace gpb::cuda
