// Something that compute and graphics own in turn.
#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/base/timeline.hpp"
#include "core/turns/handoff.hpp"

namespace gpb {

enum class State : uint8_t {
  kNew,      ///< Has had no turn. Either side may take it, from any thread.
  kAmbient,  ///< GL may use it at any time, so compute can only take it with the context current.
  kDrawing,  ///< Between `begin` and `end`.
  kSubmitting,  ///< In a Vulkan submission that is not yet confirmed.
  kFree,        ///< Handed over; its mark says when the last owner is done.
  kComputing,   ///< Between `acquire` and `release`.
  kClosed,
  kReplaced,  ///< By a resize: its handle stands for another resource.
};

class Baton;
namespace turns {
/// Only turns.cpp can make one, and so only it changes a resource's state.
struct Key;
}  // namespace turns

class Resource : public Object {
 public:
  static constexpr const char* kNoun = "a buffer or an image";

  Resource* as_resource() final { return this; }
  Link& link() const { return *link_; }

  /// Whether it is a GL object that the caller made.
  virtual bool wrapped() const { return false; }
  /// Whether it is one that the caller had us allocate, in this process.
  virtual bool allocated_here() const { return !wrapped() && link().graphics() != nullptr; }
  bool in_turn() const {
    return state_ == State::kComputing || state_ == State::kDrawing || state_ == State::kSubmitting;
  }
  State state() const { return state_; }
  void set_state(State state, const turns::Key& /*key*/) { state_ = state; }
  /// Whether compute addresses it in the same way in every turn.
  virtual bool has_lasting_address() const = 0;

  // The route's work on this one resource, around its link's hand-offs.

  /// With the context current, before anything changes: refuses if the storage is not usable.
  virtual void check_storage() {}
  /// With the context current: takes up the new storage of a wrapped object.
  virtual void follow_storage() {}
  /// After the link's `acquire`.
  virtual void enter_compute(Stream /*stream*/) {}
  /// Before the link's `release`.
  virtual void leave_compute(Stream /*stream*/) {}
  /// After the link's `begin`.
  virtual void enter_graphics() {}
  /// Before the link's `end`.
  virtual void leave_graphics() {}

  /// Fills in the allocation's descriptor, size, flags and UUIDs.
  virtual void export_memory(gpb_external_memory_desc& desc);

  /// Refuses a change of shape that another process would not learn of.
  void require_unsent() const;

  void on_close() noexcept override;

  /// Guards its state, the members below, and whatever of a subclass changes between turns.
  waiting::Mutex mutex;
  /// A route sets this when compute's copy is void, so that graphics has to hand it over again.
  bool needs_new_hand_over = false;
  /// Whether the present compute turn took graphics' half, and so must give it back.
  bool implied = false;
  /// The streams of the present compute turn. The first is the one that `acquire` was given.
  std::vector<gpb_stream> streams;
  /// The thread whose own default stream is among them, if any.
  std::thread::id streams_thread;
  /// The end of the last turn.
  Mark mark;
  /// The stream or context that is known to run after `mark`, or 0.
  uint64_t mark_seen_by = 0;
  /// Set once, if another process has it too.
  std::shared_ptr<Baton> baton;

 protected:
  Resource(std::shared_ptr<Link> link, State initial) : link_(std::move(link)), state_(initial) {}

  [[noreturn]] static void refuse_transfer();

 private:
  std::shared_ptr<Link> link_;
  State state_;
};

/// Gives every resource of `group` the mark that `signaller` has just submitted.
void set_marks(Group group, const Mark& mark, uint64_t signaller);

/// Adds to `marks` what `waiter` has yet to wait for.
template <class Marks>
void collect_marks(Marks& marks, Group group, uint64_t waiter) {
  for (const Resource* resource : group) {
    if (waiter == 0 || resource->mark_seen_by != waiter) merge(marks, resource->mark);
  }
}

}  // namespace gpb
