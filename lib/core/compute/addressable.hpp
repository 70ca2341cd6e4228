// Memory that an array can lie over.
#pragma once

#include "core/arrays/layout.hpp"
#include "core/compute/device.hpp"

namespace gpb {

class ComputeMemory;

/// An object's memory at one moment.
struct MemoryView {
  Layout layout;
  /// What compute addresses; null while there is no such address.
  Memory compute;
  /// The same bytes for the CPU; null if it cannot reach them.
  Memory host;
  /// GPB_MEMORY_IS_ flags.
  uint32_t flags = 0;
  /// Null for a buffer.
  ComputeMemory* compute_memory = nullptr;

  /// Refuses if there is no address for compute.
  const Memory& require_compute() const;
};

class Addressable {
 public:
  static constexpr const char* kNoun = "a buffer, pinned memory or device memory";

  virtual Device& device() const = 0;
  virtual MemoryView view() = 0;
  /// Makes `stream` run after the work that is pending on the memory, as an array's consumer needs.
  virtual void admit(Stream stream) = 0;

 protected:
  ~Addressable() = default;
};

}  // namespace gpb
