#include "routes/vulkan_link.hpp"

#include "core/scratch.hpp"
#include "routes/vulkan_buffer.hpp"

namespace gpb::routes {

VulkanLink::VulkanLink(Graphics& graphics, std::shared_ptr<vulkan::Context> context)
    : Link(graphics.pairing().route, graphics.device()),
      graphics_(graphics),
      context_(std::move(context)),
      commands_(context_, new_lane()) {
  if (route() == GPB_ROUTE_SHARED) compute_.emplace(context_, cuda::as_cuda(device()));
}

VulkanLink::~VulkanLink() {
  // Vulkan may still be waiting on compute's lanes, which are destroyed first.
  attempt([&] {
    commands_.finish();
    for (const auto& lane : spare_lanes_) lane->wait(lane->submitted, Deadline());
  });
}

std::shared_ptr<Lane> VulkanLink::new_lane() const {
  return std::make_shared<Lane>(context_,
                                route() == GPB_ROUTE_SHARED ? &cuda::as_cuda(device()) : nullptr);
}

void VulkanLink::acquire(Group group, Stream stream) {
  if (compute_) {
    compute_->acquire(group, stream);
  } else {
    for (const Resource* resource : group) resource->mark.wait();
  }
}

void VulkanLink::release(Group group, Stream stream) {
  if (compute_) {
    compute_->release(group, stream);
  } else {
    device().synchronize(stream);
  }
}

void VulkanLink::begin(Group group) {
  Scratch<Mark, 4> waits;
  collect_marks(waits, group, 0);
  const auto record = [&](const auto& to) { record_barriers(to, group, Towards::kGraphics); };
  set_marks(group, commands_.submit(waits, record), 0);
}

void VulkanLink::end(Group group) {
  const auto record = [&](const auto& to) { record_barriers(to, group, Towards::kCompute); };
  set_marks(group, commands_.submit({}, record), 0);
}

void VulkanLink::record_barriers(const vulkan::Recorder& recorder, Group group,
                                 Towards towards) const {
  Scratch<vk::BufferMemoryBarrier> buffers;
  if (route() == GPB_ROUTE_SHARED) {
    using Access = vk::AccessFlagBits;
    const bool inward = towards == Towards::kGraphics;
    const uint32_t ours = context_->queue_family();
    for (const Resource* resource : group) {
      buffers.push_back(
          {.srcAccessMask = inward ? vk::AccessFlags() : Access::eMemoryWrite,
           .dstAccessMask = inward ? Access::eMemoryRead | Access::eMemoryWrite : vk::AccessFlags(),
           .srcQueueFamilyIndex = inward ? VK_QUEUE_FAMILY_EXTERNAL : ours,
           .dstQueueFamilyIndex = inward ? ours : VK_QUEUE_FAMILY_EXTERNAL,
           .buffer = static_cast<const VulkanBuffer*>(resource)->buffer().handle(),
           .size = VK_WHOLE_SIZE});
    }
  }
  recorder.barrier(buffers);
}

std::shared_ptr<Lane> VulkanLink::take_lane() {
  const std::scoped_lock lock(mutex_);
  if (spare_lanes_.empty()) return new_lane();
  std::shared_ptr<Lane> lane = std::move(spare_lanes_.back());
  spare_lanes_.pop_back();
  return lane;
}

void VulkanLink::give_back(std::shared_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  spare_lanes_.push_back(std::move(lane));
}

}  // namespace gpb::routes
