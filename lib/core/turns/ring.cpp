#include "core/turns/ring.hpp"

#include "core/base/handles.hpp"
#include "core/turns/graphics.hpp"
#include "core/turns/turns.hpp"

namespace gpb {
namespace {

Graphics& graphics_of(const Resource& slot) { return *slot.handoff().graphics(); }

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
      const Graphics* graphics = slot->handoff().graphics();
      if (graphics == nullptr || graphics != handoff_of(batch.all()).graphics()) {
        throw Error(GPB_ERROR_INVALID_ARGUMENT, "a ring's slots must be of one graphics object");
      }
      if (slot->peer_lock && !received) {
        throw Error(GPB_ERROR_UNSUPPORTED,
                    text(batch.name(*slot), " is shared with another process"),
                    "make the ring first, and send that");
      }
    }
    device_ = &handoff_of(batch.all()).device();
    const auto is_shared = [](const Resource* slot) {
      return slot->handoff().route() == GPB_ROUTE_SHARED;
    };
    if (mode == GPB_RING_EVERY && std::ranges::all_of(batch.all(), is_shared))
      pace_.emplace(device_->interop());
    turns::hand_over(batch);
  }
  for (gpb_object handle : slots) {
    handles::retain(handle);
    slots_.add(handle);
  }
  if (received) take_peer_locks();
}

// A frame that was begun stays unpublished. Closing the slots ends whatever turns are open.
Ring::~Ring() {
  if (writing_) best_effort("end compute's turn on a ring that is closed", [&] { release(false); });
  if (drawing_) best_effort("end graphics' turn on a ring that is closed", [&] { end(); });
  if (!drawing_) drop_reservations();
}

gpb_ring_info Ring::info() const {
  gpb_ring_info known{};
  known.mode = mode_;
  known.slot_count = size();
  known.published = control().published;
  known.taken = control().taken;
  return known;
}

void Ring::take_peer_locks() {
  for (gpb_object handle : slots())
    peer_locks_.push_back(handles::get<Resource>(handle)->peer_lock);
  control_ = &peer_locks_.front()->connection()->control().ring;
}

void Ring::send(const std::function<void()>& give_peer_locks) {
  if (control_ != &own_control_) return;
  const std::unique_lock compute(compute_mutex_, std::try_to_lock);
  const std::unique_lock graphics(graphics_mutex_, std::try_to_lock);
  if (!compute || !graphics || writing_ || drawing_) {
    throw Error(GPB_ERROR_HELD, "the ring is in a turn", "send it between two frames");
  }
  give_peer_locks();
  drop_reservations();
  RingControl& sent =
      handles::get<Resource>(slots().front())->peer_lock->connection()->control().ring;
  for (uint32_t slot = 0; slot < size(); ++slot)
    sent.slots.at(slot) = own_control_.slots.at(slot).load();
  sent.published = own_control_.published.load();
  sent.taken = own_control_.taken.load();
  take_peer_locks();
}

void Ring::claim(std::atomic<PeerRole>& held_by, const char* verb) const {
  if (peer_locks_.empty()) return;
  const PeerConnection& connection = *peer_locks_.front()->connection();
  PeerRole holder = PeerRole::kNobody;
  if (held_by != connection.role() && !held_by.compare_exchange_strong(holder, connection.role())) {
    throw Error(GPB_ERROR_HELD, text("it is the other process that ", verb, " this ring"));
  }
}

std::optional<Ring::Frame> Ring::await(const Deadline& deadline, Take take) {
  std::optional<Frame> taken;
  const auto done = [&] {
    taken = (this->*take)();
    return taken.has_value();
  };
  const auto ready = [&] {
    if (done()) return true;
    if (closed_) throw Error(GPB_ERROR_CLOSED, "the ring was closed");
    return !peer_locks_.empty() && peer_locks_.front()->connection()->last_look(done);
  };
  // Another process, and the GPU's progress on a newest-frame ring, can only be polled.
  if (!peer_locks_.empty() || mode_ == GPB_RING_NEWEST) {
    deadline.poll(ready);
    return taken;
  }
  // Waking takes longer than a small frame, so it spins first.
  if (Deadline(std::min(deadline.remaining_ns(), Deadline::kSpinNs)).poll(ready) ||
      deadline.remaining_ns() == 0)
    return taken;
  deadline.in_steps([&](uint64_t nanoseconds) {
    std::unique_lock lock(wake_mutex_);
    return woken_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), ready);
  });
  return taken;
}

void Ring::wake() {
  const std::scoped_lock lock(wake_mutex_);
  woken_.notify_all();
}

