// Chooses which slot compute fills and which graphics draws. The turns themselves are the usual
// ones.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/handles.hpp"
#include "core/base/stats.hpp"
#include "core/turns/batch.hpp"
#include "core/turns/peer_lock.hpp"
#include "core/turns/ring_pace.hpp"

namespace gpb {

class Ring final : public Object {
 public:
  static constexpr const char* kNoun = "a ring";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_RING; }

  /// Retains the handles. If the slots came from another process, so does the ring's state.
  Ring(std::span<const gpb_object> slots, gpb_ring_mode mode, bool received = false);
  ~Ring() override;
  void on_close() noexcept override {
    closed_ = true;
    wake();
  }

  std::span<const gpb_object> slots() const { return slots_.all(); }
  Device& device() const { return *device_; }
  gpb_ring_info info() const;

  uint32_t acquire(std::span<const Stream> streams, const Deadline& deadline);
  void release(bool publish, std::span<const Stream> others = {});
  /// Without `with_turn`, graphics' turn on the slot is left to the caller.
  gpb_frame begin(bool with_turn, const Deadline& deadline);
  void end();

  /// Moves the ring's state to the connection of the peer locks that `give_peer_locks` gives its
  /// slots.
  void send(const std::function<void()>& give_peer_locks);

 private:
  struct Frame {
    uint32_t slot;
    uint64_t number;
  };

  /// The control block, as compute saw it while graphics may have been changing it.
  struct Look {
    std::array<SlotWord, GPB_MAX_SLOTS> slots;
    uint64_t taken;
    bool operator==(const Look&) const = default;
  };
  struct Draw {
    uint64_t frame = 0;
    SyncPoint end;
  };
  using Take = std::optional<Frame> (Ring::*)();

  RingControl& control() const { return *control_; }
  uint32_t size() const { return slots_.all().size(); }
  void take_peer_locks();
  void claim(std::atomic<PeerRole>& held_by, const char* verb) const;
  /// Waits until `take` gives a frame, or time runs out. Throws once nobody is left to make one.
  std::optional<Frame> await(const Deadline& deadline, Take take);
  /// After a change that the other side may be waiting for.
  void wake();

  bool is_drawn(uint32_t slot);
  bool is_ready(uint32_t slot) const { return peer_locks_.empty() || peer_locks_[slot]->ready(); }
  /// Whether compute could use it with no more waiting than the mode allows.
  bool is_free(uint32_t slot) {
    return (mode_ != GPB_RING_NEWEST || is_drawn(slot)) && is_ready(slot);
  }
  Look look() const;
  std::optional<Frame> oldest_spent(const Look& seen);
  /// Gives the slot, with the frame that was in it.
  std::optional<Frame> try_take_for_compute();

  /// Empty unless compute may be made to wait for it.
  Draw last_draw();
  /// Has compute's next turn on `slot` wait for the draw of the last frame too, if that is queued.
  void keep_in_step(Resource& slot);
  void time_frame(const Resource& slot);

  void refresh_next();
  std::optional<Frame> due_frame() const;
  /// In the newest mode, compute must always find a slot that no queued draw will read.
  bool leaves_one_for_compute(uint32_t wanted);
  std::optional<Frame> try_take_next();
  std::optional<Frame> try_take_shown() const;
  bool try_reserve(const Frame& frame) const;
  void set_idle(const Frame& frame) const {
    control().slots.at(frame.slot) = {frame.number, SlotWord::kIdle};
  }
  /// Whether graphics holds on to the last frame, so that it can always be drawn again.
  bool keeps_shown() const { return mode_ == GPB_RING_NEWEST && size() > 2; }
  void drop_next();
  void drop_reservations();

  handles::Owned slots_;
  Device* device_ = nullptr;
  gpb_ring_mode mode_;
  RingControl own_control_{};
  std::atomic<RingControl*> control_ = &own_control_;
  std::vector<std::shared_ptr<PeerLock>> peer_locks_;
  std::atomic<bool> closed_ = false;

  // Each side has a lock of its own, so that neither can hold up the other.
  std::mutex compute_mutex_;
  std::optional<uint32_t> writing_;
  std::optional<RingPace> pace_;

  std::mutex graphics_mutex_;
  std::optional<Frame> shown_;
  bool reserved_ = false;
  /// Reserved, and waiting for the other process's stream.
  std::optional<Frame> next_;
  bool drawing_ = false;
  bool owns_turn_ = false;
  /// Known from the first draw on.
  std::optional<bool> is_gl_;

  std::mutex wake_mutex_;
  std::condition_variable woken_;

  std::mutex sync_points_mutex_;
  /// The end of each slot's last draw.
  std::array<SyncPoint, GPB_MAX_SLOTS> drawn_;
  Draw last_draw_;

  Live<stats::rings> live_;
};

}  // namespace gpb
