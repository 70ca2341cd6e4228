// The loader's side of the layer: instances and devices. Those that are not wgpu's pass unchanged.
#include "layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/// The next layer's functions, as found when the instance was made.
typedef struct Instance {
  struct Instance* older;
  const void* key;
  VkInstance handle;
  bool is_wgpu;
  PFN_vkGetInstanceProcAddr next;
  PFN_vkDestroyInstance destroy;
  PFN_vkCreateDevice create_device;
  PFN_vkEnumerateDeviceExtensionProperties list_extensions;
  PFN_vkGetPhysicalDeviceFeatures get_features;
} Instance;

/// The arguments of `Vulkan.attach`. gpubaton/pygfx/_layer.py has the same struct.
typedef struct Handles {
  VkInstance instance;
  VkPhysicalDevice gpu;
  VkDevice device;
  VkQueue queue;
  uint32_t queue_family;
} Handles;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Instance* instances;
static Device* devices;
static __thread VkPhysicalDevice last_asked;

#define FIND(get, handle, name) ((PFN_##name)(get)(handle, #name))

/// The loader's table, which an instance shares with its GPUs.
static const void* key_of(const void* handle) { return *(const void* const*)handle; }

static Instance* instance_of(const void* handle) {
  pthread_mutex_lock(&mutex);
  Instance* found = instances;
  while (found->key != key_of(handle)) found = found->older;
  pthread_mutex_unlock(&mutex);
  return found;
}

const Device* device_of(VkDevice handle) {
  pthread_mutex_lock(&mutex);
  const Device* found = devices;
  while (found->key != key_of(handle)) found = found->older;
  pthread_mutex_unlock(&mutex);
  return found;
}

static VkResult create_instance(const VkInstanceCreateInfo* info,
                                const VkAllocationCallbacks* allocator, VkInstance* handle) {
  VkLayerInstanceCreateInfo* link = (VkLayerInstanceCreateInfo*)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO) {
    link = (VkLayerInstanceCreateInfo*)link->pNext;
  }
  PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  Instance* made = malloc(sizeof(Instance));
  if (made == NULL) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const VkResult result = FIND(next, NULL, vkCreateInstance)(info, allocator, handle);
  if (result != VK_SUCCESS) {
    free(made);
    return result;
  }
  const char* engine = info->pApplicationInfo ? info->pApplicationInfo->pEngineName : NULL;
  *made = (Instance){.key = key_of(*handle),
                     .handle = *handle,
                     .is_wgpu = engine != NULL && strcmp(engine, "wgpu-hal") == 0,
                     .next = next,
                     .destroy = FIND(next, *handle, vkDestroyInstance),
                     .create_device = FIND(next, *handle, vkCreateDevice),
                     .list_extensions = FIND(next, *handle, vkEnumerateDeviceExtensionProperties),
                     .get_features = FIND(next, *handle, vkGetPhysicalDeviceFeatures)};
  pthread_mutex_lock(&mutex);
  made->older = instances;
  instances = made;
  pthread_mutex_unlock(&mutex);
  return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  pthread_mutex_lock(&mutex);
  Instance** link = &instances;
  while ((*link)->key != key_of(handle)) link = &(*link)->older;
  Instance* gone = *link;
  *link = gone->older;
  pthread_mutex_unlock(&mutex);
  gone->destroy(handle, allocator);
  free(gone);
}

