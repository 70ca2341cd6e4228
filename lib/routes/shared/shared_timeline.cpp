#include "routes/shared/shared_timeline.hpp"

#include <algorithm>

#include "core/base/small_vector.hpp"

namespace gpb::routes {
namespace {

/// Each costs a descriptor. CUDA has no more hardware queues than this to keep streams apart.
constexpr size_t kMostLanes = 32;

}  // namespace

Lane::Lane(std::shared_ptr<vulkan::Context> context, Device* device, const os::Handle* import)
    : vulkan::Semaphore(std::move(context), true) {
  if (import != nullptr) import_fd(*import);
  if (device != nullptr) on_device_ = device->interop().import_semaphore(export_fd(), true);
}

ComputeLanes::~ComputeLanes() {
  for (const Assignment& assignment : assignments_) {
    best_effort("wait for a stream's last signal",
                [&] { assignment.lane->wait(assignment.lane->submitted, Deadline()); });
  }
}

void ComputeLanes::acquire(Group group, Stream stream) {
  Scratch<Mark, 4> marks;
  collect_marks(marks, group, id_of(stream));
  Scratch<DeviceSemaphore::Point, 4> points;
  for (const Mark& mark : marks) {
    points.push_back({&downcast<Lane>(*mark.timeline).device_side(), mark.value});
  }
  device_.interop().wait(points, stream);
}

void ComputeLanes::release(Group group, Stream stream) {
  const uint64_t id = id_of(stream);
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Lane>& lane = lane_for(id, stream);
  lane->device_side().signal(lane->submitted + 1, stream);
  set_marks(group, {lane, ++lane->submitted}, id);
}

void ComputeLanes::signal_what_is_owed() {
  const std::scoped_lock lock(mutex_);
  for (const Assignment& assignment : assignments_) {
    assignment.lane->stand_in(assignment.lane->submitted);
  }
}

const std::shared_ptr<Lane>& ComputeLanes::lane_for(uint64_t stream_id, Stream stream) {
  auto found = std::ranges::find(assignments_, stream_id, &Assignment::stream_id);
  if (found != assignments_.end()) return found->lane;
  // A lane whose signals have all run can change hands, so passing streams do not pile them up.
  found = std::ranges::find_if(assignments_, [](const Assignment& assignment) {
    return assignment.lane->reached() == assignment.lane->submitted;
  });
  if (found == assignments_.end() && assignments_.size() < kMostLanes) {
    assignments_.push_back({stream_id, std::make_shared<Lane>(context_, &device_)});
    return assignments_.back().lane;
  }
  if (found == assignments_.end()) {
    // A busy lane can change hands too, if its new stream runs after its last signal.
    found = assignments_.begin() + static_cast<ptrdiff_t>(next_shared_++ % kMostLanes);
    const DeviceSemaphore::Point last{&found->lane->device_side(), found->lane->submitted};
    device_.interop().wait({&last, 1}, stream);
  }
  found->stream_id = stream_id;
  return found->lane;
}

}  // namespace gpb::routes
