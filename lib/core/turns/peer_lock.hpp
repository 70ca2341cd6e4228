// Turns on an object that two processes have. A process takes the baton for each turn, and sees on
// the host that the other's last turn has run, so that no GPU ever waits for another process.
#pragma once

#include <optional>

#include "core/base/deadline.hpp"
#include "core/ipc/peer_connection.hpp"
#include "core/turns/handoff.hpp"

namespace gpb {

class Baton : Immovable {
 public:
  /// The stream of compute's turn, or none for graphics'.
  using Turn = std::optional<Stream>;

  virtual ~Baton() = default;

  const std::shared_ptr<Meeting>& meeting() const { return meeting_; }
  /// Whether a turn could begin now.
  bool ready();
  /// Whether its last turn is one that will never end, because that receiver was killed.
  bool was_cut_short();
  /// Blocks until it is ready.
  void wait(const Deadline& deadline);

  // Around the link's hand-offs: after the first, and before and after the last.
  virtual void entered(Resource& /*resource*/, Turn /*turn*/) {}
  virtual void leaving(Resource& /*resource*/, Turn /*turn*/) {}
  virtual void left(Resource& /*resource*/, Turn /*turn*/) {}

 protected:
  Baton(std::shared_ptr<Meeting> meeting, uint32_t index)
      : meeting_(std::move(meeting)), board_(meeting_->board().batons.at(index)) {}

  virtual bool has_run(uint64_t /*turn*/) { return true; }
  /// The other process has had a turn, which has run.
  virtual void follow(Resource& resource, uint64_t turn) = 0;
  uint64_t next_turn() const { return board_.turn + 1; }
  /// Tells the other process that the end of that turn is submitted.
  void publish(uint64_t turn) {
    board_.turn_of = meeting_->side();
    board_.turn = known_ = turn;
  }

 private:
  friend class Claims;

  bool last_turn_has_run();
  bool try_claim(bool polite);
  void let_go();
  template <class Done>
  bool await(const Deadline& deadline, Done done);

  std::shared_ptr<Meeting> meeting_;
  BatonBoard& board_;
  /// The last turn that this process made or followed.
  std::atomic<uint64_t> known_ = 0;
};

/// At the end of a call, lets go of the batons of those resources that are then in no turn.
class Claims : Immovable {
 public:
  explicit Claims(Group group);
  ~Claims();

  /// Takes all of the batons, or throws Busy.
  void take() const;

 private:
  /// Empty unless one of them has a baton.
  Group group_;
};

}  // namespace gpb