static bool has_timelines(const VkDeviceCreateInfo* info) {
  for (const VkBaseInStructure* one = info->pNext; one != NULL; one = one->pNext) {
    if (one->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES)
      return ((const VkPhysicalDeviceTimelineSemaphoreFeatures*)one)->timelineSemaphore;
    if (one->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
      return ((const VkPhysicalDeviceVulkan12Features*)one)->timelineSemaphore;
  }
  return false;
}

/// Whether the GPU has that extension, and `info` does not enable it.
static bool can_add(const Instance* instance, VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                    const char* name) {
  for (uint32_t i = 0; i < info->enabledExtensionCount; ++i)
    if (strcmp(info->ppEnabledExtensionNames[i], name) == 0) return false;
  uint32_t count = 0;
  if (instance->list_extensions(gpu, NULL, &count, NULL) != VK_SUCCESS || count == 0) return false;
  VkExtensionProperties* all = calloc(count, sizeof(VkExtensionProperties));
  bool found = false;
  if (all != NULL && instance->list_extensions(gpu, NULL, &count, all) == VK_SUCCESS)
    for (uint32_t i = 0; i < count; ++i) found |= strcmp(all[i].extensionName, name) == 0;
  free(all);
  return found;
}

/// Makes the device with the extensions of the shared route, where the GPU has them.
static VkResult create_sharing_device(const Instance* instance, VkPhysicalDevice gpu,
                                      const VkDeviceCreateInfo* given,
                                      const VkAllocationCallbacks* allocator, VkDevice* handle) {
  enum { kAdded = 2 };
  static const char* const added[kAdded] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                            VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
  VkDeviceCreateInfo info = *given;
  const char** names = (const char**)calloc(info.enabledExtensionCount + kAdded, sizeof(char*));
  if (names == NULL) return VK_ERROR_OUT_OF_HOST_MEMORY;
  for (uint32_t i = 0; i < info.enabledExtensionCount; ++i)
    names[i] = info.ppEnabledExtensionNames[i];
  for (int i = 0; i < kAdded; ++i)
    if (can_add(instance, gpu, given, added[i])) names[info.enabledExtensionCount++] = added[i];
  info.ppEnabledExtensionNames = names;
  const VkResult result = instance->create_device(gpu, &info, allocator, handle);
  free((void*)names);
  return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkDevice* handle) {
  VkLayerDeviceCreateInfo* link = (VkLayerDeviceCreateInfo*)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO) {
    link = (VkLayerDeviceCreateInfo*)link->pNext;
  }
  PFN_vkGetDeviceProcAddr next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  Device* made = malloc(sizeof(Device));
  if (made == NULL) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const Instance* instance = instance_of(gpu);
  const VkResult result = instance->is_wgpu
                              ? create_sharing_device(instance, gpu, info, allocator, handle)
                              : instance->create_device(gpu, info, allocator, handle);
  if (result != VK_SUCCESS) {
    free(made);
    return result;
  }
  *made =
      (Device){.key = key_of(*handle),
               .handle = *handle,
               .instance = instance->handle,
               .gpu = gpu,
               .queue_family = instance->is_wgpu ? info->pQueueCreateInfos->queueFamilyIndex : 0,
               .is_wgpu = instance->is_wgpu,
               .has_timelines = has_timelines(info),
               .next = next,
               .destroy = FIND(next, *handle, vkDestroyDevice),
               .create_buffer = FIND(next, *handle, vkCreateBuffer),
               .destroy_buffer = FIND(next, *handle, vkDestroyBuffer),
               .get_requirements = FIND(next, *handle, vkGetBufferMemoryRequirements),
               .bind_memory = FIND(next, *handle, vkBindBufferMemory)};
  pthread_mutex_lock(&mutex);
  made->older = devices;
  devices = made;
  pthread_mutex_unlock(&mutex);
  return VK_SUCCESS;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == NULL) return;
  pthread_mutex_lock(&mutex);
  Device** link = &devices;
  while ((*link)->key != key_of(handle)) link = &(*link)->older;
  Device* gone = *link;
  *link = gone->older;
  pthread_mutex_unlock(&mutex);
  gone->destroy(handle, allocator);
  free(gone);
}

static void get_features(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures* features) {
  last_asked = gpu;
  instance_of(gpu)->get_features(gpu, features);
}

/// Gives the application's handles for a device of wgpu's. False if gpubaton cannot attach to it.
/// The loader wraps physical devices, so each is asked something, to see which one arrives here.
static bool find_handles(PFN_vkGetInstanceProcAddr loader, VkDevice handle, Handles* found) {
  const Device* device = device_of(handle);
  VkInstance instance = device->instance;
  *found = (Handles){instance, NULL, handle, NULL, device->queue_family};
  FIND(loader, instance, vkGetDeviceQueue)(handle, device->queue_family, 0, &found->queue);

  enum { kMostGpus = 64 };
  VkPhysicalDevice gpus[kMostGpus];
  uint32_t count = kMostGpus;
  if (FIND(loader, instance, vkEnumeratePhysicalDevices)(instance, &count, gpus) < 0) return false;
  for (uint32_t i = 0; i < count; ++i) {
    VkPhysicalDeviceFeatures features;
    last_asked = NULL;
    FIND(loader, instance, vkGetPhysicalDeviceFeatures)(gpus[i], &features);
    if (last_asked == device->gpu) found->gpu = gpus[i];
  }
  return found->gpu != NULL && device->has_timelines;
}

static PFN_vkVoidFunction device_function(VkDevice handle, const char* name) {
  HOOK("vkGetDeviceProcAddr", device_function);
  HOOK("vkDestroyDevice", destroy_device);
  const Device* device = device_of(handle);
  PFN_vkVoidFunction hook = device->is_wgpu ? buffer_hook(name) : NULL;
  return hook != NULL ? hook : device->next(handle, name);
}

static PFN_vkVoidFunction instance_function(VkInstance handle, const char* name) {
  HOOK("vkGetInstanceProcAddr", instance_function);
  HOOK("vkGetDeviceProcAddr", device_function);
  HOOK("vkCreateInstance", create_instance);
  HOOK("vkDestroyInstance", destroy_instance);
  HOOK("vkCreateDevice", create_device);
  HOOK("vkGetPhysicalDeviceFeatures", get_features);
  if (handle != NULL) return instance_of(handle)->next(handle, name);
  // For gpubaton/pygfx/_layer.py.
  HOOK("set_offer", set_offer);
  HOOK("is_lent", is_lent);
  HOOK("count_returns", count_returns);
  HOOK("find_handles", find_handles);
  return NULL;
}

VkResult gpubaton_negotiate_layer(VkNegotiateLayerInterface* interface) {
  if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = instance_function;
  interface->pfnGetDeviceProcAddr = device_function;
  interface->pfnGetPhysicalDeviceProcAddr = NULL;
  return VK_SUCCESS;
}
