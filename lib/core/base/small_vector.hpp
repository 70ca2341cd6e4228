// A list for the length of one call, which stays off the heap while it is short.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace gpb {

/// Serves requests for exactly `count` items from `storage`. A vector makes one, to reserve them.
/// std::pmr would do the same, but its virtual calls cost a microsecond in each hand-off.
template <class Item, size_t count>
struct InlineAllocator {
  using value_type = Item;
  template <class Other>
  struct rebind {
    using other = InlineAllocator<Other, count>;
  };

  Item* allocate(size_t items) {
    return items == count ? static_cast<Item*>(storage) : std::allocator<Item>().allocate(items);
  }
  void deallocate(Item* first, size_t items) {
    if (items != count) std::allocator<Item>().deallocate(first, items);
  }
  bool operator==(const InlineAllocator&) const = default;

  void* storage;
};

template <size_t bytes>
struct InlineStorage {
  alignas(std::max_align_t) std::array<std::byte, bytes> storage;
};

template <class Item, size_t count = 16>
class SmallVector : InlineStorage<sizeof(Item[count])>,
                    public std::vector<Item, InlineAllocator<Item, count>> {
 public:
  SmallVector()
      : std::vector<Item, InlineAllocator<Item, count>>(
            InlineAllocator<Item, count>{this->storage.data()}) {
    this->reserve(count);
  }
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
};

}  // namespace gpb
