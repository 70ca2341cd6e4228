#include "vulkan/allocation.hpp"

#include "core/base/error.hpp"

namespace gpb::vulkan {
namespace {

using Property = vk::MemoryPropertyFlagBits;

/// Drivers list types with fewer properties first, so the first match has no unwanted extras.
uint32_t choose_type(const Gpu& gpu, const Allocation::Request& request) {
  const vk::MemoryPropertyFlags needed = request.host_visible
                                             ? Property::eHostVisible | Property::eHostCoherent
                                             : vk::MemoryPropertyFlags();
  const auto preferred = request.host_visible ? Property::eHostCached : Property::eDeviceLocal;
  const vk::PhysicalDeviceMemoryProperties memory = gpu.physical.getMemoryProperties();
  for (const vk::MemoryPropertyFlags wanted : {needed | preferred, needed}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      const vk::MemoryType& candidate = memory.memoryTypes[type];
      if ((request.requirements.memoryTypeBits >> type & 1U) == 0) continue;
      if ((candidate.propertyFlags & wanted) != wanted) continue;
      const uint64_t heap = memory.memoryHeaps[candidate.heapIndex].size;
      if (request.requirements.size <= heap) return type;
      throw Error(GPB_ERROR_OUT_OF_MEMORY, text(request.requirements.size, " bytes are more than ",
                                                gpu.name, " has (", heap, " bytes)"));
    }
  }
  throw Error(GPB_ERROR_UNSUPPORTED, text(gpu.name, " has no such memory that is host-visible"));
}

}  // namespace

Allocation::Request Allocation::Request::importing(const Exported& memory,
                                                   const vk::MemoryRequirements& needs,
                                                   vk::MemoryDedicatedAllocateInfo owner) {
  const uint32_t type_bits = needs.memoryTypeBits & 1U << memory.type;
  if (type_bits == 0 || needs.size > memory.size) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text(memory.size, " bytes of memory type ", memory.type,
                     " cannot hold an object of ", needs.size, " bytes"));
  }
  return {.requirements = {.size = memory.size, .memoryTypeBits = type_bits},
          .exportable = static_cast<bool>(owner.image),
          .dedicated = memory.dedicated ? owner : vk::MemoryDedicatedAllocateInfo{},
          .import = &memory.fd};
}

Allocation::Allocation(std::shared_ptr<Context> context, const Request& request)
    : context_(std::move(context)),
      size_(request.requirements.size),
      type_(choose_type(context_->gpu(), request)),
      dedicated_(request.dedicated.buffer || request.dedicated.image),
      exportable_(request.exportable) {
  const auto allocate = [&](const void* chain) {
    memory_ = context_->device().allocateMemory(
        {.pNext = chain, .allocationSize = size_, .memoryTypeIndex = type_});
  };
  const void* dedication = dedicated_ ? &request.dedicated : nullptr;
  if (request.import != nullptr) {
    if (exportable_) imported_ = request.import->duplicate();
    request.import->give([&](int fd) {
      const vk::ImportMemoryFdInfoKHR imported{
          .pNext = dedication, .handleType = kOpaqueMemory, .fd = fd};
      allocate(&imported);
    });
  } else {
    const vk::ExportMemoryAllocateInfo exported{.pNext = dedication, .handleTypes = kOpaqueMemory};
    allocate(exportable_ ? &exported : dedication);
  }
  if (request.host_visible) mapped_ = static_cast<std::byte*>(memory_.mapMemory(0, VK_WHOLE_SIZE));
}

os::Handle Allocation::export_fd() const {
  if (imported_.valid()) return imported_.duplicate();
  if (!exportable_) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text(context_->gpu().name, " was not made with VK_KHR_external_memory_fd"));
  }
  return os::Handle(
      context_->device().getMemoryFdKHR({.memory = handle(), .handleType = kOpaqueMemory}));
}

void Allocation::describe(gpb_external_memory_desc& desc) const {
  desc.flags = dedicated_ ? GPB_EXTERNAL_MEMORY_DEDICATED : 0;
  desc.size = size_;
  desc.vulkan_memory_type = type_;
  context_->gpu().uuid.copy_to(desc.device_uuid);
  context_->gpu().driver_uuid.copy_to(desc.driver_uuid);
  desc.handle = export_fd().into_os_handle();
}

Buffer::Buffer(std::shared_ptr<Context> context, uint64_t size, vk::BufferUsageFlags usage,
               bool host_visible, bool exportable, const Exported* import)
    : context_(std::move(context)) {
  using Feature = vk::ExternalMemoryFeatureFlagBits;
  const Gpu& gpu = context_->gpu();
  vk::ExternalMemoryFeatureFlags features;
  if (exportable) {
    features =
        gpu.physical.getExternalBufferProperties({.usage = usage, .handleType = kOpaqueMemory})
            .externalMemoryProperties.externalMemoryFeatures;
    if (!(features & Feature::eExportable)) {
      throw Error(GPB_ERROR_UNSUPPORTED,
                  text(gpu.name, " cannot export a buffer with usage ", vk::to_string(usage)));
    }
  }
  const vk::ExternalMemoryBufferCreateInfo external{.handleTypes = kOpaqueMemory};
  buffer_ = context_->device().createBuffer(
      {.pNext = exportable ? &external : nullptr, .size = size, .usage = usage});

  const auto needs =
      context_->device()
          .getBufferMemoryRequirements2<vk::MemoryRequirements2, vk::MemoryDedicatedRequirements>(
              {.buffer = handle()});
  const bool dedicated =
      (features & Feature::eDedicatedOnly) ||
      needs.get<vk::MemoryDedicatedRequirements>().requiresDedicatedAllocation == VK_TRUE;
  const vk::MemoryRequirements& requirements =
      needs.get<vk::MemoryRequirements2>().memoryRequirements;
  allocation_ = std::make_shared<Allocation>(
      context_, import != nullptr
                    ? Allocation::Request::importing(*import, requirements, {.buffer = handle()})
                    : Allocation::Request{.requirements = requirements,
                                          .host_visible = host_visible,
                                          .exportable = exportable,
                                          .dedicated = {.buffer = dedicated ? handle() : nullptr}});
  buffer_.bindMemory(allocation_->handle(), 0);
}

vk::BufferUsageFlags buffer_usage(uint32_t requested) {
  using enum vk::BufferUsageFlagBits;
  if ((requested & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0) {
    throw Error(GPB_ERROR_UNSUPPORTED, "buffer device addresses are not supported",
                "allocate such a buffer yourself, and import its memory");
  }
  const vk::BufferUsageFlags usual =
      eVertexBuffer | eIndexBuffer | eUniformBuffer | eStorageBuffer | eIndirectBuffer;
  return eTransferSrc | eTransferDst | (requested != 0 ? vk::BufferUsageFlags(requested) : usual);
}

}  // namespace gpb::vulkan
