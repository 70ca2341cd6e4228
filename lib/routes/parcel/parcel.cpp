#include "routes/parcel/parcel.hpp"

#include "core/base/handles.hpp"
#include "core/ipc/parcel_header.hpp"
#include "core/turns/ring.hpp"
#include "core/turns/turns.hpp"
#include "cuda/device.hpp"
#include "routes/parcel/peer_locks.hpp"
#include "routes/vulkan/graphics.hpp"

namespace gpb::routes {
namespace {

// ---- Sending ----

Description describe_slot(Resource& slot) {
  const Link& link = slot.link();
  if (!slot.allocated_here()) {
    throw Error(GPB_ERROR_UNSUPPORTED, "only what gpubaton allocated in this process can be sent");
  }
  Description description;
  bool on_gpu = link.route() == GPB_ROUTE_SHARED;
  if (const Buffer* buffer = slot.as_buffer()) {
    description.layout = buffer->extent_while_locked().layout.c();
    description.vulkan_buffer_usage = buffer->desc.vulkan_usage;
    on_gpu = on_gpu && (buffer->desc.flags & GPB_BUFFER_HOST_VISIBLE) == 0;
  } else if (on_gpu) {
    description.flags |= Description::kImages;
    description.set_image_shape(downcast<Image>(slot).shape());
  } else {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("an image on the ", gpb_route_name(link.route()), " route cannot be sent"),
                "send a buffer, and write it to an image there");
  }
  if (link.device().is_host()) description.flags |= Description::kFromHostDevice;
  if (!on_gpu) return description;

  gpb_external_memory_desc memory{};
  slot.export_memory(memory);
  const os::Handle unused = os::Handle::adopt(memory.handle);
  description.flags |= Description::kOnGpu;
  if ((memory.flags & GPB_EXTERNAL_MEMORY_DEDICATED) != 0)
    description.flags |= Description::kDedicated;
  description.allocation_size = memory.size;
  description.vulkan_memory_type = memory.vulkan_memory_type;
  description.device_uuid = Uuid::from(memory.device_uuid);
  description.driver_uuid = Uuid::from(memory.driver_uuid);
  return description;
}

bool alike(Description one, Description other) {
  for (Description* both : {&one, &other}) both->image.front() |= GPB_IMAGE_CHANNEL_AXIS;
  return one.bytes() == other.bytes();
}

std::shared_ptr<Baton> create_baton(const std::shared_ptr<Meeting>& meeting, uint32_t index,
                                    const Description& description, Graphics& graphics,
                                    const os::Handle* timeline) {
  if (!description.has(Description::kOnGpu)) {
    auto baton = std::make_shared<HostBaton>(meeting, index, Layout(description.layout).bytes(),
                                             !description.has(Description::kRing));
    if (meeting->side() == Side::kSender) baton->owe_contents();
    return baton;
  }
  Sharing& link = *Sharing::of(graphics);
  auto lane = std::make_shared<Lane>(link.vulkan(), &graphics.device(), timeline);
  return std::make_shared<GpuBaton>(meeting, index, link, std::move(lane));
}

/// `ring` is null for one object, which may have its baton already.
void give_batons(std::span<const gpb_object> slots, const Ring* ring) {
  Graphics* graphics = handles::get<Resource>(slots.front())->link().graphics();
  const auto queue = lock_queue(graphics);
  const Batch batch(slots.data(), slots.size());
  if (const auto& baton = batch.all().front()->baton; baton && ring == nullptr) {
    if (!Description::parse(baton->meeting()->board().description).has(Description::kRing)) return;
  }
  Description description = describe_slot(*batch.all().front());
  for (Resource* slot : batch.all()) {
    if (slot->baton) {
      throw Error(GPB_ERROR_UNSUPPORTED,
                  "the object is in a ring or a parcel that was sent already");
    }
    if (!alike(describe_slot(*slot), description)) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "to be sent, a ring's slots must be alike");
    }
  }
  if (ring != nullptr) {
    description.flags |= Description::kRing;
    description.slots = slots.size();
    description.mode = ring->info().mode;
  }
  const auto meeting = std::make_shared<Meeting>(description.bytes(), description.payload_bytes());
  std::vector<std::shared_ptr<Baton>> batons;
  batons.reserve(slots.size());
  for (uint32_t index = 0; index < slots.size(); ++index) {
    batons.push_back(create_baton(meeting, index, description, *graphics, nullptr));
  }
  turns::give_batons(batch, batons);
}

// ---- Receiving ----

std::shared_ptr<Graphics> headless_for(const Description& description) {
  Request request{.quiet = true};
  if (description.has(Description::kOnGpu)) {
    request.device = cuda::Device::find(description.device_uuid);
    if (request.device == nullptr) {
      throw Error(GPB_ERROR_DEVICE_MISMATCH,
                  text("the parcel is on GPU ", description.device_uuid.hex(),
                       ", which CUDA does not see in this process"),
                  "check CUDA_VISIBLE_DEVICES");
    }
  } else if (description.has(Description::kFromHostDevice)) {
    request.route = GPB_ROUTE_HOST;
  }
  return VulkanGraphics::create_headless(request);
}

