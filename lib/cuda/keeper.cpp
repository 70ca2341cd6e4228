#include "cuda/keeper.hpp"

#include <algorithm>
#include <atomic>

#include "core/scratch.hpp"
#include "cuda/device.hpp"

namespace gpb::cuda {
namespace {

constinit std::atomic<uint64_t> held = 0;

}  // namespace

class Keeper::EventFence final : public Fence {
 public:
  EventFence(Keeper& keeper, Stream stream) : keeper_(keeper) {
    const Scope scope(keeper.device_);
    const std::scoped_lock lock(keeper.events_mutex_);
    stream_id_ = stream.id;
    number_ = ++keeper.fences_made_;
    event_ = keeper.spare_event();
    GPB_CU(EventRecord, event_, stream);
    keeper.spare_events_.pop_back();
  }

  ~EventFence() override {
    const std::scoped_lock lock(keeper_.events_mutex_);
    best_effort("keep an event for reuse", [&] { keeper_.spare_events_.push_back(event_); });
  }

  bool done() override {
    if (!done_) {
      const RelaxedScope scope(keeper_.device_);
      done_ = ready(driver().EventQuery(event_), "cuEventQuery");
    }
    return done_;
  }

  void precede(CUstream stream) override {
    const Scope scope(keeper_.device_);
    GPB_CU(StreamWaitEvent, stream, event_, 0);
  }

 private:
  Keeper& keeper_;
  CUevent event_ = nullptr;
  std::atomic<bool> done_ = false;
};

CUevent Keeper::spare_event() {
  if (spare_events_.empty()) {
    spare_events_.reserve(1);
    CUevent event = nullptr;
    GPB_CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    spare_events_.push_back(event);
  }
  return spare_events_.back();
}

std::shared_ptr<Fence> Keeper::fence(Stream stream) {
  return std::make_shared<EventFence>(*this, stream);
}

void Keeper::order(CUstream earlier, CUstream later) {
  const Scope scope(device_);
  const std::scoped_lock lock(events_mutex_);
  CUevent event = spare_event();
  GPB_CU(EventRecord, event, earlier);
  GPB_CU(StreamWaitEvent, later, event, 0);
}

void Keeper::keep(std::shared_ptr<void> thing, Stream stream) {
  if (stream.capturing) {
    keep_for_graph(std::move(thing), stream);
    return;
  }
  collect();
  Kept kept{fence(stream), std::move(thing)};
  const std::scoped_lock lock(mutex_);
  kept_.push_back(std::move(kept));
  ++held;
}

void Keeper::keep_for_graph(std::shared_ptr<void> thing, CUstream stream) {
  struct ForGraph {
    Keeper* keeper;
    std::list<Kept> one;
  };
  // The driver's thread may call no CUDA function, so it only leaves the thing for `collect`.
  const auto on_graph_gone = [](void* user) {
    const std::unique_ptr<ForGraph> gone(static_cast<ForGraph*>(user));
    const std::scoped_lock lock(gone->keeper->mutex_);
    gone->keeper->kept_.splice(gone->keeper->kept_.end(), gone->one);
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

void Keeper::collect() {
  std::list<Kept> done;  // destroyed after the lock is gone, since that may call back into here
  const std::scoped_lock lock(mutex_);
  Scratch<const Fence*> busy;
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

bool Keeper::any_held() { return held.load(std::memory_order_relaxed) != 0; }

}  // namespace gpb::cuda
