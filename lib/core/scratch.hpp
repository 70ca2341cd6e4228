// A list for the length of one call, which stays off the heap while it is short.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <vector>

namespace gpb {

template <size_t bytes>
struct StackArena {
  alignas(std::max_align_t) std::array<std::byte, bytes> storage;
  std::pmr::monotonic_buffer_resource resource{storage.data(), bytes};
};

template <class Item, size_t inline_items = 32>
class Scratch : StackArena<sizeof(Item) * inline_items>, public std::pmr::vector<Item> {
 public:
  Scratch() : std::pmr::vector<Item>(&this->resource) { this->reserve(inline_items); }
};

}  // namespace gpb
