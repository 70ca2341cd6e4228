// Turns on an object that two processes have. A process takes the peer lock for each turn, and sees
// on the host that the other's last turn has run, so that no GPU ever waits for another process.
#pragma once

#include <optional>

#include "core/base/deadline.hpp"
#include "core/ipc/peer_connection.hpp"
#include "core/turns/handoff.hpp"

namespace gpb {

class PeerLock : Immovable {
 public:
  /// The stream of compute's turn, or none for graphics'.
  using Turn = std::optional<Stream>;

  virtual ~PeerLock() = default;

  const std::shared_ptr<PeerConnection>& connection() const { return connection_; }
  /// Whether a turn could begin now.
  bool ready();
  /// Whether its last turn is one that will never end, because that receiver was killed.
  bool was_cut_short();
  /// Blocks until it is ready.
  void wait(const Deadline& deadline);

  // After a turn has begun, and before and after it ends.
  virtual void entered(Resource& /*resource*/, Turn /*turn*/) {}
  virtual void leaving(Resource& /*resource*/, Turn /*turn*/) {}
  virtual void left(Resource& /*resource*/, Turn /*turn*/) {}

 protected:
  PeerLock(std::shared_ptr<PeerConnection> connection, uint32_t index)
      : connection_(std::move(connection)), control_(connection_->control().peer_locks.at(index)) {}

  virtual bool has_run(uint64_t /*turn*/) { return true; }
  /// The other process has had a turn, which has run.
  virtual void follow(Resource& resource, uint64_t turn) = 0;
  uint64_t next_turn() const { return control_.turn + 1; }
  /// Tells the other process that the end of that turn is submitted.
  void publish(uint64_t turn) {
    control_.turn_of = connection_->role();
    control_.turn = known_ = turn;
  }

 private:
  friend class PeerLockGuard;

  bool last_turn_has_run();
  bool try_claim(bool yields);
  void let_go();
  template <class Done>
  bool await(const Deadline& deadline, Done done);

  std::shared_ptr<PeerConnection> connection_;
  PeerLockControl& control_;
  /// The last turn that this process made or followed.
  std::atomic<uint64_t> known_ = 0;
};

/// At the end of a call, lets go of the peer locks of those resources that are then in no turn.
class PeerLockGuard : Immovable {
 public:
  explicit PeerLockGuard(Group group);
  ~PeerLockGuard();

  /// Takes all of the peer locks, or throws Busy.
  void take() const;

 private:
  /// Empty unless one of them has a peer lock.
  Group group_;
};

}  // namespace gpb
