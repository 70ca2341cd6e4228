/* A program with its own Vulkan device and submits. It keeps two frames in flight, and drops one
 * as it would when a swapchain goes out of date. Its "draw" copies the frame's number to a log.
 *
 *   cc vulkan_frames.c $(pkg-config --cflags --libs gpubaton vulkan) \
 *      -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
 */
#include <string.h>

#include "vulkan_setup.h"

enum { FRAMES = 200, DROPPED = 77, BYTES = 32 << 20 };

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

int main(void) {
  const Gpu gpu = open_gpu();
  Shared data[IN_FLIGHT];
  for (int slot = 0; slot < IN_FLIGHT; ++slot) data[slot] = create_buffer(gpu.graphics, BYTES);
  const Shared log = create_buffer(gpu.graphics, FRAMES);

  for (int frame = 0; frame < FRAMES; ++frame) {
    const int slot = frame % IN_FLIGHT;
    compute(&data[slot], frame + 1, gpu.stream);

    const VkBufferCopy last_byte = {.srcOffset = BYTES - 1, .dstOffset = frame, .size = 1};
    const gpb_object batch[] = {data[slot].buffer, log.buffer};
    gpb_submission submission = NULL;
    gpb_vulkan_sync sync = {.struct_size = sizeof sync};
    VkCommandBuffer commands = begin_commands(&gpu, slot);
    CHECK(gpb_vulkan_begin(gpu.graphics, batch, 2, commands, &submission));
    vkCmdCopyBuffer(commands, data[slot].vk.buffer, log.vk.buffer, 1, &last_byte);
    CHECK(gpb_vulkan_end(submission, commands, &sync));
    CHECK(vkEndCommandBuffer(commands));
    if (frame != DROPPED) {
      submit(&gpu, slot, &sync);
      CHECK(gpb_vulkan_confirm(submission));
    }
    gpb_close(submission); /* cancels it, unless it was confirmed */
  }

  unsigned char seen[FRAMES];
  int wrong = 0;
  CHECK(gpb_buffer_download(log.buffer, seen, sizeof seen));
  for (int frame = 0; frame < FRAMES; ++frame)
    wrong += seen[frame] != (frame == DROPPED ? 0 : frame + 1);
  printf("route: %s\n%d frames, 1 dropped, %d wrong\n", gpb_route_name(gpu.info.route), FRAMES,
         wrong);

  CHECK(vkDeviceWaitIdle(gpu.vk.device));
  for (int slot = 0; slot < IN_FLIGHT; ++slot) gpb_close(data[slot].buffer);
  gpb_close(log.buffer);
  close_gpu(&gpu);
  return wrong;
}
