/* What a program with its own Vulkan device does around its frames. vulkan_frames.c and
 * vulkan_renderer.c share it. */
#ifndef VULKAN_SETUP_H
#define VULKAN_SETUP_H

#include <cuda_runtime_api.h>
#include <gpubaton/vulkan.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum { IN_FLIGHT = 2 };

typedef struct Gpu {
  gpb_vulkan_device vk;
  gpb_graphics graphics;
  gpb_graphics_info info;
  cudaStream_t stream; /* NULL if the paired device is the host */
  VkCommandPool pool;
  VkCommandBuffer commands[IN_FLIGHT];
  VkFence fences[IN_FLIGHT];
} Gpu;

#define CHECK(call) check((call) != 0, #call)
static void check(int failed, const char* call) {
  if (!failed) return;
  fprintf(stderr, "%s failed. %s\n", call, gpb_error_message());
  exit(1);
}

/* Takes the first GPU that shares without copies, and enables what gpubaton needs on it. */
static gpb_vulkan_device create_device(void) {
  gpb_vulkan_device vk = {.struct_size = sizeof vk,
                          .get_instance_proc_addr = vkGetInstanceProcAddr};
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                         .pApplicationInfo = &application};
  CHECK(vkCreateInstance(&instance, NULL, &vk.instance));
  VkPhysicalDevice gpus[16];
  uint32_t count = 16;
  CHECK(vkEnumeratePhysicalDevices(vk.instance, &count, gpus));
  gpb_vulkan_requirements needs = {.struct_size = sizeof needs, .route = GPB_ROUTE_STAGED};
  for (uint32_t i = 0; i < count && needs.route == GPB_ROUTE_STAGED; ++i) {
    vk.physical_device = gpus[i];
    CHECK(gpb_vulkan_get_requirements(&vk, NULL, &needs));
  }
  VkQueueFamilyProperties families[16];
  count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(vk.physical_device, &count, families);
  while (vk.queue_family < count && !(families[vk.queue_family].queueFlags & VK_QUEUE_GRAPHICS_BIT))
    ++vk.queue_family;
  CHECK(vk.queue_family == count);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = vk.queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkPhysicalDeviceVulkan12Features features = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .timelineSemaphore = (needs.features & GPB_VULKAN_TIMELINE_SEMAPHORE) != 0};
  const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = needs.extension_count,
                                     .ppEnabledExtensionNames = needs.extensions};
  CHECK(vkCreateDevice(vk.physical_device, &device, NULL, &vk.device));
  vkGetDeviceQueue(vk.device, vk.queue_family, 0, &vk.queue);
  return vk;
}

static Gpu open_gpu(void) {
  Gpu gpu = {.vk = create_device(), .info.struct_size = sizeof gpu.info};
  CHECK(gpb_vulkan_attach(&gpu.vk, NULL, &gpu.graphics));
  CHECK(gpb_graphics_get_info(gpu.graphics, &gpu.info));
  if (gpu.info.device_index != GPB_DEVICE_HOST) {
    CHECK(cudaSetDevice(gpu.info.device_index));
    CHECK(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
  }

  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                        .queueFamilyIndex = gpu.vk.queue_family};
  CHECK(vkCreateCommandPool(gpu.vk.device, &pool, NULL, &gpu.pool));
  const VkCommandBufferAllocateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = gpu.pool,
      .commandBufferCount = IN_FLIGHT};
  CHECK(vkAllocateCommandBuffers(gpu.vk.device, &commands, gpu.commands));
  const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
                                   .flags = VK_FENCE_CREATE_SIGNALED_BIT};
  for (int slot = 0; slot < IN_FLIGHT; ++slot)
    CHECK(vkCreateFence(gpu.vk.device, &fence, NULL, &gpu.fences[slot]));
  return gpu;
}

/* Begins a slot's command buffer, once the frame that last used it has been drawn. */
static VkCommandBuffer begin_commands(const Gpu* gpu, int slot) {
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkWaitForFences(gpu->vk.device, 1, &gpu->fences[slot], VK_TRUE, UINT64_MAX));
  CHECK(vkBeginCommandBuffer(gpu->commands[slot], &begin));
  return gpu->commands[slot];
}

/* Submits a slot's command buffer, with the waits and the signal from gpb_vulkan_end. */
static void submit(const Gpu* gpu, int slot, const gpb_vulkan_sync* sync) {
  const VkTimelineSemaphoreSubmitInfo values = {
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = sync->wait_count,
      .pWaitSemaphoreValues = sync->wait_values,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &sync->signal_value};
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = &values,
                             .waitSemaphoreCount = sync->wait_count,
                             .pWaitSemaphores = sync->wait_semaphores,
                             .pWaitDstStageMask = sync->wait_stages,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &gpu->commands[slot],
                             .signalSemaphoreCount = 1,
                             .pSignalSemaphores = &sync->signal_semaphore};
  CHECK(vkResetFences(gpu->vk.device, 1, &gpu->fences[slot]));
  CHECK(vkQueueSubmit(gpu->vk.queue, 1, &info, gpu->fences[slot]));
}

/* The device must be idle, and its shared objects closed. */
static void close_gpu(const Gpu* gpu) {
  gpb_close(gpu->graphics);
  if (gpu->stream) CHECK(cudaStreamDestroy(gpu->stream));
  for (int slot = 0; slot < IN_FLIGHT; ++slot)
    vkDestroyFence(gpu->vk.device, gpu->fences[slot], NULL);
  vkDestroyCommandPool(gpu->vk.device, gpu->pool, NULL);
  vkDestroyDevice(gpu->vk.device, NULL);
  vkDestroyInstance(gpu->vk.instance, NULL);
}

#endif
