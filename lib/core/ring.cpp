#include "core/ring.hpp"

#include "core/graphics.hpp"
#include "core/handles.hpp"
#include "core/turns.hpp"

namespace gpb {
namespace {

Graphics& graphics_of(const Resource& slot) { return *slot.link().graphics(); }

}  // namespace

Ring::Ring(std::span<const gpb_object> slots, gpb_ring_mode mode, bool received) : mode_(mode) {
  if (mode > GPB_RING_NEWEST) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(mode, " is not a gpb_ring_mode"));
  }
  if (slots.size() < 2 || slots.size() > GPB_MAX_SLOTS) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("a ring has 2 to ", GPB_MAX_SLOTS, " slots, not ", slots.size()));
  }
  {
    const Batch batch(slots.data(), slots.size());
    for (const Resource* slot : batch.all()) {
      const Graphics* graphics = slot->link().graphics();
      if (graphics == nullptr || graphics != link_of(batch.all()).graphics()) {
        throw Error(GPB_ERROR_INVALID_ARGUMENT, "a ring's slots must be of one graphics object");
      }
      if (slot->baton && !received) {
        throw Error(GPB_ERROR_UNSUPPORTED,
                    text(batch.name(*slot), " is shared with another process"),
                    "make the ring first, and send that");
      }
    }
    turns::hand_over(batch);
  }
  for (gpb_object handle : slots) {
    handles::retain(handle);
    slots_.add(handle);
  }
  if (received) take_batons();
}

// A frame that was begun stays unpublished. Closing the slots ends whatever turns are open.
Ring::~Ring() {
  if (writing_) attempt([&] { release(false); });
  if (drawing_) attempt([&] { end(); });
  if (!drawing_) drop_pins();
}

gpb_ring_info Ring::info() const {
  gpb_ring_info known{};
  known.mode = mode_;
  known.slot_count = size();
  known.published = board().published;
  known.taken = board().taken;
  return known;
}

void Ring::take_batons() {
  for (gpb_object handle : slots()) batons_.push_back(handles::get<Resource>(handle)->baton);
  board_ = &batons_.front()->meeting()->board().ring;
}

void Ring::share(const std::function<void()>& give_batons) {
  if (board_ != &own_board_) return;
  const std::unique_lock compute(compute_mutex_, std::try_to_lock);
  const std::unique_lock graphics(graphics_mutex_, std::try_to_lock);
  if (!compute || !graphics || writing_ || drawing_) {
    throw Error(GPB_ERROR_HELD, "the ring is in a turn", "send it between two frames");
  }
  give_batons();
  drop_pins();
  RingBoard& shared = handles::get<Resource>(slots().front())->baton->meeting()->board().ring;
  for (uint32_t slot = 0; slot < size(); ++slot)
    shared.slots.at(slot) = own_board_.slots.at(slot).load();
  shared.published = own_board_.published.load();
  shared.taken = own_board_.taken.load();
  take_batons();
}

void Ring::claim(std::atomic<Side>& role, const char* verb) const {
  if (batons_.empty()) return;
  const Meeting& meeting = *batons_.front()->meeting();
  Side holder = Side::kNobody;
  if (role != meeting.side() && !role.compare_exchange_strong(holder, meeting.side())) {
    throw Error(GPB_ERROR_HELD, text("it is the other process that ", verb, " this ring"));
  }
}

bool Ring::await(const Deadline& deadline, const std::function<bool()>& done) const {
  return deadline.poll([&] {
    if (done()) return true;
    if (closed_) throw Error(GPB_ERROR_CLOSED, "the ring was closed");
    if (batons_.empty() || !batons_.front()->meeting()->other_is_gone()) return false;
    if (!done()) batons_.front()->meeting()->report_gone();  // its last act may have been enough
    return true;
  });
}

bool Ring::is_drawn(uint32_t slot) {
  const std::scoped_lock lock(marks_mutex_);
  Mark& mark = drawn_.at(slot);
  if (mark.timeline && mark.timeline->reached() >= mark.value) mark = {};
  return !mark.timeline;
}

