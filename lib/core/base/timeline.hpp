// Points in the work of a stream, queue or GL context.
#pragma once

#include <cstdint>
#include <memory>

#include "core/base/deadline.hpp"
#include "core/base/object.hpp"

namespace gpb {

/// A counter with one signaller.
class Timeline : Immovable {
 public:
  virtual ~Timeline() = default;
  virtual uint64_t reached() = 0;
  /// Blocks; false if time ran out.
  virtual bool wait(uint64_t value, const Deadline& deadline) = 0;

  /// Blocks, and throws GPB_ERROR_TIMEOUT if time runs out.
  void require(uint64_t value, const Deadline& deadline);
};

/// A signal that has been submitted. Without a timeline there is nothing to wait for.
struct SyncPoint {
  std::shared_ptr<Timeline> timeline;
  uint64_t value = 0;

  void wait(const Deadline& deadline = Deadline()) const {
    if (timeline) timeline->require(value, deadline);
  }
  /// For a call that holds locks, and has changed nothing yet.
  void wait_or_repeat() const {
    if (timeline && !timeline->wait(value, Deadline(Deadline::kStepNs)))
      throw Busy::without_limit();
  }
};

/// Adds `sync_point` to a list that has the largest value of each timeline.
template <class SyncPoints>
void merge(SyncPoints& sync_points, const SyncPoint& sync_point) {
  if (!sync_point.timeline) return;
  for (SyncPoint& known : sync_points) {
    if (known.timeline == sync_point.timeline) {
      known.value = std::max(known.value, sync_point.value);
      return;
    }
  }
  sync_points.push_back(sync_point);
}

}  // namespace gpb
