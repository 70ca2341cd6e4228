#include "core/base/handles.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <thread>
#include <vector>

namespace gpb::handles {
namespace {

// Bit 62 keeps every handle away from user-space addresses; then 38 bits of generation, 24 of slot.
constexpr uint64_t kTag = uint64_t{1} << 62;
constexpr unsigned kSlotBits = 24;
constexpr uint64_t kSlots = uint64_t{1} << kSlotBits;
constexpr uint64_t kNoSlot = kSlots;

struct Slot {
  std::shared_ptr<Object> object;
  uint64_t generation = 0;
  uint64_t references = 0;
  uint64_t next_free = kNoSlot;
};

/// Every call takes the table's lock, for a few instructions. With std::mutex, taking pinned memory
/// from the pool and closing it is about a fifth slower.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) {
      std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

struct Table {
  SpinLock mutex;
  std::vector<Slot> slots;
  uint64_t first_free = kNoSlot;

  Slot& slot(gpb_object handle, const char* expected) {
    if (handle == nullptr) {
      throw Error(GPB_ERROR_INVALID_HANDLE,
                  text("expected ", expected, ", but the handle is NULL"));
    }
    const uint64_t bits = std::bit_cast<uint64_t>(handle) ^ kTag;
    const uint64_t index = bits % kSlots;
    const uint64_t generation = bits >> kSlotBits;
    if (index < slots.size()) {
      Slot& found = slots[index];
      if (generation == found.generation && found.object) return found;
      if (generation < found.generation) {
        throw Error(GPB_ERROR_CLOSED, text("expected ", expected, ", but the handle was closed"));
      }
    }
    throw Error(GPB_ERROR_INVALID_HANDLE,
                text("expected ", expected, ", but ", handle, " is not a gpubaton handle"));
  }
};

}  // namespace

gpb_object open(std::shared_ptr<Object> object) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  if (table.first_free == kNoSlot) {
    if (table.slots.size() == kSlots) {
      throw Error(GPB_ERROR_OUT_OF_MEMORY, text(kSlots, " handles are open"), "close some");
    }
    table.slots.emplace_back();
    table.first_free = table.slots.size() - 1;
  }
  const uint64_t index = table.first_free;
  Slot& slot = table.slots[index];
  table.first_free = slot.next_free;
  slot.object = std::move(object);
  slot.references = 1;
  return std::bit_cast<gpb_object>(kTag | (slot.generation << kSlotBits) | index);
}

void replace(gpb_object handle, std::shared_ptr<Object> object) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  table.slot(handle, "an object").object.swap(object);
}

void retain(gpb_object handle) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  ++table.slot(handle, "an object").references;
}

uint64_t use_count(gpb_object handle) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  const Slot& slot = table.slot(handle, "an object");
  return slot.references + std::max(slot.object.use_count() - 1, 0L);  // none owns a device
}

std::shared_ptr<Object> drop(gpb_object handle) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  Slot& slot = table.slot(handle, "an object");
  if (--slot.references != 0) return nullptr;
  ++slot.generation;
  slot.next_free = std::exchange(table.first_free, &slot - table.slots.data());
  return std::move(slot.object);
}

std::shared_ptr<Object> find(gpb_object handle, const char* expected) {
  auto& table = immortal<Table>();
  const std::scoped_lock lock(table.mutex);
  return table.slot(handle, expected).object;
}

}  // namespace gpb::handles
