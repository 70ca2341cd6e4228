// What a handoff on the shared route can do with memory that it did not allocate.
#pragma once

#include <any>
#include <map>
#include <mutex>

#include "core/turns/buffer.hpp"
#include "core/turns/graphics.hpp"
#include "core/turns/image.hpp"
#include "vulkan/allocation.hpp"

namespace gpb::routes {

class Block;

/// One graphics object's imports of the arena's blocks. A block takes its own out when it is freed.
struct BlockImports {
  std::mutex mutex;
  std::map<const Block*, std::any> by_block;
  /// Where the last few copies went, so that the next need not allocate.
  std::vector<std::shared_ptr<Block>> for_copies;
};

class MemoryImporter {
 public:
  /// A base of each kind of graphics object.
  class Owner {
   public:
    virtual std::shared_ptr<MemoryImporter> memory_importer() = 0;

   protected:
    ~Owner() = default;
  };

  /// Null unless the objects of `graphics` get the shared route. It keeps `graphics` alive.
  static std::shared_ptr<MemoryImporter> of(Graphics& graphics) {
    if (graphics.pairing().route != GPB_ROUTE_SHARED) return nullptr;
    return dynamic_cast<Owner&>(graphics).memory_importer();
  }

  virtual const std::shared_ptr<vulkan::Context>& vulkan() const = 0;
  /// After graphics' turn on `resource` has ended: signals a SharedTimeline as well.
  virtual void signal(Resource& resource, const SyncPoint& sync_point) = 0;

  /// A GL name or a VkBuffer over the first `bytes` of the memory.
  virtual std::any import_storage(const vulkan::Exported& memory, uint64_t bytes,
                                  uint32_t vulkan_usage) = 0;
  /// A buffer over a range of such storage, which `compute` addresses.
  virtual std::shared_ptr<Buffer> lay_over(const std::shared_ptr<MemoryImporter>& self,
                                           const std::any& storage, uint64_t offset,
                                           const Layout& layout, Memory compute) = 0;
  virtual std::shared_ptr<Image> import_image(const std::shared_ptr<MemoryImporter>& self,
                                              const vulkan::Exported& memory,
                                              const ImageShape& shape) = 0;

  const std::shared_ptr<BlockImports> blocks = std::make_shared<BlockImports>();

 protected:
  ~MemoryImporter() = default;
};

}  // namespace gpb::routes