bool Ring::is_drawn(uint32_t slot) {
  const std::scoped_lock lock(sync_points_mutex_);
  SyncPoint& sync_point = drawn_.at(slot);
  if (sync_point.timeline && sync_point.timeline->reached() >= sync_point.value) sync_point = {};
  return !sync_point.timeline;
}

// ---- Compute ----

Ring::Look Ring::look() const {
  Look seen{};
  for (uint32_t slot = 0; slot < size(); ++slot) seen.slots.at(slot) = control().slots.at(slot);
  seen.taken = control().taken;
  return seen;
}

std::optional<Ring::Frame> Ring::oldest_spent(const Look& seen) {
  const uint64_t published = control().published;
  std::optional<Frame> oldest;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    const SlotWord word = seen.slots.at(slot);
    if (word.use != SlotWord::kIdle || (oldest && oldest->number <= word.frame)) continue;
    // The last frame is spared, for a window that has to draw again.
    const bool spent = mode_ == GPB_RING_NEWEST ? is_free(slot)
                                                : word.frame == 0 || (word.frame <= seen.taken &&
                                                                      word.frame != published);
    if (spent) oldest = {slot, word.frame};
  }
  return oldest;
}

std::optional<Ring::Frame> Ring::try_take_for_compute() {
  while (true) {
    const Look seen = look();
    const std::optional<Frame> oldest = oldest_spent(seen);
    if (!oldest || !is_free(oldest->slot)) {
      // If graphics moved on meanwhile, each slot may have been busy just when it was looked at.
      if (look() == seen) return std::nullopt;
      continue;
    }
    std::atomic<SlotWord>& slot = control().slots.at(oldest->slot);
    SlotWord idle{oldest->number, SlotWord::kIdle};
    if (!slot.compare_exchange_strong(idle, {0, SlotWord::kWriting})) continue;
    if (is_free(oldest->slot)) return oldest;
    slot = idle;  // graphics came and went before the exchange
  }
}

Ring::Draw Ring::last_draw() {
  if (!peer_locks_.empty()) return {};
  const std::scoped_lock lock(sync_points_mutex_);
  return last_draw_;
}

// A later value of the same timeline takes the place of the slot's own, so there is still one wait.
void Ring::keep_in_step(Resource& slot) {
  const Draw draw = last_draw();
  if (draw.frame == control().published && draw.end.timeline == slot.sync_point.timeline)
    slot.sync_point.value = std::max(slot.sync_point.value, draw.end.value);
}

void Ring::time_frame(const Resource& slot) {
  if (const Draw draw = last_draw(); pace_ && draw.end.timeline)
    pace_->count_frame(slot.streams.front(), draw.end);
}

uint32_t Ring::acquire(std::span<const Stream> streams, const Deadline& deadline) {
  const std::unique_lock lock(compute_mutex_, std::try_to_lock);
  if (!lock || writing_)
    throw Error(GPB_ERROR_HELD, "the ring is already acquired", "release it first");
  claim(control().producer, "fills");
  const std::optional<Frame> replaced = await(deadline, &Ring::try_take_for_compute);
  if (!replaced) {
    throw Error(GPB_ERROR_TIMEOUT, "timed out waiting for graphics to be done with a slot",
                "draw the frames, or use a ring that keeps only the newest");
  }
  try {
    const Batch batch(&slots()[replaced->slot], 1);
    if (pace_ && pace_->in_step()) keep_in_step(*batch.all().front());
    turns::acquire(batch, streams, turns::Form::kExplicit);
  } catch (...) {
    set_idle(*replaced);
    throw;
  }
  writing_ = replaced->slot;
  return replaced->slot;
}

void Ring::release(bool publish, std::span<const Stream> others) {
  const std::unique_lock lock(compute_mutex_, std::try_to_lock);
  if (!lock || !writing_) throw Error(GPB_ERROR_NOT_HELD, "the ring is not acquired");
  const Frame frame{*writing_, publish ? control().published + 1 : 0};
  if (const Batch batch(&slots()[frame.slot], 1);
      batch.all().front()->state() == State::kComputing) {
    turns::release(batch, others);
    if (publish) time_frame(*batch.all().front());
  }
  writing_.reset();
  set_idle(frame);
  if (publish) control().published = frame.number;
  wake();
}

// ---- Graphics ----

bool Ring::try_reserve(const Frame& frame) const {
  SlotWord idle{frame.number, SlotWord::kIdle};
  return control()
      .slots.at(frame.slot)
      .compare_exchange_strong(idle, {frame.number, SlotWord::kReading});
}

