#include "vulkan/allocation.hpp"

#include "vulkan/error.hpp"

namespace gpb::vulkan {
namespace {

using Property = vk::MemoryPropertyFlagBits;
using Feature = vk::ExternalMemoryFeatureFlagBits;

/// Drivers list types with fewer properties first, so the first match has no unwanted extras.
std::optional<uint32_t> find_type(const Gpu& gpu, const Allocation::Request& request) {
  const vk::MemoryPropertyFlags needed = request.host_visible
                                             ? Property::eHostVisible | Property::eHostCoherent
                                             : vk::MemoryPropertyFlags();
  const auto preferred = request.host_visible ? Property::eHostCached : Property::eDeviceLocal;
  const vk::PhysicalDeviceMemoryProperties memory = gpu.physical.getMemoryProperties();
  for (const vk::MemoryPropertyFlags wanted : {needed | preferred, needed}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      const bool allowed = (request.requirements.memoryTypeBits >> type & 1U) != 0;
      if (allowed && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
  }
  return std::nullopt;
}

uint32_t choose_type(const Gpu& gpu, const Allocation::Request& request) {
  const std::optional<uint32_t> type = find_type(gpu, request);
  if (!type) {
    throw Error(GPB_ERROR_UNSUPPORTED, text(gpu.name, " has no such memory that is host-visible"));
  }
  const vk::PhysicalDeviceMemoryProperties memory = gpu.physical.getMemoryProperties();
  const uint64_t heap = memory.memoryHeaps[memory.memoryTypes[*type].heapIndex].size;
  if (request.requirements.size <= heap) return *type;
  throw Error(GPB_ERROR_OUT_OF_MEMORY, text(request.requirements.size, " bytes are more than ",
                                            gpu.name, " has (", heap, " bytes)"));
}

void require_at_most(const Gpu& gpu, uint64_t bytes, uint64_t most, const char* limit) {
  if (bytes <= most) return;
  throw BeyondLimit(GPB_ERROR_OUT_OF_MEMORY,
                    text(bytes, " bytes are more than ", gpu.name, " has for one object (its ",
                         limit, " is ", most, ")"),
                    "split the data over several objects");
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
    try {
      memory_ = context_->device().allocateMemory(
          {.pNext = chain, .allocationSize = size_, .memoryTypeIndex = type_});
    } catch (const vk::OutOfDeviceMemoryError&) {
      // Vulkan lets a larger allocation be tried, and some drivers do make one.
      const Gpu& gpu = context_->gpu();
      require_at_most(gpu, size_, gpu.most_allocation_bytes, "maxMemoryAllocationSize");
      throw;
    }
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
    throw BeyondLimit(
        GPB_ERROR_UNSUPPORTED,
        text(context_->gpu().name,
             context_->memory_fd()
                 ? " cannot export an object of this format, usage and host visibility"
                 : " was not made with VK_KHR_external_memory_fd"));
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
  const Gpu& gpu = context_->gpu();
  require_at_most(gpu, size, gpu.most_buffer_bytes, "maxBufferSize");
  vk::ExternalMemoryFeatureFlags features;
  if (exportable && context_->memory_fd()) {
    features =
        gpu.physical.getExternalBufferProperties({.usage = usage, .handleType = kOpaqueMemory})
            .externalMemoryProperties.externalMemoryFeatures;
  }
  if (import != nullptr && !(features & Feature::eImportable)) {
    throw BeyondLimit(GPB_ERROR_UNSUPPORTED,
                      text(gpu.name, " cannot import a buffer with usage ", vk::to_string(usage)));
  }
  if (import == nullptr && !(features & Feature::eExportable)) features = {};
  Allocation::Request request = create(size, usage, host_visible, features);
  // A driver may export only from memory that the host cannot map.
  if (host_visible && features && !find_type(gpu, request)) request = create(size, usage, true, {});
  if (import != nullptr)
    request = Allocation::Request::importing(*import, request.requirements, {.buffer = handle()});
  allocation_ = std::make_shared<Allocation>(context_, request);
  buffer_.bindMemory(allocation_->handle(), 0);
}

Allocation::Request Buffer::create(uint64_t size, vk::BufferUsageFlags usage, bool host_visible,
                                   vk::ExternalMemoryFeatureFlags features) {
  const vk::ExternalMemoryBufferCreateInfo external{.handleTypes = kOpaqueMemory};
  buffer_ = context_->device().createBuffer(
      {.pNext = features ? &external : nullptr, .size = size, .usage = usage});
  const auto needs =
      context_->device()
          .getBufferMemoryRequirements2<vk::MemoryRequirements2, vk::MemoryDedicatedRequirements>(
              {.buffer = handle()});
  const bool dedicated =
      (features & Feature::eDedicatedOnly) ||
      needs.get<vk::MemoryDedicatedRequirements>().requiresDedicatedAllocation == VK_TRUE;
  return {.requirements = needs.get<vk::MemoryRequirements2>().memoryRequirements,
          .host_visible = host_visible,
          .exportable = static_cast<bool>(features),
          .dedicated = {.buffer = dedicated ? handle() : nullptr}};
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
