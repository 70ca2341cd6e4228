// The shared route to GL: Vulkan allocates, and CUDA and GL each import once.
#include <map>

#include "core/base/small_vector.hpp"
#include "gl/buffer.hpp"
#include "gl/external.hpp"
#include "gl/pixels.hpp"
#include "routes/gl/handoff.hpp"
#include "routes/shared/device_imports.hpp"
#include "routes/shared/memory_importer.hpp"
#include "routes/shared/shared_timeline.hpp"

namespace gpb::routes {
namespace {

/// A memory object, and a buffer over its start.
std::shared_ptr<gl::Name> import_buffer(const std::shared_ptr<gl::Context>& context,
                                        const vulkan::Exported& exported, uint64_t bytes) {
  struct Both {
    gl::Name memory;
    gl::Name buffer;
  };
  gl::Name memory = gl::import_memory(context, exported.fd, exported.size, exported.dedicated);
  gl::Name buffer = gl::create_buffer_over(context, memory, bytes);
  const auto both = std::make_shared<Both>(Both{std::move(memory), std::move(buffer)});
  return {both, &both->buffer};
}

class SharedBuffer final : public GlBuffer {
 public:
  /// `exported` is null if the memory is someone else's.
  SharedBuffer(const std::shared_ptr<GlLink>& link, GlRange range, Memory compute,
               std::unique_ptr<vulkan::Buffer> exported)
      : GlBuffer(link, std::move(range)), exported_(std::move(exported)) {
    storage_ = std::move(compute);
  }

  ~SharedBuffer() override {
    best_effort("wait for a GL buffer's last turn", [&] { mark.wait(); });
  }

  void download(void* destination) override {
    gl::read_buffer_uncached(downcast<GlLink>(link()).context(), name(), offset_, layout_.bytes(),
                             destination);
  }
  void upload(const void* source) override {
    gl::write_buffer_by_copy(name(), offset_, layout_.bytes(), source);
  }

  void export_memory(gpb_external_memory_desc& desc) override {
    exported_ ? exported_->allocation().describe(desc) : GlBuffer::export_memory(desc);
  }

 private:
  std::unique_ptr<vulkan::Buffer> exported_;
};

class SharedImage final : public GlImage {
 public:
  SharedImage(const std::shared_ptr<GlLink>& link, const ImageShape& shape,
              std::unique_ptr<vulkan::Image> exported, gl::Name memory)
      : GlImage(link, GlPicture::create(link->context(), shape, memory.get())),
        exported_(std::move(exported)),
        memory_(std::move(memory)),
        mapped_(map_image(link->device(), *exported_, shape)) {}

  ~SharedImage() override {
    best_effort("wait for a texture's last turn", [&] { mark.wait(); });
  }

  bool has_lasting_address() const override { return true; }
  void move(PixelPlan plan, Stream stream) override {
    mapped_->level(plan.level).move(plan, stream);
  }
  gpb_image_cuda cuda_handles(uint32_t level) override { return mapped_->level(level).handles(); }
  void export_memory(gpb_external_memory_desc& desc) override {
    exported_->allocation().describe(desc);
  }

 private:
  void move_packed(const PixelPlan& box, std::byte* packed) override {
    if (box.writes_image) {
      GlImage::move_packed(box, packed);
    } else {
      gl::read_uncached(gl_link_.context(), name(), shape_, box, packed);
    }
  }

  std::unique_ptr<vulkan::Image> exported_;
  gl::Name memory_;
  std::unique_ptr<MappedImage> mapped_;
};

class SharedLink final : public GlLink, public Sharing {
 public:
  SharedLink(Graphics& graphics, std::shared_ptr<gl::Context> context,
             std::shared_ptr<vulkan::Context> exporter)
      : GlLink(GPB_ROUTE_SHARED, graphics, std::move(context)),
        exporter_(std::move(exporter)),
        compute_(exporter_, device()) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlLink> self,
                                        const Layout& layout) override {
    auto exported = std::make_unique<vulkan::Buffer>(exporter_, layout.room(),
                                                     vulkan::buffer_usage(0), false, true);
    const vulkan::Allocation& allocation = exported->allocation();
    auto name = import_buffer(
        context(),
        {allocation.export_fd(), allocation.size(), allocation.type(), allocation.dedicated()},
        layout.room());
    Memory compute = map_new_memory(device(), allocation);
    return std::make_shared<SharedBuffer>(self, GlRange{std::move(name), layout},
                                          std::move(compute), std::move(exported));
  }

  std::shared_ptr<Image> create_image(std::shared_ptr<GlLink> self,
                                      const ImageShape& shape) override {
    vulkan::Commands commands(exporter_);
    auto exported = std::make_unique<vulkan::Image>(exporter_, shape, commands, true);
    gl::Name memory = import(exported->allocation());
    return std::make_shared<SharedImage>(self, shape, std::move(exported), std::move(memory));
  }

