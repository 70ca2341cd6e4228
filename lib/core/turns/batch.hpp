// The resources of one call, locked together and grouped by handoff.
#pragma once

#include <memory>
#include <span>

#include "core/base/small_vector.hpp"
#include "core/turns/resource.hpp"

namespace gpb {

class Batch : Immovable {
 public:
  /// The resources behind a caller's handles.
  Batch(const gpb_object* handles, uint32_t count);
  /// Resources that the caller keeps alive. They may have been closed.
  explicit Batch(Group resources);
  explicit Batch(Resource& one) : Batch(Group(std::array{&one})) {}
  /// Those of `whole` for which `chosen` is true, under its locks.
  Batch(const Batch& whole, bool (*chosen)(const Resource*));
  ~Batch();

  Group all() const { return sorted_; }
  /// Runs of `all()` that share a handoff.
  std::span<const Group> groups() const { return groups_; }
  /// In the caller's order.
  std::span<const std::shared_ptr<Resource>> owners() const { return owners_; }

  /// Names a resource in a message.
  std::string name(const Resource& resource) const;

 private:
  void find_groups();
  void lock();

  SmallVector<std::shared_ptr<Resource>> owners_;
  SmallVector<Resource*> sorted_;
  SmallVector<Group, 4> groups_;
  bool locked_ = false;
};

/// A caller's array of handles.
std::span<const gpb_object> checked_handles(const gpb_object* handles, uint32_t count);

inline Handoff& handoff_of(Group group) { return group.front()->handoff(); }

}  // namespace gpb
