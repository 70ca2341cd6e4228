#include "core/device.hpp"

#include "core/error.hpp"

namespace gpb {

void Device::refuse_lost() const {
  throw Error(GPB_ERROR_DEVICE_LOST, text("a kernel faulted on ", label()),
              "CUDA stays unusable until the process restarts");
}

void Device::await(Stream stream) {
  // CUDA's own wait spins too. A fence leaves out what other threads queue later.
  constexpr uint64_t kSpinNs = 50'000'000;
  if (const std::shared_ptr<Fence> now = fence(stream))
    Deadline::interruptible().poll([&] { return now->done(); }, kSpinNs);
}

void Device::refuse_capture(Stream stream, const char* what) {
  if (capturing(stream)) {
    throw Error(GPB_ERROR_CAPTURING, text(what, " cannot be captured in a CUDA graph"),
                "make this call outside the capture, and replay the graph inside each turn");
  }
}

Stream Device::resolve_for_work(Stream stream) {
  stream = resolve(stream);
  if (stream == resolve(nullptr)) refuse_capture(stream, "work on the legacy default stream");
  return stream;
}

}  // namespace gpb
