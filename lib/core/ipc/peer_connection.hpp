// The memory that two processes share for one ring or object, and whether the other is still there.
#pragma once

#include <span>

#include "core/ipc/control_block.hpp"
#include "core/os/shared_memory.hpp"

namespace gpb {

class Meeting : Immovable {
 public:
  /// The sender's. After the board come `payload` bytes.
  Meeting(const DescriptionBytes& description, uint64_t payload);
  /// The receiver's. It takes the place of an earlier receiver that is gone.
  Meeting(const DescriptionBytes& description, uint64_t payload, os::Handle memory);
  ~Meeting();

  Side side() const { return side_; }
  Side other() const { return side_ == Side::kSender ? Side::kReceiver : Side::kSender; }
  Board& board() const { return *reinterpret_cast<Board*>(memory_.data()); }
  std::byte* payload() const { return memory_.data() + kPayloadOffset; }
  os::Handle export_fd() const { return memory_.handle().duplicate(); }

  /// The receiver has opened all of the parcel. One that fails before this was never there.
  void arrive();
  /// For a wait that is not `done`. False while the other side may yet act. Once that is gone, its
  /// last act may have been enough: true if so, else GPB_ERROR_PEER_LOST.
  template <class Done>
  bool last_look(Done& done) const {
    if (!other_is_gone()) return false;
    if (!done()) report_gone();
    return true;
  }

 private:
  static constexpr uint64_t kPayloadOffset = 4096;
  static_assert(sizeof(Board) <= kPayloadOffset);

  /// Whether the other side came, and has closed it or ended. A stopped process is still there.
  bool other_is_gone() const;
  [[noreturn]] void report_gone() const;
  void announce();
  void clear_up_after_receiver(bool killed) const;
  std::atomic<Board::Presence>& presence(Side side) const {
    return board().presence.at(side == Side::kSender ? 0 : 1);
  }

  Side side_;
  bool arrived_ = false;
  os::SharedMemory memory_;
  os::PresenceLock lock_;
};

}  // namespace gpb
