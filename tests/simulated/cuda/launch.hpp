// Kernels are found by name, among functions that were compiled for the CPU. No PTX is read.
#pragma once

#include "cuda/array.hpp"

namespace simulated::cuda {

struct Size {
  unsigned x, y, z;
};

struct Launch {
  Size grid;
  Size block;
  void** arguments;

  template <class Argument>
  Argument argument(size_t index) const {
    return *static_cast<const Argument*>(arguments[index]);
  }
};

/// Takes the arguments, locates the memory, and fills in the work. If it refuses, the kernel faults
/// when its time comes.
using Kernel = void (*)(const Launch& launch, Work& work);

/// Each file of kernels has one of these.
struct Kernels {
  Kernels(std::initializer_list<std::pair<const char*, Kernel>> kernels) noexcept;
};

}  // namespace simulated::cuda
