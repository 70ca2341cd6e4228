#include "core/ipc/peer_connection.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace gpb {
namespace {

os::SharedMemory open_described(os::Handle handle, uint64_t bytes,
                                const ParcelHeaderBytes& description) {
  std::optional<os::SharedMemory> memory = os::SharedMemory::open(std::move(handle), bytes);
  if (!memory ||
      reinterpret_cast<const ControlBlock*>(memory->data())->description != description) {
    throw Error(GPB_ERROR_INVALID_OS_HANDLE, "the description is not that of the first descriptor",
                "pass on the description and the descriptors unchanged, and in their order");
  }
  return std::move(*memory);
}

}  // namespace

PeerConnection::PeerConnection(const ParcelHeaderBytes& description, uint64_t payload)
    : role_(PeerRole::kSender), memory_(os::SharedMemory::create(kPayloadOffset + payload)) {
  control().description = description;
  announce();
  arrive();
}

PeerConnection::PeerConnection(const ParcelHeaderBytes& description, uint64_t payload,
                               os::Handle memory)
    : role_(PeerRole::kReceiver),
      memory_(open_described(std::move(memory), kPayloadOffset + payload, description)) {
  announce();
}

void PeerConnection::arrive() {
  arrived_ = true;
  const ControlBlock::Presence before = presence(role_);
  if (before != ControlBlock::kExpected) clear_up_after_receiver(before == ControlBlock::kPresent);
  presence(role_) = ControlBlock::kPresent;
}

PeerConnection::~PeerConnection() {
  if (arrived_ && lock_.is_held()) presence(role_) = ControlBlock::kLeft;
}

void PeerConnection::announce() {
  if (!lock_.take(memory_, static_cast<uint32_t>(role_))) {
    throw Error(GPB_ERROR_HELD, "another receiver has the parcel open", "have it close first");
  }
}

void PeerConnection::clear_up_after_receiver(bool killed) const {
  for (PeerLockControl& peer_lock : control().peer_locks) {
    const uint64_t turn = peer_lock.turn;
    if (killed && peer_lock.turn_of == role_) peer_lock.forgiven = turn;
    PeerRole gone = role_;
    peer_lock.holder.compare_exchange_strong(gone, PeerRole::kNobody);
  }
  RingControl& ring = control().ring;
  const bool produced = ring.producer == role_;
  const bool consumed = ring.consumer == role_;
  for (std::atomic<SlotWord>& slot : ring.slots) {
    const SlotWord word = slot;
    if (produced) ring.published = std::max<uint64_t>(ring.published, word.frame);
    if (word.use == SlotWord::kWriting ? produced : word.use == SlotWord::kReading && consumed) {
      slot = {word.frame, SlotWord::kIdle};
    }
  }
  if (produced) ring.producer = PeerRole::kNobody;
  if (consumed) ring.consumer = PeerRole::kNobody;
}

bool PeerConnection::other_is_gone() const {
  return presence(other()) != ControlBlock::kExpected &&
         lock_.is_free(static_cast<uint32_t>(other()));
}

void PeerConnection::report_gone() const {
  throw Error(GPB_ERROR_PEER_LOST, presence(other()) == ControlBlock::kLeft
                                       ? "the other process has closed its end"
                                       : "the other process has ended without closing its end");
}

}  // namespace gpb
