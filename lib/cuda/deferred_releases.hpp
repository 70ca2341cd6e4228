// The things that are held until queued work is done with them.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "core/base/stream.hpp"
#include "core/compute/fence.hpp"
#include "cuda/driver.hpp"

namespace gpb::cuda {

class Device;

class DeferredReleases : Immovable {
 public:
  explicit DeferredReleases(Device& device) : device_(device) {}

  /// While `stream` is captured, `thing` is held for as long as the graph can run.
  void keep(std::shared_ptr<void> thing, Stream stream);
  /// Lets go of what no longer has to be held.
  void collect();
  /// Whether any device holds anything.
  static bool any_held();

 private:
  struct Kept {
    std::shared_ptr<Fence> fence;
    std::shared_ptr<void> thing;
  };

  void keep_for_graph(std::shared_ptr<void> thing, CUstream stream);

  Device& device_;
  std::mutex mutex_;
  /// With no fence, a thing's graph is gone.
  std::list<Kept> kept_;
};

}  // namespace gpb::cuda
