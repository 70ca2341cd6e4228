// A CUDA device, through its primary context.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/device.hpp"
#include "cuda/driver.hpp"

namespace gpb::cuda {

class Device final : public gpb::Device {
 public:
  /// 0 where there is no driver.
  static int count();
  static Device& get(int index);
  /// Null if there is none. Looking starts no context.
  static Device* find(const Uuid& uuid);
  /// That of this thread's current context, else device 0.
  static Device& current();
  /// Lets every device go of what `keep_until_done` no longer needs to hold.
  static void collect_all();

  Device(int index, CUdevice handle);

  CUdevice handle() const { return handle_; }
  CUcontext context() const { return context_; }

  /// Differs between any two streams of the process, even if one reuses the other's address.
  uint64_t stream_id(Stream stream) const;
  /// Blocks.
  void zero(void* memory, uint64_t bytes);

  Stream resolve(Stream stream) override;
  bool capturing(Stream stream) override;
  void order(Stream earlier, Stream later) override;
  void synchronize(Stream stream) override;
  bool idle(Stream stream) override;
  std::shared_ptr<CUstream_st> create_stream() override;
  Memory allocate(uint64_t bytes) override;
  void copy(void* destination, const void* source, uint64_t bytes, Stream stream) override;
  void keep_until_done(std::shared_ptr<void> thing, Stream stream) override;

  /// Takes over an address that `cuMemFree` frees, which `parent` must outlive.
  Memory adopt(CUdeviceptr address, std::shared_ptr<void> parent = nullptr);

 private:
  struct Kept {
    CUevent event;
    Stream stream;
    std::shared_ptr<void> thing;
  };

  /// An event that stays in `spare_events_` unless the caller pops it. Needs the lock.
  CUevent spare_event();
  void collect();

  CUdevice handle_;
  CUcontext context_ = nullptr;
  std::mutex mutex_;
  std::vector<CUevent> spare_events_;
  std::list<Kept> kept_;
};

/// Makes a device's context current, and afterwards the caller's again.
class Scope : Immovable {
 public:
  explicit Scope(const Device& device);
  ~Scope();

 private:
  bool pushed_ = false;
};

/// A Scope for calls that allocate, free, ask or block. Without it they would break any graph
/// capture that is open in the process, though they have nothing to do with it.
class RelaxedScope : Scope {
 public:
  explicit RelaxedScope(const Device& device);
  ~RelaxedScope();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// `device` must not be the host.
inline Device& as_cuda(gpb::Device& device) { return static_cast<Device&>(device); }

}  // namespace gpb::cuda
