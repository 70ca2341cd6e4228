#include "core/compute/memory_index.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <tuple>

#include "core/base/object.hpp"

namespace gpb::memory_index {
namespace {

/// By the size rounded up to a power of two, which bounds how far back a search must look; then by
/// address, and then by owner.
using Key = std::tuple<uint64_t, uintptr_t, uintptr_t>;

struct Index {
  struct Entry {
    uintptr_t end;
    std::weak_ptr<ComputeMemory> memory;
  };
  std::mutex mutex;
  std::map<Key, Entry> entries;
};

uintptr_t start_of(Range range) { return std::bit_cast<uintptr_t>(range.data()); }

Key key_of(Range range, const ComputeMemory* memory) {
  return {std::bit_ceil(range.size()), start_of(range), std::bit_cast<uintptr_t>(memory)};
}

}  // namespace

void add(Range range, const std::shared_ptr<ComputeMemory>& memory) {
  auto& index = immortal<Index>();
  const std::scoped_lock lock(index.mutex);
  index.entries[key_of(range, memory.get())] = {start_of(range) + range.size(), memory};
}

void remove(Range range, const ComputeMemory* memory) {
  auto& index = immortal<Index>();
  const std::scoped_lock lock(index.mutex);
  index.entries.erase(key_of(range, memory));
}

void find(Range range, Found& found) {
  const uintptr_t start = start_of(range);
  auto& [mutex, entries] = immortal<Index>();
  const std::scoped_lock lock(mutex);
  for (auto next = entries.begin(); next != entries.end();) {
    const uint64_t size = std::get<0>(next->first);
    const auto last = entries.lower_bound({size, start + range.size(), 0});
    for (next = entries.lower_bound({size, start - std::min(start, size), 0}); next != last;
         ++next) {
      if (next->second.end <= start) continue;
      // Its place comes first: dropping the last reference under the lock would call `remove`.
      std::shared_ptr<ComputeMemory>& place = found.emplace_back();
      place = next->second.memory.lock();
      if (!place) found.pop_back();
    }
    next = entries.lower_bound({size + 1, 0, 0});
  }
}

}  // namespace gpb::memory_index
