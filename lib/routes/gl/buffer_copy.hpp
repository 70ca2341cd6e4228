// Compute's copy of a range of a GL buffer. Wrappers that overlap have the same one, so they
// address the same bytes, as they do on the registered route.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "routes/gl/copies/mirror.hpp"

namespace gpb::routes {

class BufferCopy : Immovable {
 public:
  using Range = Mirror::Range;

  /// The copy that has `range`. A new one succeeds all that it overlaps. Needs the context current.
  static std::shared_ptr<BufferCopy> of(const gl::Context& context, GLuint name, Device& device,
                                        Range range);
  BufferCopy(GLuint name, Device& device, Range range);

  /// The larger copy to move to, once nothing is left in this one; else null.
  std::shared_ptr<BufferCopy> successor();
  bool has_had_several_wrappers() const { return several_; }
  std::byte* at(uint64_t offset) const { return mirror_.at(offset); }

  /// With `guarded`, the turn will give way to whatever the caller has written to GL since.
  void begin_turn(const void* wrapper, Range range, bool guarded);
  /// Its work has run, and the result is owed to GL. The range may have been reshaped meanwhile.
  void end_turn(const void* wrapper, Range range);
  /// For a turn that failed to begin, or that will never end.
  void cancel_turn(const void* wrapper);
  bool owes();
  /// GL has new storage, so what was owed there is void.
  void forget(Range range);

  // These need the context current. They are slower without a shuttle.

  /// Writes to GL what is owed. What overlaps `certain` goes even if GL has changed.
  void deliver(Range certain, Shuttle* shuttle = nullptr);
  /// Delivers, and then reads `range` from GL, except where compute is in a turn.
  void fetch(Range range, Shuttle* shuttle = nullptr);

 private:
  struct Piece {
    Range range;
    /// The hash of what GL had there before compute's turn.
    std::optional<size_t> before;
  };
  struct OpenTurn {
    Range range;
    std::vector<Piece> pieces;
  };

  // These need the lock.
  std::vector<Range> owed_ranges() const;
  /// Those, and the ranges of open turns.
  std::vector<Range> newer_than_gl() const;
  bool was_overwritten(const Piece& piece) const;

  GLuint name_;
  uint64_t storage_size_;
  Range range_;
  Mirror mirror_;

  std::atomic<bool> several_ = false;
  waiting::Mutex mutex_;
  std::map<const void*, OpenTurn> open_;
  std::vector<Piece> owed_;
  std::shared_ptr<BufferCopy> successor_;
};

}  // namespace gpb::routes
