#include "core/turns/peer_lock.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/small_vector.hpp"
#include "core/turns/resource.hpp"

namespace gpb {
namespace {

/// Fairness: yield to a waiting peer for at most this long, since it may have been stopped.
constexpr uint64_t kYieldNs = 5'000'000;

bool has_peer_lock(const Resource* resource) { return resource->peer_lock != nullptr; }

}  // namespace

template <class Done>
bool PeerLock::await(const Deadline& deadline, Done done) {
  return deadline.poll([&] { return done() || connection_->last_look(done); });
}

bool PeerLock::last_turn_has_run() {
  const uint64_t turn = control_.turn;
  return turn == known_ || turn <= control_.forgiven || has_run(turn);
}

bool PeerLock::ready() { return control_.holder != connection_->other() && last_turn_has_run(); }

bool PeerLock::was_cut_short() {
  const uint64_t turn = control_.turn;
  return connection_->role() == PeerRole::kSender && turn != known_ && turn <= control_.forgiven &&
         !has_run(turn);
}

void PeerLock::wait(const Deadline& deadline) {
  if (!await(deadline, [this] { return ready(); })) throw Busy().timed_out();
}

bool PeerLock::try_claim(bool yields) {
  PeerRole holder = control_.holder;
  if (holder == connection_->role()) return true;
  if (holder == PeerRole::kNobody) {
    if (yields && control_.waiter == connection_->other()) return false;
    if (control_.holder.compare_exchange_strong(holder, connection_->role())) {
      control_.waiter = PeerRole::kNobody;
      return true;
    }
  }
  control_.waiter = connection_->role();
  return false;
}

void PeerLock::let_go() {
  PeerRole ours = connection_->role();
  control_.holder.compare_exchange_strong(ours, PeerRole::kNobody);
}

PeerLockGuard::PeerLockGuard(Group group)
    : group_(std::ranges::any_of(group, has_peer_lock) ? group : Group()) {}

PeerLockGuard::~PeerLockGuard() {
  for (Resource* resource : group_) {
    if (resource->peer_lock && !resource->in_turn()) resource->peer_lock->let_go();
  }
}

void PeerLockGuard::take() const {
  if (group_.empty()) return;
  SmallVector<Resource*> sent;
  std::ranges::copy_if(group_, std::back_inserter(sent), has_peer_lock);
  const Deadline deadline(kYieldNs + 1'000'000);
  // All or none, so that two processes which take them in different orders cannot deadlock.
  for (auto next = sent.begin(); next != sent.end();) {
    PeerLock& peer_lock = *(*next++)->peer_lock;
    const auto claim = [&] { return peer_lock.try_claim(deadline.elapsed_ns() < kYieldNs); };
    if (claim()) continue;
    for (Resource* resource : sent) {
      if (!resource->in_turn()) resource->peer_lock->let_go();
    }
    if (!peer_lock.await(deadline, claim)) throw Busy();
    next = sent.begin();
  }
  for (Resource* resource : sent) {
    PeerLock& peer_lock = *resource->peer_lock;
    if (!peer_lock.await(Deadline(Deadline::kStepNs),
                         [&] { return peer_lock.last_turn_has_run(); }))
      throw Busy();
    const uint64_t turn = peer_lock.control_.turn;
    if (turn != peer_lock.known_ && peer_lock.has_run(turn)) peer_lock.follow(*resource, turn);
    peer_lock.known_ = turn;
  }
}

}  // namespace gpb
