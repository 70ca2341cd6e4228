/* A kernel adds vectors that are in host memory: once allocated by us, and once registered.
 *
 *   cc pinned_add.c $(pkg-config --cflags --libs gpubaton) -lm \
 *      -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
 */
#include <cuda_runtime_api.h>
#include <gpubaton/gpubaton.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1048576, THREADS = 256 };

/* sum[i] = a[i] + b[i]. It is PTX so that a C compiler is enough. */
static const char kernel_source[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry add_vectors(.param .u64 a, .param .u64 b, .param .u64 sum) {\n"
    "  .reg .u32 i, t; .reg .u64 at; .reg .f32 x, y;\n"
    "  mov.u32 i, %ctaid.x; mov.u32 t, %tid.x; mad.lo.u32 i, i, 256, t;\n"
    "  ld.param.u64 at, [a]; mad.wide.u32 at, i, 4, at; ld.f32 x, [at];\n"
    "  ld.param.u64 at, [b]; mad.wide.u32 at, i, 4, at; ld.f32 y, [at];\n"
    "  ld.param.u64 at, [sum]; mad.wide.u32 at, i, 4, at; add.f32 x, x, y; st.f32 [at], x;\n"
    "}\n";

static void check(int failed) {
  if (!failed) return;
  fprintf(stderr, "%s (%s)\n", gpb_error_message(), cudaGetErrorName(cudaGetLastError()));
  exit(1);
}

static void add(const char* how, cudaKernel_t kernel, const gpb_pinned vectors[3]) {
  gpb_memory_info memory[3];
  for (int v = 0; v < 3; ++v) {
    memory[v].struct_size = sizeof memory[v];
    check(gpb_get_memory_info(vectors[v], &memory[v]));
  }
  float* a = memory[0].host_pointer;
  float* b = memory[1].host_pointer;
  const float* sum = memory[2].host_pointer;
  for (int i = 0; i < COUNT; ++i) {
    a[i] = sinf((float)i);
    b[i] = cosf((float)i);
  }
  void* arguments[] = {&memory[0].pointer, &memory[1].pointer, &memory[2].pointer};
  check(cudaLaunchKernel(kernel, (dim3){COUNT / THREADS, 1, 1}, (dim3){THREADS, 1, 1}, arguments, 0,
                         NULL));
  check(cudaDeviceSynchronize());

  double error = 0;
  double norm = 0;
  for (int i = 0; i < COUNT; ++i) {
    const double exact = (double)a[i] + b[i];
    error += (sum[i] - exact) * (sum[i] - exact);
    norm += exact * exact;
  }
  printf("%s: relative error %s 1e-7\n", how, sqrt(error / norm) < 1e-7 ? "under" : "NOT under");
  for (int v = 0; v < 3; ++v) gpb_close(vectors[v]);
}

int main(void) {
  cudaLibrary_t library = NULL;
  cudaKernel_t kernel = NULL;
  check(cudaLibraryLoadData(&library, kernel_source, NULL, NULL, 0, NULL, NULL, 0));
  check(cudaLibraryGetKernel(&kernel, library, "add_vectors"));
  const gpb_layout layout = {GPB_FLOAT32, 1, {COUNT}};
  gpb_pinned vectors[3];

  for (int v = 0; v < 3; ++v) check(gpb_pinned_allocate(NULL, &layout, 0, &vectors[v]));
  add("allocated", kernel, vectors);

  for (int v = 0; v < 3; ++v) {
    float* own = calloc(COUNT, sizeof *own); /* gpubaton calls free when it is done with it */
    check(gpb_pinned_register(NULL, &layout, 0, own, free, own, &vectors[v]));
  }
  add("registered", kernel, vectors);
  return 0;
}
