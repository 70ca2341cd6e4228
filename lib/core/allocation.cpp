#include "core/allocation.hpp"

namespace gpb {

Allocation::Allocation(Device& device, const Layout& layout, gpb_memory_pool pool, Stream stream)
    : Plain(device, layout) {
  stream = device.resolve(stream);
  device.refuse_capture(stream, "an allocation that outlives the graph");
  compute_ = device.allocate_on(stream, layout.room(), pool);
  try {
    used_until(device.fence(stream));
  } catch (...) {
    attempt([&] { free_on(stream); });
    throw;
  }
}

// No stream of the caller's is sure to exist by now, except the legacy one.
Allocation::~Allocation() {
  if (compute_ == nullptr) return;
  Stream legacy = device().resolve(nullptr);
  const bool fenced = attempt([&] {
    if (!device().capturing(legacy)) used_until(device().fence(legacy));
  });
  if (!fenced) attempt([&] { device().synchronize(legacy); });
  attempt([&] { free_on(device().own_stream()); });
}

void Allocation::free_on(Stream stream) {
  for (const std::shared_ptr<Fence>& fence : fences_) {
    if (!attempt([&] { fence->precede(stream); })) attempt([&] { fence->wait(); });
  }
  device().free_on(stream, std::exchange(compute_, nullptr));
}

WrappedPointer::WrappedPointer(Device& device, const Layout& layout, std::byte* start)
    : Plain(device, layout) {
  if (layout.empty()) {
    compute_ = nowhere();
    return;
  }
  layout.check_address(start);
  device.check_addressable({start, layout.bytes()});
  compute_ = start;
}

// The caller may free the memory as soon as this returns.
WrappedPointer::~WrappedPointer() {
  attempt([&] { wait(Deadline()); });
}

}  // namespace gpb
