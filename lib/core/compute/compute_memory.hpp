// Memory that compute has to itself, so it takes no turns. It remembers the work that we queued on
// it, which orders the next use and keeps it from being reused too soon.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "core/base/release_callback.hpp"
#include "core/compute/addressable.hpp"

namespace gpb {

class ComputeMemory : public Object,
                      public Addressable,
                      public std::enable_shared_from_this<ComputeMemory> {
 public:
  static constexpr const char* kNoun = "pinned or device memory";
  Addressable* as_addressable() final { return this; }
  ComputeMemory* as_compute_memory() final { return this; }

  ~ComputeMemory() override;

  Device& device() const final { return device_; }
  MemoryView view() final;
  void admit(Stream stream) final;

  /// The caller knows its address from now on, so `memory_index` must find it.
  void expose();
  /// The work that is queued on `stream` uses it. With `until_close`, so will later work.
  void record(Stream stream, bool until_close);
  /// The work before `fence` uses it.
  void used_until(std::shared_ptr<Fence> fence);
  /// Blocks until the work that it knows of has run.
  void wait(const Deadline& deadline);

  void on_close() noexcept override;
  /// After `on_close`, with nothing else referring to it: frees it in the order of `stream`, if it
  /// is memory that can be.
  virtual void free_on(Stream /*stream*/) {}

 protected:
  ComputeMemory(Device& device, const Layout& layout) : device_(device), layout_(layout) {}

  std::byte* compute_ = nullptr;
  std::byte* host_ = nullptr;
  uint32_t flags_ = 0;
  /// Guarded by `mutex_`, until the destructor.
  std::vector<std::shared_ptr<Fence>> fences_;

 private:
  std::vector<std::shared_ptr<Fence>> pending();

  Device& device_;
  Layout layout_;
  std::mutex mutex_;
  std::set<gpb_stream> recorded_;
  /// Spares the pool's round trip a lock.
  std::atomic<bool> any_recorded_ = false;
  std::atomic<bool> exposed_ = false;
  /// `compute_` and `host_` as the index has them.
  std::array<std::byte*, 2> indexed_{};
};

}  // namespace gpb