  const std::shared_ptr<vulkan::Context>& vulkan() const override { return exporter_; }

  std::any import_storage(const vulkan::Exported& memory, uint64_t bytes,
                          uint32_t /*vulkan_usage*/) override {
    return import_buffer(context(), memory, bytes);
  }

  std::shared_ptr<Buffer> lay_over(const std::shared_ptr<Sharing>& self, const std::any& storage,
                                   uint64_t offset, const Layout& layout, Memory compute) override {
    return std::make_shared<SharedBuffer>(
        std::shared_ptr<GlLink>(self, this),
        GlRange{std::any_cast<std::shared_ptr<gl::Name>>(storage), layout, offset},
        std::move(compute), nullptr);
  }

  std::shared_ptr<Image> import_image(const std::shared_ptr<Sharing>& self,
                                      const vulkan::Exported& memory,
                                      const ImageShape& shape) override {
    if (shape.has(GPB_IMAGE_BGRA))
      throw Error(GPB_ERROR_UNSUPPORTED, "GL cannot import a BGRA image");
    auto twin = std::make_unique<vulkan::Image>(exporter_, shape, memory);
    gl::Name imported = import(twin->allocation());
    return std::make_shared<SharedImage>(std::shared_ptr<GlLink>(self, this), shape,
                                         std::move(twin), std::move(imported));
  }

  void signal(Resource& resource, const Mark& mark) override {
    const Names names(std::array{&resource});
    const std::scoped_lock lock(mutex_);
    signal(mark, names);
  }

  void acquire(Group group, Stream stream) override { compute_.acquire(group, stream); }
  void release(Group group, Stream stream) override { compute_.release(group, stream); }

  void begin(Group group) override {
    const uint64_t id = gl::Context::current_id();
    Scratch<Mark, 4> marks;
    collect_marks(marks, group, id);
    if (marks.empty()) return;
    const Names names(group);
    const std::scoped_lock lock(mutex_);
    for (const Mark& mark : marks) {
      imported(mark.timeline).wait(mark.value, names);
    }
    for (Resource* resource : group) resource->mark_seen_by = id;
  }

  void end(Group group) override {
    begin(group);  // nothing to do, unless another context of the share group began the turn
    const uint64_t id = gl::Context::current_id();
    const Names names(group);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Lane>& lane = context_lanes_[id];
    if (!lane) lane = std::make_shared<Lane>(exporter_, &device());
    const Mark mark{lane, lane->submitted + 1};
    signal(mark, names);
    lane->submitted = mark.value;
    set_marks(group, mark, id);
  }

 private:
  struct Names : gl::Contents {
    explicit Names(Group group) {
      for (Resource* resource : group) {
        if (resource->as_linear() != nullptr) {
          buffers.push_back(downcast<SharedBuffer>(*resource).name());
        } else {
          textures.push_back(downcast<SharedImage>(*resource).name());
          layouts.push_back(GL_LAYOUT_GENERAL_EXT);
        }
      }
    }
  };

  /// An error does not say whether GL will signal all the same, and a value must not come twice.
  void signal(const Mark& mark, const Names& names) {
    const gl::Semaphore& semaphore = imported(mark.timeline);
    try {
      semaphore.signal(mark.value, names);
    } catch (const Error&) {
      gl::finish(Deadline());
      if (mark.timeline->reached() < mark.value) throw;
      log::failure(GPB_LOG_WARNING, "signal from GL without an error");
    }
  }

  gl::Name import(const vulkan::Allocation& allocation) const {
    return gl::import_memory(context(), allocation.export_fd(), allocation.size(),
                             allocation.dedicated());
  }

  /// The key holds the lane's control block, so a later lane cannot be mistaken for it.
  const gl::Semaphore& imported(const std::shared_ptr<Timeline>& lane) {
    const auto found = imports_.find(lane);
    if (found != imports_.end()) return found->second;
    std::erase_if(imports_, [](const auto& entry) { return entry.first.expired(); });
    return imports_.try_emplace(lane, context(), downcast<Lane>(*lane).export_fd()).first->second;
  }

  std::shared_ptr<vulkan::Context> exporter_;
  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Lane>> context_lanes_;
  std::map<std::weak_ptr<Timeline>, gl::Semaphore, std::owner_less<>> imports_;
  // Last, so that streams finish with the lanes above before those are destroyed.
  ComputeLanes compute_;
};

}  // namespace

std::unique_ptr<GlLink> create_shared_link(Graphics& graphics, std::shared_ptr<gl::Context> context,
                                           std::shared_ptr<vulkan::Context> exporter) {
  return std::make_unique<SharedLink>(graphics, std::move(context), std::move(exporter));
}

}  // namespace gpb::routes
