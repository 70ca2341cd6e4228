#include <gpubaton/vulkan.h>

#include "api/arguments.hpp"
#include "routes/external/semaphore.hpp"
#include "routes/vulkan/buffer.hpp"
#include "routes/vulkan/image.hpp"
#include "routes/vulkan/submission.hpp"

using namespace gpb;
using routes::Submission;
using routes::VulkanGraphics;

gpb_status gpb_vulkan_get_requirements(const gpb_vulkan_device* vulkan,
                                       const gpb_graphics_desc* desc,
                                       gpb_vulkan_requirements* requirements) {
  return api::fill(__func__, requirements, [&] {
    return VulkanGraphics::requirements(api::read(vulkan, "gpb_vulkan_device"),
                                        api::read_request(desc));
  });
}

gpb_status gpb_vulkan_attach(const gpb_vulkan_device* vulkan, const gpb_graphics_desc* desc,
                             gpb_graphics* graphics) {
  return api::create(__func__, graphics, [&] {
    return VulkanGraphics::attach(api::read(vulkan, "gpb_vulkan_device"), api::read_request(desc));
  });
}

gpb_status gpb_vulkan_create_headless(const gpb_graphics_desc* desc, gpb_graphics* graphics) {
  return api::create(__func__, graphics,
                     [&] { return VulkanGraphics::create_headless(api::read_request(desc)); });
}

gpb_status gpb_vulkan_get_device(gpb_graphics graphics, gpb_vulkan_device* vulkan) {
  return api::fill(__func__, vulkan,
                   [&] { return handles::get<VulkanGraphics>(graphics)->context().handles(); });
}

gpb_status gpb_vulkan_lock_queue(gpb_graphics graphics) {
  return api::call(__func__, [&] {
    const auto owner = handles::get<VulkanGraphics>(graphics);
    handles::retain(graphics);  // so that it can be unlocked after being closed
    owner->lock();
  });
}

gpb_status gpb_vulkan_unlock_queue(gpb_graphics graphics) {
  return api::call(__func__, [&] {
    handles::get<VulkanGraphics>(graphics)->unlock();
    handles::close(graphics);
  });
}

gpb_status gpb_vulkan_get_handles(gpb_object object, gpb_vulkan_handles* handles) {
  return api::fill(__func__, handles, [&] {
    const auto found = handles::find(object, "a Vulkan buffer, image or semaphore");
    gpb_vulkan_handles known{};
    if (const auto* buffer = dynamic_cast<const routes::VulkanBuffer*>(found.get())) {
      known.buffer = buffer->buffer().handle();
      known.memory = buffer->buffer().allocation().handle();
    } else if (const auto* image = dynamic_cast<const routes::VulkanImage*>(found.get())) {
      known.image = image->image().handle();
      known.format = static_cast<uint32_t>(image->image().format());
      known.memory = image->image().allocation().handle();
    } else if (const auto* semaphore = dynamic_cast<const routes::Semaphore*>(found.get())) {
      known.semaphore = semaphore->vulkan_handle();
    }
    if (known.memory == nullptr && known.semaphore == nullptr) {
      throw Error(GPB_ERROR_INVALID_HANDLE,
                  text("the handle is ", found->noun(), " that was not made on Vulkan"));
    }
    return known;
  });
}

gpb_status gpb_vulkan_create_semaphore(gpb_graphics graphics, gpb_semaphore_type type,
                                       gpb_semaphore* semaphore) {
  return api::create(__func__, semaphore, [&] {
    const auto handoff = handles::get<VulkanGraphics>(graphics)->handoff();
    return std::make_shared<routes::Semaphore>(handoff->device(), api::is_timeline(type),
                                               handoff->context(),
                                               handoff->route() == GPB_ROUTE_SHARED);
  });
}

gpb_status gpb_vulkan_begin(gpb_graphics graphics, const gpb_object* objects, uint32_t count,
                            VkCommandBuffer commands, gpb_submission* submission) {
  return api::create(__func__, submission, [&] {
    const auto owner = handles::get<VulkanGraphics>(graphics);
    std::unique_lock<Graphics> queue;
    std::optional<Batch> batch(std::in_place, objects, count);
    if (std::ranges::any_of(batch->all(),
                            [](const Resource* one) { return one->peer_lock != nullptr; })) {
      batch.reset();  // these need submits of our own, and the queue's lock comes first
      queue = lock_queue(owner.get());
      batch.emplace(objects, count);
    }
    return std::make_shared<Submission>(*owner, *batch, PeerLockGuard(batch->all()), commands);
  });
}

gpb_status gpb_vulkan_end(gpb_submission submission, VkCommandBuffer commands,
                          gpb_vulkan_sync* sync) {
  return api::fill(__func__, sync,
                   [&] { return handles::get<Submission>(submission)->end(commands); });
}

gpb_status gpb_vulkan_confirm(gpb_submission submission) {
  return api::call(__func__, [&] { handles::get<Submission>(submission)->confirm(); });
}