// A take that loses a race starts again, and one that succeeds has set its optional.
// NOLINTBEGIN(misc-no-recursion, bugprone-unchecked-optional-access)

// ---- Compute ----

bool Ring::try_take_for_compute() {
  const uint64_t taken = board().taken;
  const uint64_t published = board().published;
  std::optional<Frame> oldest;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    const SlotWord word = board().slots.at(slot);
    if (word.use != SlotWord::kIdle || (oldest && oldest->number <= word.frame)) continue;
    // The last frame is spared, for a window that has to draw again.
    const bool spent = mode_ == GPB_RING_NEWEST
                           ? is_drawn(slot) && is_ready(slot)
                           : word.frame == 0 || (word.frame <= taken && word.frame != published);
    if (spent) oldest = {slot, word.frame};
  }
  if (!oldest || !is_ready(oldest->slot)) return false;
  std::atomic<SlotWord>& slot = board().slots.at(oldest->slot);
  SlotWord idle{oldest->number, SlotWord::kIdle};
  if (!slot.compare_exchange_strong(idle, {0, SlotWord::kWriting})) return try_take_for_compute();
  // Graphics may have come and gone since the look above.
  if (!is_ready(oldest->slot) || (mode_ == GPB_RING_NEWEST && !is_drawn(oldest->slot))) {
    slot = idle;
    return try_take_for_compute();
  }
  writing_ = oldest->slot;
  replaced_ = oldest->number;
  return true;
}

uint32_t Ring::acquire(Stream stream, const Deadline& deadline) {
  const std::unique_lock lock(compute_mutex_, std::try_to_lock);
  if (!lock || writing_)
    throw Error(GPB_ERROR_HELD, "the ring is already acquired", "release it first");
  claim(board().producer, "fills");
  if (!await(deadline, [this] { return try_take_for_compute(); })) {
    throw Error(GPB_ERROR_TIMEOUT, "timed out waiting for graphics to be done with a slot",
                "draw the frames, or use a ring that keeps only the newest");
  }
  try {
    turns::acquire(Batch(&slots()[*writing_], 1), stream, turns::Form::kExplicit);
  } catch (...) {
    unpin({*std::exchange(writing_, std::nullopt), replaced_});
    throw;
  }
  return *writing_;
}

void Ring::release(bool publish) {
  const std::unique_lock lock(compute_mutex_, std::try_to_lock);
  if (!lock || !writing_) throw Error(GPB_ERROR_NOT_HELD, "the ring is not acquired");
  if (const Batch batch(&slots()[*writing_], 1); batch.all().front()->state == State::kComputing) {
    turns::release(batch);
  }
  const uint64_t number = publish ? board().published + 1 : 0;
  unpin({*std::exchange(writing_, std::nullopt), number});
  if (publish) board().published = number;
}

// ---- Graphics ----

bool Ring::try_pin(const Frame& frame) const {
  SlotWord idle{frame.number, SlotWord::kIdle};
  return board()
      .slots.at(frame.slot)
      .compare_exchange_strong(idle, {frame.number, SlotWord::kReading});
}

// A frame that an earlier call pinned may be long out of date.
void Ring::refresh_next() {
  for (uint32_t slot = 0; next_ && mode_ == GPB_RING_NEWEST && slot < size(); ++slot) {
    const SlotWord word = board().slots.at(slot);
    if (word.use != SlotWord::kIdle || word.frame <= next_->number || !is_ready(slot)) continue;
    // No draw is queued on the old one, so compute can have that in its place.
    unpin(*std::exchange(next_, std::nullopt));
    if (try_pin({slot, word.frame})) next_ = {slot, word.frame};
  }
}

