// Plain device memory: allocated in stream order, or the caller's own.
#pragma once

#include "core/base/stats.hpp"
#include "core/compute/compute_memory.hpp"

namespace gpb {

class Allocation final : public ComputeMemory {
 public:
  const char* noun() const override { return "device memory"; }
  gpb_kind kind() const override { return GPB_KIND_ALLOCATION; }

  Allocation(Device& device, const Layout& layout, gpb_memory_pool pool, Stream stream);
  ~Allocation() override;

  void free_on(Stream stream) override;

 private:
  Live<stats::allocations> live_;
};

class WrappedPointer final : public ComputeMemory {
 public:
  const char* noun() const override { return "device memory"; }
  gpb_kind kind() const override { return GPB_KIND_ALLOCATION; }

  WrappedPointer(Device& device, const Layout& layout, std::byte* start);
  ~WrappedPointer() override;

  ReleaseCallback release_callback;

 private:
  Live<stats::allocations> live_;
};

}  // namespace gpb
