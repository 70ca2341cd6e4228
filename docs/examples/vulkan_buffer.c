/* CUDA computes in a Vulkan buffer, and Vulkan reads the result: first through its own mapping of
 * host-visible memory, then by a transfer out of device-local memory.
 *
 *   cc vulkan_buffer.c $(pkg-config --cflags --libs gpubaton) \
 *      -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
 */
#include <cuda_runtime_api.h>
#include <gpubaton/vulkan.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 4096 };

/* numbers[i] = i + 1, and then numbers[i] *= 2. It is PTX so that a C compiler is enough. */
static const char kernel_source[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry count_and_double(.param .u64 numbers) {\n"
    "  .reg .u32 i, n; .reg .u64 at;\n"
    "  mov.u32 i, %ctaid.x; ld.param.u64 at, [numbers]; mad.wide.u32 at, i, 4, at;\n"
    "  add.u32 n, i, 1; st.u32 [at], n;\n"
    "  ld.u32 n, [at]; mul.lo.u32 n, n, 2; st.u32 [at], n;\n"
    "}\n";

static void check(int failed) {
  if (!failed) return;
  fprintf(stderr, "%s (%s)\n", gpb_error_message(), cudaGetErrorName(cudaGetLastError()));
  exit(1);
}

static void compute(int32_t* numbers, int device) {
  if (device == GPB_DEVICE_HOST) {
    for (int i = 0; i < COUNT; ++i) numbers[i] = 2 * (i + 1);
    return;
  }
  cudaLibrary_t library = NULL;
  cudaKernel_t kernel = NULL;
  void* arguments[] = {(void*)&numbers};
  check(cudaSetDevice(device));
  check(cudaLibraryLoadData(&library, kernel_source, NULL, NULL, 0, NULL, NULL, 0));
  check(cudaLibraryGetKernel(&kernel, library, "count_and_double"));
  check(cudaLaunchKernel(kernel, (dim3){COUNT, 1, 1}, (dim3){1, 1, 1}, arguments, 0, NULL));
}

static void run(gpb_graphics vulkan, uint32_t flags) {
  const gpb_buffer_desc desc = {
      .struct_size = sizeof desc, .flags = flags, .layout = {GPB_INT32, 1, {COUNT}}};
  gpb_buffer buffer = NULL;
  gpb_memory_info memory = {.struct_size = sizeof memory};
  check(gpb_buffer_create(vulkan, &desc, &buffer));
  check(gpb_get_memory_info(buffer, &memory));

  const gpb_object batch[] = {buffer};
  check(gpb_acquire(batch, 1, NULL));
  compute(memory.pointer, memory.device_index);
  check(gpb_release(batch, 1));

  int32_t copy[COUNT];
  const int32_t* numbers = memory.host_pointer != NULL ? memory.host_pointer : copy;
  check(numbers == copy ? gpb_buffer_download(buffer, copy, sizeof copy)
                        : gpb_wait(batch, 1, GPB_FOREVER));
  int right = 0;
  for (int i = 0; i < COUNT; ++i) right += numbers[i] == 2 * (i + 1);
  printf("%s: %d of %d right\n", flags ? "host-visible" : "device-local", right, COUNT);
  gpb_close(buffer);
}

int main(void) {
  gpb_graphics vulkan = NULL;
  gpb_graphics_info info = {.struct_size = sizeof info};
  check(gpb_vulkan_create_headless(NULL, &vulkan));
  check(gpb_graphics_get_info(vulkan, &info));
  printf("route: %s\n", gpb_route_name(info.route));
  run(vulkan, GPB_BUFFER_HOST_VISIBLE);
  run(vulkan, 0);
  return gpb_close(vulkan);
}
