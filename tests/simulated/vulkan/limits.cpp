// What a GPU that lacks something says of its memory.
#include "vulkan/limits.hpp"

namespace simulated::vulkan {
namespace {

constexpr uint32_t kDeviceLocalType = 0b001;
constexpr uint32_t kAllTypes = 0b111;

/// As on a discrete GPU: device-local, host-visible, and host-visible with a cache.
bool has_three_types() {
  return lacks(Capability::kUniformMemory) || lacks(Capability::kVisibleExport);
}

auto& external_buffers() { return lasting<std::map<VkBuffer, bool>>(); }

VkResult create_buffer(VkDevice device, const VkBufferCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkBuffer* buffer) {
  const bool external =
      find_in<void>(info, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO) != nullptr;
  if (external && lacks(Capability::kBufferExport)) complain("this GPU has no external buffers");
  const VkResult result = NEXT(device, vkCreateBuffer)(device, info, allocator, buffer);
  const std::scoped_lock held(lock());
  if (result == VK_SUCCESS && has_three_types()) external_buffers()[*buffer] = external;
  return result;
}

void buffer_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  NEXT(device, vkGetBufferMemoryRequirements)(device, buffer, needs);
  if (!has_three_types()) return;
  const std::scoped_lock held(lock());
  const bool limited = external_buffers().at(buffer) && lacks(Capability::kVisibleExport);
  needs->memoryTypeBits = limited ? kDeviceLocalType : kAllTypes;
}

void buffer_needs_2(VkDevice device, const VkBufferMemoryRequirementsInfo2* info,
                    VkMemoryRequirements2* needs) {
  NEXT(device, vkGetBufferMemoryRequirements2)(device, info, needs);
  buffer_needs(device, info->buffer, &needs->memoryRequirements);
}

const Hooks hooks{HOOK(vkCreateBuffer, create_buffer),
                  HOOK(vkGetBufferMemoryRequirements, buffer_needs),
                  HOOK(vkGetBufferMemoryRequirements2, buffer_needs_2)};

}  // namespace

void limit(VkPhysicalDeviceProperties2& properties) {
  auto* memory = find_in<VkPhysicalDeviceMaintenance3Properties>(
      &properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
  if (memory != nullptr && lacks(Capability::kLargeAllocations))
    memory->maxMemoryAllocationSize = kSmallLimit;
  auto* buffers = find_in<VkPhysicalDeviceMaintenance4Properties>(
      &properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
  if (buffers != nullptr && lacks(Capability::kLargeBuffers)) buffers->maxBufferSize = kSmallLimit;
}

void limit(VkPhysicalDeviceMemoryProperties& properties) {
  if (!has_three_types()) return;
  constexpr VkMemoryPropertyFlags kVisible =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  properties.memoryTypeCount = 3;
  properties.memoryTypes[0] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  properties.memoryTypes[1] = {kVisible, 0};
  properties.memoryTypes[2] = {kVisible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
}

void limit(VkExternalBufferProperties& properties) {
  if (lacks(Capability::kBufferExport)) properties.externalMemoryProperties = {};
}

bool has_images_of(const VkPhysicalDeviceImageFormatInfo2& info) {
  return !lacks(Capability::kImageExport) ||
         find_in<void>(&info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO) ==
             nullptr;
}

}  // namespace simulated::vulkan
