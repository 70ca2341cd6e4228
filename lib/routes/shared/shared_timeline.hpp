// The timelines of the shared route. Values of a timeline must be signalled in order, and streams
// run in no order, so each stream that signals has a timeline of its own.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/turns/resource.hpp"
#include "vulkan/semaphore.hpp"

namespace gpb::routes {

/// A Vulkan timeline that CUDA has imported too, if `device` is not null.
class SharedTimeline final : public vulkan::Semaphore {
 public:
  /// With `import` it is the timeline of another process.
  SharedTimeline(std::shared_ptr<vulkan::Context> context, Device* device,
                 const os::Handle* import = nullptr);

  const DeviceSemaphore& device_side() const { return *on_device_; }

  /// The largest value whose signal has been submitted. Its signaller guards it.
  uint64_t submitted = 0;

 private:
  std::shared_ptr<DeviceSemaphore> on_device_;
};

/// Compute's half of a handoff on the shared route.
class StreamTimelines : Immovable {
 public:
  StreamTimelines(std::shared_ptr<vulkan::Context> context, Device& device)
      : context_(std::move(context)), device_(device) {}
  ~StreamTimelines();

  void acquire(Group group, Stream stream);
  void release(Group group, Stream stream);

 private:
  struct Assignment {
    uint64_t stream_id;
    std::shared_ptr<SharedTimeline> timeline;
  };

  /// Odd, which sets it apart from the address that identifies a GL context.
  static uint64_t id_of(Stream stream) { return stream.id << 1U | 1U; }
  const std::shared_ptr<SharedTimeline>& timeline_for(uint64_t stream_id, Stream stream);
  void signal_what_is_owed();

  std::shared_ptr<vulkan::Context> context_;
  Device& device_;
  std::mutex mutex_;
  std::vector<Assignment> assignments_;
  size_t next_reused_ = 0;
  std::shared_ptr<void> watch_ = device_.interop().when_lost([this] { signal_what_is_owed(); });
};

}  // namespace gpb::routes