std::shared_ptr<Sharing> require_same_gpu(const Description& description, Graphics& graphics) {
  const std::shared_ptr<Sharing> link = Sharing::of(graphics);
  if (graphics.uuid() != description.device_uuid) {
    throw Error(GPB_ERROR_DEVICE_MISMATCH,
                text("the parcel is on GPU ", description.device_uuid.hex(),
                     ", but graphics is on ", graphics.name(), " (", graphics.uuid().hex(), ")"),
                "draw on the sender's GPU, or have the sender use the staged route");
  }
  if (!link) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("the parcel is GPU memory, which graphics on the ",
                     gpb_route_name(graphics.pairing().route), " route cannot import"),
                "use the shared route here, or the staged route in the sender");
  }
  if (link->vulkan()->gpu().driver_uuid != description.driver_uuid) {
    throw Error(GPB_ERROR_DEVICE_MISMATCH,
                "the parcel is from another version of the GPU's driver");
  }
  return link;
}

std::shared_ptr<Resource> import_slot(const Description& description, Graphics& graphics,
                                      const std::shared_ptr<Sharing>& link, const os::Handle& fd) {
  const vulkan::Exported memory{fd, description.allocation_size, description.vulkan_memory_type,
                                description.has(Description::kDedicated)};
  if (description.has(Description::kImages)) {
    return link->import_image(link, memory, description.image_shape());
  }
  // CUDA goes first, because it says best what is wrong with a descriptor.
  Memory compute =
      graphics.device().interop().import_memory(fd, memory.size, memory.dedicated)->map();
  const Layout layout(description.layout);
  return link->lay_over(
      link, link->import_storage(memory, layout.room(), description.vulkan_buffer_usage), 0, layout,
      std::move(compute));
}

}  // namespace

gpb_parcel create_parcel(gpb_object object) {
  const auto ring =
      std::dynamic_pointer_cast<Ring>(handles::find(object, "a buffer, an image or a ring"));
  const std::span<const gpb_object> slots = ring ? ring->slots() : std::span(&object, 1);
  ring ? ring->share([&] { give_batons(slots, ring.get()); }) : give_batons(slots, nullptr);

  const std::shared_ptr<Meeting> meeting = handles::get<Resource>(slots.front())->baton->meeting();
  if (meeting->side() != Side::kSender) {
    throw Error(GPB_ERROR_UNSUPPORTED, "what was received cannot be sent on");
  }
  std::vector<os::Handle> descriptors;
  descriptors.reserve(GPB_MAX_PARCEL_HANDLES);
  descriptors.push_back(meeting->export_fd());
  for (gpb_object handle : slots) {
    const auto slot = handles::get<Resource>(handle);
    const auto* baton = dynamic_cast<const GpuBaton*>(slot->baton.get());
    if (baton == nullptr) break;
    gpb_external_memory_desc memory{};
    slot->export_memory(memory);
    descriptors.push_back(os::Handle::adopt(memory.handle));
    descriptors.push_back(baton->export_fd());
  }
  gpb_parcel parcel{};
  std::ranges::copy(meeting->board().description, parcel.description);
  for (os::Handle& fd : descriptors)
    parcel.handles[parcel.handle_count++] = std::move(fd).into_os_handle();
  return parcel;
}

std::shared_ptr<Object> open_parcel(std::shared_ptr<Graphics> graphics, const gpb_parcel& parcel) {
  const DescriptionBytes bytes = std::to_array(parcel.description);
  const Description description = Description::parse(bytes);
  if (parcel.handle_count != description.descriptor_count()) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("the parcel has ", parcel.handle_count, " descriptors, but describes ",
                     description.descriptor_count()));
  }
  std::vector<os::Handle> descriptors;
  for (const gpb_os_handle& handle : std::span(parcel.handles).first(parcel.handle_count)) {
    descriptors.push_back(os::Handle::duplicate(handle));
  }
  if (!graphics) graphics = headless_for(description);
  graphics->require_context();
  const bool on_gpu = description.has(Description::kOnGpu);
  const std::shared_ptr<Sharing> link = on_gpu ? require_same_gpu(description, *graphics) : nullptr;
  const auto meeting =
      std::make_shared<Meeting>(bytes, description.payload_bytes(), std::move(descriptors.front()));

  handles::Owned slots;
  for (uint32_t index = 0; index < description.slots; ++index) {
    const std::shared_ptr<Resource> slot =
        on_gpu ? import_slot(description, *graphics, link, descriptors[1 + (2 * index)])
               : graphics->create_buffer(Layout(description.layout), {});
    slot->baton = create_baton(meeting, index, description, *graphics,
                               on_gpu ? &descriptors[2 + (2 * index)] : nullptr);
    turns::start_handed_over(*slot);
    if (!description.has(Description::kRing)) {
      meeting->arrive();
      return slot;
    }
    slots.add(handles::open(slot));
  }
  auto ring = std::make_shared<Ring>(slots.all(), description.mode, true);
  meeting->arrive();
  return ring;
}

}  // namespace gpb::routes
