// Device memory that graphics can draw from where it lies: ranges of blocks that Vulkan exports.
#pragma once

#include <map>
#include <optional>

#include "core/compute/compute_memory.hpp"
#include "routes/shared/memory_importer.hpp"

namespace gpb::routes {

class Block : Immovable {
 public:
  Block(Device& device, uint64_t bytes);
  ~Block();

  Device& device() const { return device_; }
  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }
  /// Imports it the first time. GL: needs the context current.
  std::any storage_in(MemoryImporter& graphics);

  /// Null if there is no room.
  std::byte* take(uint64_t bytes);
  void give_back(std::span<std::byte> range);

 private:
  Device& device_;
  uint64_t size_;
  vulkan::Buffer buffer_;
  Memory memory_;
  std::mutex mutex_;
  /// The start and length of each free range.
  std::map<std::byte*, uint64_t> free_;
  std::vector<std::weak_ptr<BlockImports>> importers_;
};

namespace arena {

/// Aligned to 512 bytes. All work on it must have run before it is dropped.
Memory allocate(Device& device, uint64_t bytes);

/// The block that has all of `range`, or null.
std::shared_ptr<Block> find(std::span<const std::byte> range);

}  // namespace arena

class DrawableAllocation final : public ComputeMemory {
 public:
  const char* noun() const override { return "device memory"; }
  gpb_kind kind() const override { return GPB_KIND_ALLOCATION; }

  DrawableAllocation(Device& device, const Layout& layout);
  ~DrawableAllocation() override;

 private:
  Memory memory_;
  Live<stats::allocations> live_;
};

}  // namespace gpb::routes
