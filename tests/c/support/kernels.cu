#include "kernels.h"

namespace {

__device__ void spin(unsigned delay_us) {
  const long long start = clock64();
  while (clock64() - start < delay_us * 1800LL) {
  }
}

__global__ void fill(int32_t* words, size_t count, int32_t value, unsigned delay_us) {
  spin(delay_us);
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) words[i] = value;
}

__global__ void copy(int32_t* to, const int32_t* from, size_t count, unsigned delay_us) {
  spin(delay_us);
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
}

}  // namespace

void launch_fill(CUstream_st* stream, int32_t* words, size_t count, int32_t value,
                 unsigned delay_us) {
  fill<<<1, 256, 0, stream>>>(words, count, value, delay_us);
}

void launch_copy(CUstream_st* stream, int32_t* to, const int32_t* from, size_t count,
                 unsigned delay_us) {
  copy<<<1, 256, 0, stream>>>(to, from, count, delay_us);
}
