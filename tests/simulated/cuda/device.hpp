// The devices that a process sees. Each is its own primary context; there are no others.
#pragma once

#include "cuda/driver.hpp"

namespace simulated::cuda {

struct Device {
  /// Its place in the machine, and after CUDA_VISIBLE_DEVICES.
  int gpu;
  int ordinal;
  /// Once a kernel has faulted, every call gives this, and no stream runs or signals again.
  CUresult fault = CUDA_SUCCESS;

  void require_healthy() const { require(fault == CUDA_SUCCESS, fault); }
  CUcontext context() { return reinterpret_cast<CUcontext>(this); }
};

/// That of this thread's context. Refuses if there is none, or if it has faulted.
Device& current_device();

}  // namespace simulated::cuda
