/* Pinned memory beside cuMemHostAlloc: a first allocation, copies, and a round trip to the pool. */
#include <stdio.h>

#include "support/check.h"
#include "timing.h"

enum { ROUNDS = 9 };

static gpb_device device;

static gpb_layout bytes_layout(size_t bytes) {
  return (gpb_layout){GPB_UINT8, 1, {(int64_t)bytes}};
}

/* Small blocks are kept until the end, so that the driver cannot reuse one that it has just freed.
 */
static void first_allocation(size_t bytes, int rounds) {
  enum { MOST = 40 };
  const gpb_layout layout = bytes_layout(bytes);
  double theirs[MOST];
  double ours[MOST];
  void* raw[MOST];
  gpb_pinned pinned[MOST];
  for (int i = 0; i < rounds; ++i) {
    /* The driver serves two small requests from one slab, so the order changes in pairs. */
    for (int turn = 0; turn < 2; ++turn) {
      const bool our_turn = turn == i / 2 % 2;
      const double start = now_us();
      if (our_turn) OK(gpb_pinned_allocate(device, &layout, 0, &pinned[i]));
      if (!our_turn)
        CU(cuMemHostAlloc, &raw[i], bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
      (our_turn ? ours : theirs)[i] = now_us() - start;
    }
    if (bytes < 64 << 20) continue;
    CU(cuMemFreeHost, raw[i]);
    OK(gpb_close(pinned[i]));
    OK(gpb_pinned_pool_trim(device, 0));
  }
  double their_sum = 0;
  double our_sum = 0;
  for (int i = 0; i < rounds; ++i) {
    their_sum += theirs[i];
    our_sum += ours[i];
    if (bytes >= 64 << 20) continue;
    CU(cuMemFreeHost, raw[i]);
    OK(gpb_close(pinned[i]));
  }
  const bool by_mean = bytes < 2 << 20;
  const double their_ms = (by_mean ? their_sum / rounds : median(theirs, rounds)) / 1e3;
  const double our_ms = (by_mean ? our_sum / rounds : median(ours, rounds)) / 1e3;
  printf("first %5zu MiB, ms: cuMemHostAlloc %8.3f, gpubaton %8.3f (%.2f times as fast)\n",
         bytes >> 20, their_ms, our_ms, their_ms / our_ms);
}

static void bandwidth(size_t bytes, bool to_device) {
  const gpb_layout layout = bytes_layout(bytes);
  gpb_pinned pinned = NULL;
  gpb_allocation allocation = NULL;
  void* raw = NULL;
  void* on_device = NULL;
  CUstream stream = NULL;
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  CU(cuMemHostAlloc, &raw, bytes, 0);
  OK(gpb_pinned_allocate(device, &layout, 0, &pinned));
  OK(gpb_allocation_create(device, &layout, NULL, stream, &allocation));
  OK(gpb_get_pointer(allocation, &on_device));
  double rates[2][ROUNDS];
  for (int i = 0; i < 2 * ROUNDS; ++i) {
    const double start = now_us();
    for (int copy = 0; copy < 4; ++copy) {
      if (i % 2)
        OK(to_device ? gpb_copy(allocation, pinned, stream) : gpb_copy(pinned, allocation, stream));
      if (i % 2 == 0 && to_device)
        CU(cuMemcpyHtoDAsync, (CUdeviceptr)on_device, raw, bytes, stream);
      if (i % 2 == 0 && !to_device)
        CU(cuMemcpyDtoHAsync, raw, (CUdeviceptr)on_device, bytes, stream);
    }
    CU(cuStreamSynchronize, stream);
    rates[i % 2][i / 2] = 4e-3 * (double)bytes / (now_us() - start);
  }
  printf("%zu MiB %s, GB/s: cuMemHostAlloc %.2f, gpubaton %.2f\n", bytes >> 20,
         to_device ? "to the device" : "to the host", median(rates[0], ROUNDS),
         median(rates[1], ROUNDS));
  CU(cuMemFreeHost, raw);
  OK(gpb_close(pinned));
  OK(gpb_close(allocation));
}

static void pooled(void) {
  enum { PAIRS = 100000 };
  const gpb_layout layout = bytes_layout(4 << 20);
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    gpb_status failed = GPB_OK;
    const double start = now_us();
    for (int i = 0; i < PAIRS; ++i) {
      gpb_pinned pinned = NULL;
      failed |= gpb_pinned_allocate(device, &layout, 0, &pinned);
      failed |= gpb_close(pinned);
    }
    times[round] = (now_us() - start) * 1e3 / PAIRS;
    OK(failed);
  }
  printf("pooled allocate and close of 4 MiB: %.0f ns\n", median(times, ROUNDS));
}

int main(void) {
  CUcontext context = NULL;
  OK(gpb_device_open(0, &device));
  CU(cuDevicePrimaryCtxRetain, &context, 0);
  CU(cuCtxSetCurrent, context);
  first_allocation((size_t)1 << 20, 40);
  first_allocation((size_t)4 << 20, ROUNDS);
  first_allocation((size_t)64 << 20, ROUNDS);
  first_allocation((size_t)1 << 30, 5);
  bandwidth((size_t)256 << 20, true);
  bandwidth((size_t)256 << 20, false);
  pooled();
  return 0;
}
