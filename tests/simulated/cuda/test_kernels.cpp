// The twins of the kernels that the tests bring, and the one that the stand-in for CuPy needs.
#include <algorithm>
#include <cstring>
#include <span>

#include "cuda/launch.hpp"

namespace simulated::cuda {
namespace {

/// (int* words, int count, int value, int microseconds)
void slow_fill(const Launch& launch, Work& work) {
  const auto count = launch.argument<int32_t>(1);
  work.duration = std::chrono::microseconds(launch.argument<int32_t>(3));
  work.run = [] {};
  if (count == 0) return;
  int32_t* words = locate(launch.argument<int32_t*>(0), sizeof *words * count, work);
  work.run = [=, value = launch.argument<int32_t>(2)] { std::fill_n(words, count, value); };
}

/// (int* to, const int* from, int count, int microseconds)
void slow_copy(const Launch& launch, Work& work) {
  const size_t bytes = sizeof(int32_t) * launch.argument<int32_t>(2);
  work.duration = std::chrono::microseconds(launch.argument<int32_t>(3));
  work.run = [] {};
  if (bytes == 0) return;
  std::byte* to = locate(launch.argument<CUdeviceptr>(0), bytes, work);
  const std::byte* from = locate(launch.argument<CUdeviceptr>(1), bytes, work);
  work.run = [=] { std::memmove(to, from, bytes); };
}

/// (cudaSurfaceObject_t surface, int frame), with a block for each row and a thread for each texel.
void paint(const Launch& launch, Work& work) {
  const Array& array = Surface::array_for(launch.argument<CUsurfObject>(0), work);
  work.run = [&array, launch, frame = launch.argument<uint32_t>(1)] {
    for (uint32_t y = 0; y < launch.grid.x; ++y) {
      for (uint32_t x = 0; x < launch.block.x; ++x) {
        const auto value = static_cast<float>((100 * frame) + (10 * y) + x);
        std::memcpy(array.at(sizeof value * x, y, 0, sizeof value), &value, sizeof value);
      }
    }
  };
}

struct Axis {
  int64_t length, to_stride, from_stride;
};

// NOLINTNEXTLINE(misc-no-recursion): as deep as the array has axes
void assign_along(std::span<const Axis> axes, std::byte* to, const std::byte* from, int64_t bytes) {
  if (axes.empty()) {
    std::memmove(to, from, bytes);
    return;
  }
  const auto [length, to_stride, from_stride] = axes.front();
  for (int64_t i = 0; i < length; ++i)
    assign_along(axes.subspan(1), to + (i * to_stride), from + (i * from_stride), bytes);
}

/// (char* to, const char* from, int64 element_bytes, int64 rank, Axis axes[rank])
void assign(const Launch& launch, Work& work) {
  auto bytes = launch.argument<int64_t>(2);
  const auto* first = static_cast<const Axis*>(launch.arguments[4]);
  std::vector<Axis> axes(first, first + launch.argument<int64_t>(3));
  while (!axes.empty() && axes.back().to_stride == bytes && axes.back().from_stride == bytes) {
    bytes *= axes.back().length;
    axes.pop_back();
  }
  Reach written(bytes);
  Reach read(bytes);
  for (const Axis& axis : axes) {
    written.along(axis.length, axis.to_stride);
    read.along(axis.length, axis.from_stride);
  }
  std::byte* to = locate(launch.argument<CUdeviceptr>(0), written, work);
  const std::byte* from = locate(launch.argument<CUdeviceptr>(1), read, work);
  work.run = [=] { assign_along(axes, to, from, bytes); };
}

const Kernels kernels{
    {"slow_fill", slow_fill}, {"slow_copy", slow_copy}, {"paint", paint}, {"assign", assign}};

}  // namespace
}  // namespace simulated::cuda
