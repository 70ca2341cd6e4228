// The drawing side, as the core sees it.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/arrays/layout.hpp"
#include "core/base/stats.hpp"
#include "core/compute/device.hpp"

namespace gpb {

class Buffer;
class Image;
class ImageShape;

/// The device that a graphics object works with, and how.
struct Pairing {
  Device* device = nullptr;
  gpb_route route = GPB_ROUTE_AUTO;
  std::string warning;
};

class Graphics : public Object {
 public:
  static constexpr const char* kNoun = "a graphics object";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_GRAPHICS; }

  const Pairing& pairing() const { return pairing_; }
  Device& device() const { return *pairing_.device; }
  virtual const std::string& name() const = 0;
  virtual const Uuid& uuid() const = 0;

  /// Whether this thread has the context current, and so can draw without `begin`.
  virtual bool is_current() { return false; }
  /// Refuses unless this thread can give graphics commands.
  virtual void require_context() {}
  /// Blocks until our own commands have run. GL: needs the context current, and waits for all.
  virtual void finish() = 0;
  /// The lock of the queue. A caller that holds it may use resources, so whoever may submit takes
  /// it before theirs.
  virtual void lock() {}
  virtual void unlock() {}

  virtual std::shared_ptr<Buffer> create_buffer(const Layout& layout,
                                                const gpb_buffer_desc& desc) = 0;
  virtual std::shared_ptr<Image> create_image(const ImageShape& shape) = 0;

 protected:
  explicit Graphics(Pairing pairing) : pairing_(std::move(pairing)) {}

 private:
  Pairing pairing_;
  Live<stats::graphics> live_;
};

/// Holds nothing if `graphics` is null.
inline std::unique_lock<Graphics> lock_queue(Graphics* graphics) {
  return graphics != nullptr ? std::unique_lock(*graphics) : std::unique_lock<Graphics>();
}

}  // namespace gpb
