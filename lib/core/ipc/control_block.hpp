// What the two sides of a ring, or of an object that was sent, tell each other. It may lie in
// memory that two processes map, either of which can be stopped or killed between any two
// instructions. So it has no lock, and nothing in it is used as an index or a size.
#pragma once

#include <gpubaton/gpubaton.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace gpb {

enum class PeerRole : uint32_t { kNobody, kSender, kReceiver };

/// A slot's frame number, or 0, and who is using it: one word, so that one exchange takes it.
struct SlotWord {
  enum Use : uint64_t { kIdle, kWriting, kReading };
  uint64_t frame : 62;
  Use use : 2;
  bool operator==(const SlotWord&) const = default;
};

struct RingControl {
  std::array<std::atomic<SlotWord>, GPB_MAX_SLOTS> slots;
  std::atomic<uint64_t> published;
  std::atomic<uint64_t> taken;
  std::atomic<PeerRole> producer;
  std::atomic<PeerRole> consumer;
};

struct PeerLockControl {
  std::atomic<PeerRole> holder;
  /// A side that has found it held, and so goes next.
  std::atomic<PeerRole> waiter;
  /// Who had the last turn. It is stored before the number.
  std::atomic<PeerRole> turn_of;
  /// The number of the last turn whose end was submitted.
  std::atomic<uint64_t> turn;
  /// Turns up to this one may never end, because their process was killed.
  std::atomic<uint64_t> forgiven;
};

using ParcelHeaderBytes = std::array<uint8_t, GPB_DESCRIPTION_SIZE>;

/// Its layout is part of the description's version.
struct ControlBlock {
  enum Presence : uint32_t { kExpected, kPresent, kLeft };
  ParcelHeaderBytes description;
  /// Of the sender, and of the receiver.
  std::array<std::atomic<Presence>, 2> presence;
  RingControl ring;
  std::array<PeerLockControl, GPB_MAX_SLOTS> peer_locks;
};

static_assert(std::atomic<SlotWord>::is_always_lock_free);

}  // namespace gpb