// A frame that an earlier call reserved may be long out of date.
void Ring::refresh_next() {
  if (mode_ != GPB_RING_NEWEST) return;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    if (!next_) return;
    const SlotWord word = control().slots.at(slot);
    if (word.use != SlotWord::kIdle || word.frame <= next_->number || !is_ready(slot)) continue;
    // No draw is queued on the old one, so compute can have that in its place.
    drop_next();
    if (try_reserve({slot, word.frame})) next_ = {slot, word.frame};
  }
}

std::optional<Ring::Frame> Ring::due_frame() const {
  // A receiver that takes another's place starts with what that one last showed.
  const uint64_t last =
      control().taken - (!shown_ && mode_ == GPB_RING_NEWEST && control().taken != 0 ? 1 : 0);
  std::optional<Frame> best;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    const SlotWord word = control().slots.at(slot);
    const bool due = mode_ == GPB_RING_NEWEST ? word.frame > (best ? best->number : last)
                                              : word.frame == last + 1;
    if (due && word.use == SlotWord::kIdle) best = {slot, word.frame};
  }
  return best;
}

bool Ring::leaves_one_for_compute(uint32_t wanted) {
  if (mode_ != GPB_RING_NEWEST) return true;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    const SlotWord word = control().slots.at(slot);
    if (slot != wanted && word.use != SlotWord::kReading && is_drawn(slot)) return true;
  }
  return false;
}

std::optional<Ring::Frame> Ring::try_take_next() {
  while (true) {
    const std::optional<Frame> frame = next_ ? next_ : due_frame();
    if (!frame || (!next_ && !leaves_one_for_compute(frame->slot))) return std::nullopt;
    if (!next_ && !try_reserve(*frame)) continue;
    next_ = frame;
    if (!is_ready(frame->slot)) return std::nullopt;
    if (peer_locks_.empty() || !peer_locks_[frame->slot]->was_cut_short()) return frame;
    if (mode_ == GPB_RING_EVERY) control().taken = frame->number;
    next_.reset();
    set_idle({frame->slot, 0});
  }
}

std::optional<Ring::Frame> Ring::try_take_shown() const {
  const bool would_hold_both = next_ && mode_ == GPB_RING_NEWEST;
  return shown_ && (reserved_ || (!would_hold_both && try_reserve(*shown_))) ? shown_
                                                                             : std::nullopt;
}

gpb_frame Ring::begin(bool with_turn, const Deadline& deadline) {
  const std::unique_lock lock(graphics_mutex_, std::try_to_lock);
  if (!lock || drawing_)
    throw Error(GPB_ERROR_HELD, "the ring is in use by graphics", "end that turn first");
  claim(control().consumer, "draws");
  refresh_next();
  const std::optional<Frame> fresh = await(deadline, &Ring::try_take_next);
  const std::optional<Frame> chosen = fresh ? fresh : try_take_shown();
  gpb_frame result{};
  result.slot = GPB_NO_SLOT;
  if (!chosen) return result;

  const Frame frame = *chosen;
  try {
    const auto slot = handles::get<Resource>(slots()[frame.slot]);
    graphics_of(*slot).require_context();
    if (!is_gl_) is_gl_ = graphics_of(*slot).is_current();
    if (with_turn) {
      const auto queue = lock_queue(&graphics_of(*slot));
      turns::begin(graphics_of(*slot), Batch(*slot));
    }
  } catch (...) {
    if (!fresh && !reserved_) set_idle(frame);
    wake();
    throw;
  }
  if (fresh) {
    if (shown_ && reserved_) set_idle(*shown_);
    shown_ = std::exchange(next_, std::nullopt);
    control().taken = frame.number;
  }
  drawing_ = reserved_ = true;
  owns_turn_ = with_turn;
  wake();
  result.slot = frame.slot;
  result.number = frame.number;
  result.flags = fresh ? GPB_FRAME_IS_NEW : 0;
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
    if (owns_turn_ && slot->state() == State::kDrawing) turns::end(graphics_of(*slot), batch);
    if (slot->in_turn()) {
      throw Error(GPB_ERROR_HELD, "the slot is still in a turn of the caller's", "end that first");
    }
    const std::scoped_lock sync_points(sync_points_mutex_);
    drawn_.at(frame.slot) = slot->sync_point;
    // A Vulkan submission may wait for what compute has yet to do, so waiting for it could
    // deadlock.
    if (is_gl_ == true) last_draw_ = {frame.number, slot->sync_point};
  }
  drawing_ = false;
  reserved_ = keeps_shown();
  if (!reserved_) set_idle(frame);
  wake();
}

void Ring::drop_next() {
  if (next_) set_idle(*next_);
  next_.reset();
}

void Ring::drop_reservations() {
  if (shown_ && reserved_) set_idle(*shown_);
  reserved_ = false;
  drop_next();
}

}  // namespace gpb
