// A Vulkan layer for gpubaton.pygfx. wgpu shows no Vulkan handles and imports no memory, so this
// finds its device, and answers a vkCreateBuffer of wgpu's with a buffer of gpubaton's.
#pragma once

#include <stdbool.h>
#include <vulkan/vk_layer.h>

/// What the layer knows of a device, with the next layer's functions.
typedef struct Device {
  struct Device* older;
  const void* key;
  VkDevice handle;
  VkInstance instance;
  VkPhysicalDevice gpu;  ///< As layers see it, which is not the application's handle.
  uint32_t queue_family;
  bool is_wgpu;
  bool has_timelines;
  PFN_vkGetDeviceProcAddr next;
  PFN_vkDestroyDevice destroy;
  PFN_vkCreateBuffer create_buffer;
  PFN_vkDestroyBuffer destroy_buffer;
  PFN_vkGetBufferMemoryRequirements get_requirements;
  PFN_vkBindBufferMemory bind_memory;
} Device;

/// A buffer for the next vkCreateBuffer that this thread makes on a device of wgpu's.
/// gpubaton/pygfx/_layer.py has the same struct.
typedef struct Offer {
  VkDevice device;  ///< The buffer's. If there is no buffer, it is set to the device that asked.
  VkBuffer buffer;
  uint64_t least_size;  ///< wgpu must ask for at least this,
  uint64_t size;        ///< for at most this,
  uint32_t usage;       ///< and for no other usage.
  uint32_t is_taken;    ///< Set once wgpu has the buffer, and believes that it has bound it.
} Offer;

/// The one export. The manifest names it, so that it cannot clash with the loader's own.
__attribute__((visibility("default"))) VkResult
gpubaton_negotiate_layer(VkNegotiateLayerInterface* interface);

/// The record of a device that was made through this layer.
const Device* device_of(VkDevice handle);

/// The function that replaces `name` on wgpu's devices, or NULL.
PFN_vkVoidFunction buffer_hook(const char* name);

/// Sets this thread's offer, which must last until it is withdrawn with NULL.
void set_offer(Offer* offer);

/// Whether wgpu has taken that buffer, and not yet destroyed it.
bool is_lent(VkBuffer buffer);

/// How many buffers wgpu has given back so far.
uint64_t count_returns(void);

#define HOOK(wanted, function) \
  if (strcmp(name, wanted) == 0) return (PFN_vkVoidFunction)(function)