bool Ring::try_take_next() {
  while (!next_) {
    // A receiver that takes another's place starts with what that one last showed.
    const uint64_t last =
        board().taken - (!shown_ && mode_ == GPB_RING_NEWEST && board().taken != 0 ? 1 : 0);
    std::optional<Frame> best;
    for (uint32_t slot = 0; slot < size(); ++slot) {
      const SlotWord word = board().slots.at(slot);
      const bool due = mode_ == GPB_RING_NEWEST ? word.frame > (best ? best->number : last)
                                                : word.frame == last + 1;
      if (due && word.use == SlotWord::kIdle) best = {slot, word.frame};
    }
    if (!best) return false;
    // Compute must always find a slot that no queued draw will read.
    bool leaves_one = mode_ != GPB_RING_NEWEST;
    for (uint32_t slot = 0; slot < size() && !leaves_one; ++slot) {
      const SlotWord word = board().slots.at(slot);
      leaves_one = slot != best->slot && word.use != SlotWord::kReading && is_drawn(slot);
    }
    if (!leaves_one) return false;
    if (try_pin(*best)) next_ = best;
  }
  if (!is_ready(next_->slot)) return false;
  if (batons_.empty() || !batons_[next_->slot]->was_cut_short()) return true;
  if (mode_ == GPB_RING_EVERY) board().taken = next_->number;
  unpin({std::exchange(next_, std::nullopt)->slot, 0});
  return try_take_next();
}

gpb_frame Ring::begin(bool with_turn, const Deadline& deadline) {
  const std::unique_lock lock(graphics_mutex_, std::try_to_lock);
  if (!lock || drawing_)
    throw Error(GPB_ERROR_HELD, "the ring is in use by graphics", "end that turn first");
  claim(board().consumer, "draws");
  refresh_next();
  const bool is_new = await(deadline, [this] { return try_take_next(); });
  const bool would_hold_both = next_ && mode_ == GPB_RING_NEWEST;
  gpb_frame result{};
  result.slot = GPB_NO_SLOT;
  const bool has_frame = is_new || (shown_ && (pinned_ || (!would_hold_both && try_pin(*shown_))));
  if (!has_frame) return result;

  const Frame frame = is_new ? *next_ : *shown_;
  try {
    const auto slot = handles::get<Resource>(slots()[frame.slot]);
    graphics_of(*slot).require_context();
    if (with_turn) {
      const auto queue = lock_queue(&graphics_of(*slot));
      turns::begin(graphics_of(*slot), Batch(*slot));
    }
  } catch (...) {
    if (!is_new && !pinned_) unpin(frame);
    throw;
  }
  if (is_new) {
    if (shown_ && pinned_) unpin(*shown_);
    shown_ = std::exchange(next_, std::nullopt);
    board().taken = frame.number;
  }
  drawing_ = pinned_ = true;
  owns_turn_ = with_turn;
  result.slot = frame.slot;
  result.number = frame.number;
  result.flags = is_new ? GPB_FRAME_IS_NEW : 0;
  return result;
}

void Ring::end() {
  const std::unique_lock lock(graphics_mutex_, std::try_to_lock);
  if (!lock || !drawing_ || !shown_)
    throw Error(GPB_ERROR_NOT_HELD, "the ring is not between begin and end");
  const Frame frame = *shown_;
  {
    const auto slot = handles::get<Resource>(slots()[frame.slot]);
    const auto queue = lock_queue(owns_turn_ ? &graphics_of(*slot) : nullptr);
    const Batch batch(*slot);
    if (owns_turn_ && slot->state == State::kDrawing) turns::end(graphics_of(*slot), batch);
    if (slot->in_turn()) {
      throw Error(GPB_ERROR_HELD, "the slot is still in a turn of the caller's", "end that first");
    }
    const std::scoped_lock marks(marks_mutex_);
    drawn_.at(frame.slot) = slot->mark;
  }
  drawing_ = false;
  pinned_ = keeps_shown();
  if (!pinned_) unpin(frame);
}

void Ring::drop_pins() {
  if (shown_ && std::exchange(pinned_, false)) unpin(*shown_);
  if (next_) unpin(*std::exchange(next_, std::nullopt));
}

// NOLINTEND(misc-no-recursion, bugprone-unchecked-optional-access)

}  // namespace gpb
