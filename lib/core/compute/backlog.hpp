// Counts the memory that queued work holds, so that a host which runs ahead can be made to wait.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "core/compute/fence.hpp"

namespace gpb {

/// Each stream has a count of its own, so that none waits for another.
class Backlog : Immovable {
 public:
  /// The work before `fence` holds `bytes`.
  void add(gpb_stream stream, std::shared_ptr<Fence> fence, uint64_t bytes);
  /// Blocks until `stream` holds nothing, or can hold `bytes` more within `limit`.
  void wait_for_room(gpb_stream stream, uint64_t bytes, uint64_t limit, const Deadline& deadline);

 private:
  struct Entry {
    gpb_stream stream;
    std::shared_ptr<Fence> fence;
    uint64_t bytes;
  };

  /// What has to run before at most `keep` bytes are held; null if nothing.
  std::shared_ptr<Fence> obstacle(gpb_stream stream, uint64_t keep);

  std::mutex mutex_;
  std::list<Entry> entries_;
  uint64_t bytes_ = 0;
};

}  // namespace gpb
