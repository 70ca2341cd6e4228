#include "cuda/deferred_releases.hpp"

#include <algorithm>
#include <atomic>

#include "core/base/small_vector.hpp"
#include "cuda/device.hpp"

namespace gpb::cuda {
namespace {

constinit std::atomic<uint64_t> held = 0;

}  // namespace

void DeferredReleases::keep(std::shared_ptr<void> thing, Stream stream) {
  if (stream.capturing) {
    keep_for_graph(std::move(thing), stream);
    return;
  }
  collect();
  Kept kept{device_.fence(stream), std::move(thing)};
  const std::scoped_lock lock(mutex_);
  kept_.push_back(std::move(kept));
  ++held;
}

void DeferredReleases::keep_for_graph(std::shared_ptr<void> thing, CUstream stream) {
  struct ForGraph {
    DeferredReleases* releases;
    std::list<Kept> one;
  };
  // The driver's thread may call no CUDA function, so it only leaves the thing for `collect`.
  const auto on_graph_gone = [](void* user) {
    const std::unique_ptr<ForGraph> gone(static_cast<ForGraph*>(user));
    const std::scoped_lock lock(gone->releases->mutex_);
    gone->releases->kept_.splice(gone->releases->kept_.end(), gone->one);
    ++held;
  };
  const Scope scope(device_);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  GPB_CU(StreamGetCaptureInfo, stream, &status, nullptr, &graph, nullptr, nullptr);
  auto held_by_graph = std::make_unique<ForGraph>(ForGraph{this, {{nullptr, std::move(thing)}}});
  CUuserObject object = nullptr;
  GPB_CU(UserObjectCreate, &object, held_by_graph.get(), on_graph_gone, 1,
         CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  [[maybe_unused]] const ForGraph* the_objects_now = held_by_graph.release();
  GPB_CU(GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

void DeferredReleases::collect() {
  std::list<Kept> done;  // destroyed after the lock is gone, since that may call back into here
  const std::scoped_lock lock(mutex_);
  SmallVector<const Fence*> busy;
  for (auto next = kept_.begin(); next != kept_.end();) {
    const auto kept = next++;
    if (Fence* fence = kept->fence.get()) {
      if (std::ranges::any_of(busy, [&](const Fence* first) { return fence->follows(*first); }))
        continue;
      bool pending = false;  // a lost device uses nothing any more
      best_effort("ask whether queued work has run", [&] { pending = !fence->done(); });
      if (pending) {
        busy.push_back(fence);
        continue;
      }
    }
    done.splice(done.end(), kept_, kept);
    --held;
  }
}

bool DeferredReleases::any_held() { return held.load(std::memory_order_relaxed) != 0; }

}  // namespace gpb::cuda
