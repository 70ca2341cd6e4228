// Memory that a later call will write. If that is a buffer's, it is only good until the turn ends.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "core/turns/handoff.hpp"

namespace gpb {

class PendingWrites : Immovable {
 public:
  ~PendingWrites() { settle(); }

  void add(std::span<const std::byte> range);
  /// Forgets them all. Gives false if a turn has ended on some of them.
  bool settle() noexcept;

  /// Compute's turn on the resources is about to end.
  static void turn_ends(Group resources);

 private:
  std::vector<std::span<const std::byte>> ranges_;
  bool outlived_a_turn_ = false;
};

}  // namespace gpb
