#include "core/ipc/peer_connection.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace gpb {
namespace {

os::SharedMemory open_described(os::Handle handle, uint64_t bytes,
                                const DescriptionBytes& description) {
  std::optional<os::SharedMemory> memory = os::SharedMemory::open(std::move(handle), bytes);
  if (!memory || reinterpret_cast<const Board*>(memory->data())->description != description) {
    throw Error(GPB_ERROR_INVALID_OS_HANDLE, "the description is not that of the first descriptor",
                "pass on the description and the descriptors unchanged, and in their order");
  }
  return std::move(*memory);
}

}  // namespace

Meeting::Meeting(const DescriptionBytes& description, uint64_t payload)
    : side_(Side::kSender), memory_(os::SharedMemory::create(kPayloadOffset + payload)) {
  board().description = description;
  announce();
  arrive();
}

Meeting::Meeting(const DescriptionBytes& description, uint64_t payload, os::Handle memory)
    : side_(Side::kReceiver),
      memory_(open_described(std::move(memory), kPayloadOffset + payload, description)) {
  announce();
}

void Meeting::arrive() {
  arrived_ = true;
  const Board::Presence before = presence(side_);
  if (before != Board::kExpected) clear_up_after_receiver(before == Board::kPresent);
  presence(side_) = Board::kPresent;
}

Meeting::~Meeting() {
  if (arrived_ && lock_.is_held()) presence(side_) = Board::kLeft;
}

void Meeting::announce() {
  if (!lock_.take(memory_, static_cast<uint32_t>(side_))) {
    throw Error(GPB_ERROR_HELD, "another receiver has the parcel open", "have it close first");
  }
}

void Meeting::clear_up_after_receiver(bool killed) const {
  for (BatonBoard& baton : board().batons) {
    const uint64_t turn = baton.turn;
    if (killed && baton.turn_of == side_) baton.forgiven = turn;
    Side gone = side_;
    baton.holder.compare_exchange_strong(gone, Side::kNobody);
  }
  RingBoard& ring = board().ring;
  const bool produced = ring.producer == side_;
  const bool consumed = ring.consumer == side_;
  for (std::atomic<SlotWord>& slot : ring.slots) {
    const SlotWord word = slot;
    if (produced) ring.published = std::max<uint64_t>(ring.published, word.frame);
    if (word.use == SlotWord::kWriting ? produced : word.use == SlotWord::kReading && consumed) {
      slot = {word.frame, SlotWord::kIdle};
    }
  }
  if (produced) ring.producer = Side::kNobody;
  if (consumed) ring.consumer = Side::kNobody;
}

bool Meeting::other_is_gone() const {
  return presence(other()) != Board::kExpected && lock_.is_free(static_cast<uint32_t>(other()));
}

void Meeting::report_gone() const {
  throw Error(GPB_ERROR_PEER_LOST, presence(other()) == Board::kLeft
                                       ? "the other process has closed its end"
                                       : "the other process has ended without closing its end");
}

}  // namespace gpb
