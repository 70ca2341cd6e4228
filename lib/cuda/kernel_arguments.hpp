// What kernels.cu and its launchers agree on.
#pragma once

#include <cstdint>

namespace gpb::cuda {

inline constexpr unsigned kBlockThreads = 256;

/// Where a pixel pass finds the image's texels.
struct Texels {
  enum Kind : uint8_t { kPacked, kSurface2d, kSurface3d, kLayered, kCube };
  Kind kind;
  /// An address, or a surface object.
  uint64_t handle;
};

}  // namespace gpb::cuda
