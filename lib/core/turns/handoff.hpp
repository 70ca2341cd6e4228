// The seam between the ownership rules and the routes.
#pragma once

#include <span>

#include "core/base/deadline.hpp"
#include "core/compute/device.hpp"

namespace gpb {

class Resource;
class Graphics;

/// Resources of one handoff, locked, which go over in one hand-off.
using Group = std::span<Resource* const>;

/// Carries resources of one route between one device and one graphics object. The ownership rules
/// have been checked before any of the four hand-offs is called, and each may be repeated after a
/// failure elsewhere in the batch.
class Handoff : Immovable {
 public:
  virtual ~Handoff() = default;

  gpb_route route() const { return route_; }
  Device& device() const { return device_; }

  /// Null for imported memory, whose other side is not ours.
  virtual Graphics* graphics() const { return nullptr; }
  /// Whether compute's hand-offs need the graphics context current too.
  bool compute_needs_context() const { return route_ == GPB_ROUTE_REGISTERED; }

  virtual void acquire(Group group, Stream stream) = 0;
  virtual void release(Group group, Stream stream) = 0;
  virtual void begin(Group /*group*/) {}
  virtual void end(Group /*group*/) {}

  /// Takes back an `acquire` whose batch failed.
  virtual void abandon(Group group, Stream stream) { release(group, stream); }

  /// Blocks for work that leaves no sync point on its resources.
  virtual void wait_without_sync_point(const Deadline& /*deadline*/) {}

 protected:
  Handoff(gpb_route route, Device& device) : route_(route), device_(device) {}

 private:
  gpb_route route_;
  Device& device_;
};

}  // namespace gpb
