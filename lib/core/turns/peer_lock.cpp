#include "core/turns/peer_lock.hpp"

#include <algorithm>
#include <ranges>

#include "core/base/error.hpp"
#include "core/turns/resource.hpp"

namespace gpb {
namespace {

/// How long a side stands back for the other, which may have been stopped while it waited.
constexpr uint64_t kPolitenessNs = 5'000'000;

bool has_baton(const Resource* resource) { return resource->baton != nullptr; }

}  // namespace

template <class Done>
bool Baton::await(const Deadline& deadline, Done done) {
  return deadline.poll([&] { return done() || meeting_->last_look(done); });
}

bool Baton::last_turn_has_run() {
  const uint64_t turn = board_.turn;
  return turn == known_ || turn <= board_.forgiven || has_run(turn);
}

bool Baton::ready() { return board_.holder != meeting_->other() && last_turn_has_run(); }

bool Baton::was_cut_short() {
  const uint64_t turn = board_.turn;
  return meeting_->side() == Side::kSender && turn != known_ && turn <= board_.forgiven &&
         !has_run(turn);
}

void Baton::wait(const Deadline& deadline) {
  if (!await(deadline, [this] { return ready(); })) throw Busy().timed_out();
}

bool Baton::try_claim(bool polite) {
  Side holder = board_.holder;
  if (holder == meeting_->side()) return true;
  if (holder == Side::kNobody) {
    if (polite && board_.waiter == meeting_->other()) return false;
    if (board_.holder.compare_exchange_strong(holder, meeting_->side())) {
      board_.waiter = Side::kNobody;
      return true;
    }
  }
  board_.waiter = meeting_->side();
  return false;
}

void Baton::let_go() {
  Side ours = meeting_->side();
  board_.holder.compare_exchange_strong(ours, Side::kNobody);
}

Claims::Claims(Group group) : group_(std::ranges::any_of(group, has_baton) ? group : Group()) {}

Claims::~Claims() {
  for (Resource* resource : group_ | std::views::filter(has_baton)) {
    if (!resource->in_turn()) resource->baton->let_go();
  }
}

void Claims::take() const {
  if (group_.empty()) return;
  auto sent = group_ | std::views::filter(has_baton);
  const Deadline deadline(kPolitenessNs + 1'000'000);
  // All or none, so that two processes which take them in different orders cannot deadlock.
  for (auto next = sent.begin(); next != sent.end();) {
    Baton& baton = *(*next++)->baton;
    const auto claim = [&] { return baton.try_claim(deadline.elapsed_ns() < kPolitenessNs); };
    if (claim()) continue;
    for (Resource* resource : sent) {
      if (!resource->in_turn()) resource->baton->let_go();
    }
    if (!baton.await(deadline, claim)) throw Busy();
    next = sent.begin();
  }
  for (Resource* resource : sent) {
    Baton& baton = *resource->baton;
    if (!baton.await(Deadline(Deadline::kStepNs), [&] { return baton.last_turn_has_run(); }))
      throw Busy();
    const uint64_t turn = baton.board_.turn;
    if (turn != baton.known_ && baton.has_run(turn)) baton.follow(*resource, turn);
    baton.known_ = turn;
  }
}

}  // namespace gpb
