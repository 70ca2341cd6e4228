#include "host/device.hpp"

#include <cstring>

namespace gpb::host {
namespace {

class HostDevice final : public Device {
 public:
  HostDevice() : Device(GPB_DEVICE_HOST, "host", {}) {}

  Stream resolve(Stream /*stream*/) override { return nullptr; }
  bool capturing(Stream /*stream*/) override { return false; }
  void order(Stream /*earlier*/, Stream /*later*/) override {}
  void synchronize(Stream /*stream*/) override {}
  bool idle(Stream /*stream*/) override { return true; }
  std::shared_ptr<CUstream_st> create_stream() override { return nullptr; }
  void keep_until_done(std::shared_ptr<void> /*thing*/, Stream /*stream*/) override {}

  Memory allocate(uint64_t bytes) override { return allocate_host_memory(bytes); }
  void copy(void* destination, const void* source, uint64_t bytes, Stream /*stream*/) override {
    std::memmove(destination, source, bytes);
  }
};

}  // namespace

Device& device() { return immortal<HostDevice>(); }

}  // namespace gpb::host
