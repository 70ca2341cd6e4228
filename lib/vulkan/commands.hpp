// The few submits of our own.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "vulkan/semaphore.hpp"

namespace gpb::vulkan {

/// Marks on our semaphores, as the parallel arrays that a submit takes.
struct Waits {
  explicit Waits(std::span<const Mark> marks);

  std::vector<VkSemaphore> semaphores;
  std::vector<uint64_t> values;
  std::vector<VkPipelineStageFlags> stages;
};

/// A command buffer that someone else owns, such as the caller.
class Recorder {
 public:
  Recorder(const Context& context, vk::CommandBuffer commands)
      : commands_(commands), dispatcher_(*context.device().getDispatcher()) {}

  /// Orders all earlier commands before all later ones, and before the host's reads.
  void barrier() const;
  void barrier(std::span<const vk::BufferMemoryBarrier> buffers) const;
  void copy(vk::Buffer destination, vk::Buffer source, uint64_t bytes) const;

 private:
  vk::CommandBuffer commands_;
  const std::remove_pointer_t<decltype(std::declval<vk::raii::Device>().getDispatcher())>&
      dispatcher_;
};

class Commands : Immovable {
 public:
  /// Every submit signals `timeline`, which nothing else may signal.
  Commands(std::shared_ptr<Context> context, std::shared_ptr<Semaphore> timeline);
  ~Commands();

  Mark submit(std::span<const Mark> waits, const std::function<void(const Recorder&)>& record);
  /// Blocks until every submit has run.
  void finish();
  /// Takes back the command buffers of the submits that have run.
  void retire();

 private:
  /// The timeline would do without the fence, but validation layers do not follow one that has been
  /// exported, and would take everything to be in use for ever.
  struct Slot {
    vk::raii::CommandBuffer commands;
    vk::raii::Fence fence;
    uint64_t value;
  };

  /// Needs `mutex_`.
  void retire_through(uint64_t value);

  std::shared_ptr<Context> context_;
  std::shared_ptr<Semaphore> timeline_;
  std::mutex mutex_;
  uint64_t submitted_ = 0;
  vk::raii::CommandPool pool_;
  std::list<Slot> in_flight_;
  std::list<Slot> idle_;
};

}  // namespace gpb::vulkan
