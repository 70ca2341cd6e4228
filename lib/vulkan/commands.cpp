#include "vulkan/commands.hpp"

#include "core/error.hpp"

namespace gpb::vulkan {

Waits::Waits(std::span<const Mark> marks) {
  for (const Mark& mark : marks) {
    semaphores.push_back(static_cast<const Semaphore&>(*mark.timeline).handle());
    values.push_back(mark.value);
    stages.push_back(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  }
}

void Recorder::barrier(std::span<const vk::BufferMemoryBarrier> buffers) const {
  using Access = vk::AccessFlagBits;
  using Stage = vk::PipelineStageFlagBits;
  const vk::MemoryBarrier memory{
      .srcAccessMask = Access::eMemoryWrite,
      .dstAccessMask = Access::eMemoryRead | Access::eMemoryWrite | Access::eHostRead};
  commands_.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands | Stage::eHost, {}, 1, &memory,
                            0, nullptr, 0, nullptr, dispatcher_);
  if (buffers.empty()) return;
  commands_.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands, {}, 0, nullptr,
                            buffers.size(), buffers.data(), 0, nullptr, dispatcher_);
}

void Recorder::copy(vk::Buffer destination, vk::Buffer source, uint64_t bytes) const {
  const vk::BufferCopy region{.size = bytes};
  commands_.copyBuffer(source, destination, 1, &region, dispatcher_);
}

Commands::Commands(std::shared_ptr<Context> context, std::shared_ptr<Semaphore> timeline)
    : context_(std::move(context)),
      timeline_(std::move(timeline)),
      pool_(context_->device(), {.flags = vk::CommandPoolCreateFlagBits::eResetCommandBuffer,
                                 .queueFamilyIndex = context_->queue_family()}) {}

Commands::~Commands() {
  attempt([&] { finish(); });
}

vk::raii::CommandBuffer Commands::take_buffer() {
  if (!in_flight_.empty() && timeline_->reached() >= in_flight_.front().value) {
    // This returns at once. It is how the validation layer learns that the buffer is free.
    timeline_->wait(in_flight_.front().value, Deadline());
    vk::raii::CommandBuffer commands = std::move(in_flight_.front().commands);
    in_flight_.pop_front();
    return commands;
  }
  return std::move(
      context_->device().allocateCommandBuffers({.commandPool = *pool_, .commandBufferCount = 1})[0]);
}

Mark Commands::submit(std::span<const Mark> waits,
                      const std::function<void(const Recorder&)>& record) {
  // The queue's lock guards the pool too, and keeps the values in the order of their submits.
  const std::scoped_lock lock(*context_);
  vk::raii::CommandBuffer commands = take_buffer();
  commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  record(Recorder(*context_, *commands));
  commands.end();

  const Waits wait(waits);
  const auto wait_count = static_cast<uint32_t>(waits.size());
  const uint64_t value = submitted_ + 1;
  const vk::Semaphore signal = timeline_->handle();
  const vk::TimelineSemaphoreSubmitInfo values{.waitSemaphoreValueCount = wait_count,
                                               .pWaitSemaphoreValues = wait.values.data(),
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &value};
  context_->submit(
      {.pNext = &values,
       .waitSemaphoreCount = wait_count,
       .pWaitSemaphores = reinterpret_cast<const vk::Semaphore*>(wait.semaphores.data()),
       .pWaitDstStageMask = reinterpret_cast<const vk::PipelineStageFlags*>(wait.stages.data()),
       .commandBufferCount = 1,
       .pCommandBuffers = &*commands,
       .signalSemaphoreCount = 1,
       .pSignalSemaphores = &signal});
  submitted_ = value;
  in_flight_.push_back({std::move(commands), value});
  return {timeline_, value};
}

}  // namespace gpb::vulkan
