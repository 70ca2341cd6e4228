#include "core/meeting.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <system_error>

#include "core/error.hpp"

namespace gpb {
namespace {

constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

[[noreturn]] void fail(const char* what) {
  const bool ran_out = errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == ENOSPC;
  throw Error(ran_out ? GPB_ERROR_OUT_OF_MEMORY : GPB_ERROR_UNSUPPORTED,
              text("cannot ", what, ": ", std::generic_category().message(errno)));
}

/// A forked child, such as a data loader's worker, must not keep its parent's place.
struct Locks {
  Locks() {
    pthread_atfork([] { immortal<Locks>().mutex.lock(); }, [] { immortal<Locks>().mutex.unlock(); },
                   [] {
                     auto& locks = immortal<Locks>();
                     for (Fd* lock : locks.held) *lock = Fd();
                     locks.mutex.unlock();
                   });
  }

  std::mutex mutex;
  std::set<Fd*> held;
};

flock byte_of(Side side) {
  return {.l_type = F_WRLCK,
          .l_whence = SEEK_SET,
          .l_start = static_cast<off_t>(side),
          .l_len = 1,
          .l_pid = 0};
}

}  // namespace

Meeting::Meeting(const DescriptionBytes& description, uint64_t payload)
    : side_(Side::kSender), memory_(memfd_create("gpubaton", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (!memory_.valid() ||
      ftruncate(memory_.get(), static_cast<off_t>(kPayloadOffset + payload)) != 0 ||
      fcntl(memory_.get(), F_ADD_SEALS, kSeals) != 0) {
    fail("make memory to share with another process");
  }
  map(payload);
  board().description = description;
  announce();
  arrive();
}

Meeting::Meeting(const DescriptionBytes& description, uint64_t payload, Fd memory)
    : side_(Side::kReceiver), memory_(std::move(memory)) {
  struct stat file{};
  const bool fits = fcntl(memory_.get(), F_GET_SEALS) == kSeals &&
                    fstat(memory_.get(), &file) == 0 &&
                    std::cmp_equal(file.st_size, kPayloadOffset + payload);
  if (fits) map(payload);
  if (!fits || board().description != description) {
    throw Error(GPB_ERROR_INVALID_OS_HANDLE, "the description is not that of the first descriptor",
                "pass on the description and the descriptors unchanged, and in their order");
  }
  announce();
}

void Meeting::arrive() {
  arrived_ = true;
  const Board::Presence before = presence(side_);
  if (before != Board::kExpected) clear_up_after_receiver(before == Board::kPresent);
  presence(side_) = Board::kPresent;
}

Meeting::~Meeting() {
  auto& locks = immortal<Locks>();
  const std::scoped_lock lock(locks.mutex);
  if (arrived_ && lock_.valid()) presence(side_) = Board::kLeft;
  locks.held.erase(&lock_);
  lock_ = Fd();
}

void Meeting::map(uint64_t payload) {
  const uint64_t bytes = kPayloadOffset + payload;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  if (pages == MAP_FAILED) fail("map the memory that is shared with the other process");
  mapping_ = {static_cast<std::byte*>(pages), [bytes](std::byte* start) { munmap(start, bytes); }};
}

// The lock belongs to an opening of the file, and all copies of a descriptor share one. So it takes
// an opening of our own.
void Meeting::announce() {
  auto& locks = immortal<Locks>();
  const std::scoped_lock lock(locks.mutex);
  Fd own(open(text("/proc/self/fd/", memory_.get()).c_str(), O_RDWR | O_CLOEXEC));
  if (!own.valid()) fail("open the shared memory through /proc");
  if (flock byte = byte_of(side_); fcntl(own.get(), F_OFD_SETLK, &byte) != 0) {
    if (errno != EAGAIN && errno != EACCES) fail("lock the shared memory");
    throw Error(GPB_ERROR_HELD, "another receiver has the parcel open", "have it close first");
  }
  locks.held.insert(&lock_);
  lock_ = std::move(own);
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
  if (presence(other()) == Board::kExpected) return false;
  flock byte = byte_of(other());
  return fcntl(lock_.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type == F_UNLCK;
}

void Meeting::report_gone() const {
  throw Error(GPB_ERROR_PEER_LOST, presence(other()) == Board::kLeft
                                       ? "the other process has closed its end"
                                       : "the other process has ended without closing its end");
}

}  // namespace gpb
