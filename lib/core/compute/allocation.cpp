#include "core/compute/allocation.hpp"

namespace gpb {

Allocation::Allocation(Device& device, const Layout& layout, gpb_memory_pool pool, Stream stream)
    : ComputeMemory(device, layout) {
  stream.refuse_capture("an allocation that outlives the graph");
  compute_ = device.allocate_on(stream, layout.room(), pool);
  try {
    used_until(device.fence(stream));
  } catch (...) {
    best_effort("free a failed allocation", [&] { free_on(stream); });
    throw;
  }
}

// No stream of the caller's is sure to exist by now, except the legacy one.
Allocation::~Allocation() {
  if (compute_ == nullptr) return;
  const bool fenced = best_effort("order a free after the legacy stream", [&] {
    const Stream legacy = device().inspect(nullptr);
    if (!legacy.capturing) used_until(device().fence(legacy));
  });
  if (!fenced) best_effort("wait for the legacy stream", [&] { device().synchronize(nullptr); });
  best_effort("free an allocation", [&] { free_on(device().own_stream()); });
}

void Allocation::free_on(Stream stream) {
  for (const std::shared_ptr<Fence>& fence : fences_) {
    if (!best_effort("order a free after its last use", [&] { fence->precede(stream); }))
      best_effort("wait for the last use of an allocation", [&] { fence->wait(); });
  }
  device().free_on(stream, std::exchange(compute_, nullptr));
}

WrappedPointer::WrappedPointer(Device& device, const Layout& layout, std::byte* start)
    : ComputeMemory(device, layout) {
  if (layout.empty()) {
    compute_ = nowhere();
    return;
  }
  layout.check_address(start);
  device.check_addressable({start, layout.bytes()});
  compute_ = device.is_host() ? start : device.kernel_address(start);
}

// The caller may free the memory as soon as this returns.
WrappedPointer::~WrappedPointer() {
  best_effort("wait for the work on wrapped memory", [&] { wait(Deadline()); });
}

}  // namespace gpb
