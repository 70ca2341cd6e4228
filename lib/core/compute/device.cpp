#include "core/compute/device.hpp"

#include "core/base/error.hpp"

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

}  // namespace gpb
