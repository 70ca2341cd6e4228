// A mapped buffer. Routes derive from it and supply its storage.
#pragma once

#include <memory>
#include <utility>

#include "core/base/release_callback.hpp"
#include "core/base/stats.hpp"
#include "core/compute/addressable.hpp"
#include "core/turns/resource.hpp"

namespace gpb {

class Buffer : public Resource, public Addressable {
 public:
  static constexpr const char* kNoun = "a buffer";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_BUFFER; }
  Addressable* as_addressable() final { return this; }
  Buffer* as_buffer() final { return this; }

  Device& device() const override { return handoff().device(); }
  MemoryView view() override;
  MemoryView view_while_locked() const;
  /// What compute addresses, also while its turn is being begun or ended.
  const Memory& turn_memory() const { return mirror_ ? mirror_ : storage_; }
  /// Where it starts in its GL or Vulkan buffer.
  uint64_t offset() const { return offset_; }
  bool allocated_here() const final { return desc.layout.rank != 0; }
  bool has_lasting_address() const override { return !transient_; }
  void admit(Stream stream) override;

  void enter_compute(Stream stream) override;
  void leave_compute(Stream stream) override;

  /// Through the graphics API, while graphics holds the buffer.
  virtual void download(void* /*destination*/) { refuse_graphics_copy(); }
  virtual void upload(const void* /*source*/) { refuse_graphics_copy(); }

  /// Whether the two have bytes in common, though compute sees them at different addresses.
  virtual bool aliases(const Buffer& /*other*/) const { return false; }
  /// Within the storage that it has.
  void reshape(const Layout& layout);

  /// For a buffer of our own use.
  void hide_from_stats() { live_.stop(); }
  /// What a turn of one operation does to it, so that a route which copies can spare a direction.
  enum class Access : uint8_t {
    kAny,
    kRead,
    /// Until all of the overwrite is queued. A turn that ends so has failed.
    kOverwrite,
  };
  Access access = Access::kAny;
  /// What it was allocated with, which a resize repeats.
  gpb_buffer_desc desc{};
  /// Whether gpb_borrow made it.
  bool is_borrowed = false;
  /// If so, whether it has a copy of the array, or else how to give the array back.
  bool is_copy = false;
  std::shared_ptr<ReleaseCallback> release_callback;
  /// The end of that copy, off the shared route, where a stream cannot wait for a turn.
  std::shared_ptr<Fence> copied;

 protected:
  Buffer(std::shared_ptr<Handoff> handoff, const Layout& layout, State initial)
      : Resource(std::move(handoff), initial), layout_(layout) {}

  /// Gives compute memory of its own, which each turn copies from `storage_` and back. This is for
  /// storage that the device cannot address, or whose address changes between turns.
  void add_mirror() { mirror_ = device().allocate(layout_.room()); }

  Layout layout_;
  uint64_t offset_ = 0;
  /// The bytes that graphics shares, while compute holds the buffer.
  Memory storage_;
  /// What compute has in its place, if anything.
  Memory mirror_;
  /// Vulkan's mapping of a host-visible buffer.
  Memory mapping_;
  /// Whether compute's address is good for one turn only.
  bool transient_ = false;

 private:
  void copy(const Memory& destination, const Memory& source, Stream stream);

  Live<stats::buffers> live_;
};

}  // namespace gpb
