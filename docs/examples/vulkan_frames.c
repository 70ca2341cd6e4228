/* A program with its own Vulkan device and submits. It keeps two frames in flight, and drops one
 * as it would when a swapchain goes out of date. Its "draw" copies the frame's number to a log.
 *
 *   cc vulkan_frames.c $(pkg-config --cflags --libs gpubaton vulkan) \
 *      -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
 */
#include <cuda_runtime_api.h>
#include <gpubaton/vulkan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { FRAMES = 200, IN_FLIGHT = 2, DROPPED = 77, BYTES = 32 << 20 };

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

typedef struct Shared {
  gpb_buffer buffer;
  gpb_memory_info memory;
  gpb_vulkan_handles vk;
} Shared;

static Shared create_buffer(gpb_graphics graphics, int64_t bytes) {
  const gpb_buffer_desc desc = {.struct_size = sizeof desc, .layout = {GPB_UINT8, 1, {bytes}}};
  Shared made = {.memory.struct_size = sizeof made.memory, .vk.struct_size = sizeof made.vk};
  CHECK(gpb_buffer_create(graphics, &desc, &made.buffer));
  CHECK(gpb_get_memory_info(made.buffer, &made.memory));
  CHECK(gpb_vulkan_get_handles(made.buffer, &made.vk));
  return made;
}

static void compute(const Shared* data, int value, cudaStream_t stream) {
  const gpb_object batch[] = {data->buffer};
  CHECK(gpb_acquire(batch, 1, stream));
  if (data->memory.device_index == GPB_DEVICE_HOST) {
    memset(data->memory.pointer, value, BYTES);
  } else {
    CHECK(cudaMemsetAsync(data->memory.pointer, value, BYTES, stream));
  }
  CHECK(gpb_release(batch, 1));
}

static void submit(VkQueue queue, VkCommandBuffer commands, const gpb_vulkan_sync* sync,
                   VkFence fence) {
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
                             .pCommandBuffers = &commands,
                             .signalSemaphoreCount = 1,
                             .pSignalSemaphores = &sync->signal_semaphore};
  CHECK(vkQueueSubmit(queue, 1, &info, fence));
}

int main(void) {
  const gpb_vulkan_device vk = create_device();
  gpb_graphics graphics = NULL;
  gpb_graphics_info info = {.struct_size = sizeof info};
  cudaStream_t stream = NULL;
  CHECK(gpb_vulkan_attach(&vk, NULL, &graphics));
  CHECK(gpb_graphics_get_info(graphics, &info));
  if (info.device_index != GPB_DEVICE_HOST) {
    CHECK(cudaSetDevice(info.device_index));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }

  const VkCommandPoolCreateInfo pool_info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
      .queueFamilyIndex = vk.queue_family};
  VkCommandPool pool = NULL;
  CHECK(vkCreateCommandPool(vk.device, &pool_info, NULL, &pool));
  const VkCommandBufferAllocateInfo commands_info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = IN_FLIGHT};
  const VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
                                        .flags = VK_FENCE_CREATE_SIGNALED_BIT};
  VkCommandBuffer commands[IN_FLIGHT];
  VkFence fences[IN_FLIGHT];
  Shared data[IN_FLIGHT];
  CHECK(vkAllocateCommandBuffers(vk.device, &commands_info, commands));
  for (int slot = 0; slot < IN_FLIGHT; ++slot) {
    CHECK(vkCreateFence(vk.device, &fence_info, NULL, &fences[slot]));
    data[slot] = create_buffer(graphics, BYTES);
  }
  const Shared log = create_buffer(graphics, FRAMES);

  for (int frame = 0; frame < FRAMES; ++frame) {
    const int slot = frame % IN_FLIGHT;
    compute(&data[slot], frame + 1, stream);

    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    const VkBufferCopy last_byte = {.srcOffset = BYTES - 1, .dstOffset = frame, .size = 1};
    const gpb_object batch[] = {data[slot].buffer, log.buffer};
    gpb_submission submission = NULL;
    gpb_vulkan_sync sync = {.struct_size = sizeof sync};
    CHECK(vkWaitForFences(vk.device, 1, &fences[slot], VK_TRUE, UINT64_MAX));
    CHECK(vkBeginCommandBuffer(commands[slot], &begin));
    CHECK(gpb_vulkan_begin(graphics, batch, 2, commands[slot], &submission));
    vkCmdCopyBuffer(commands[slot], data[slot].vk.buffer, log.vk.buffer, 1, &last_byte);
    CHECK(gpb_vulkan_end(submission, commands[slot], &sync));
    CHECK(vkEndCommandBuffer(commands[slot]));
    if (frame != DROPPED) {
      CHECK(vkResetFences(vk.device, 1, &fences[slot]));
      submit(vk.queue, commands[slot], &sync, fences[slot]);
      CHECK(gpb_vulkan_confirm(submission));
    }
    gpb_close(submission); /* cancels it, unless it was confirmed */
  }

  unsigned char seen[FRAMES];
  int wrong = 0;
  CHECK(gpb_buffer_download(log.buffer, seen, sizeof seen));
  for (int frame = 0; frame < FRAMES; ++frame)
    wrong += seen[frame] != (frame == DROPPED ? 0 : frame + 1);
  printf("route: %s\n%d frames, 1 dropped, %d wrong\n", gpb_route_name(info.route), FRAMES, wrong);

  CHECK(vkDeviceWaitIdle(vk.device));
  for (int slot = 0; slot < IN_FLIGHT; ++slot) {
    gpb_close(data[slot].buffer);
    vkDestroyFence(vk.device, fences[slot], NULL);
  }
  gpb_close(log.buffer);
  gpb_close(graphics);
  vkDestroyCommandPool(vk.device, pool, NULL);
  vkDestroyDevice(vk.device, NULL);
  vkDestroyInstance(vk.instance, NULL);
  return wrong;
}
