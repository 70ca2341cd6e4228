// The shared route to GL: Vulkan allocates, and CUDA and GL each import once.
#include <map>

#include "core/scratch.hpp"
#include "gl/buffer.hpp"
#include "gl/external.hpp"
#include "routes/gl_link.hpp"
#include "routes/lanes.hpp"
#include "routes/vulkan_buffer.hpp"

namespace gpb::routes {
namespace {

class SharedBuffer final : public GlBuffer {
 public:
  SharedBuffer(const std::shared_ptr<GlLink>& link, const Layout& layout,
               std::unique_ptr<vulkan::Buffer> exported, gl::Name memory)
      : GlBuffer(link,
                 GlRange::whole(gl::create_buffer_over(link->context(), memory, layout.bytes()),
                                layout)),
        exported_(std::move(exported)),
        memory_(std::move(memory)) {
    storage_ = share_with_cuda(exported_->allocation(), device());
  }

  ~SharedBuffer() override {
    attempt([&] { mark.wait(); });
  }

  void download(void* destination) override {
    gl::read_buffer_uncached(static_cast<GlLink&>(link()).context(), name(), layout_.bytes(),
                             destination);
  }

  void export_memory(gpb_external_memory_desc& desc) override {
    exported_->allocation().describe(desc);
  }

 private:
  std::unique_ptr<vulkan::Buffer> exported_;
  gl::Name memory_;
};

class SharedLink final : public GlLink {
 public:
  SharedLink(Graphics& graphics, std::shared_ptr<gl::Context> context,
             std::shared_ptr<vulkan::Context> exporter)
      : GlLink(GPB_ROUTE_SHARED, graphics, std::move(context)),
        exporter_(std::move(exporter)),
        compute_(exporter_, cuda::as_cuda(device())) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlLink> self,
                                        const Layout& layout) override {
    auto exported = std::make_unique<vulkan::Buffer>(exporter_, layout.bytes(),
                                                     vulkan::buffer_usage(0), false, true);
    const vulkan::Allocation& allocation = exported->allocation();
    gl::Name memory = gl::import_memory(context(), allocation.export_fd(), allocation.size(),
                                        allocation.dedicated());
    return std::make_shared<SharedBuffer>(self, layout, std::move(exported), std::move(memory));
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
      imported(static_cast<const Lane&>(*mark.timeline)).wait(mark.value, names.buffers);
    }
    for (Resource* resource : group) resource->mark_seen_by = id;
  }

  void end(Group group) override {
    begin(group);  // nothing to do, unless another context of the share group began the turn
    const uint64_t id = gl::Context::current_id();
    const Names names(group);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Lane>& lane = context_lanes_[id];
    if (!lane) lane = std::make_shared<Lane>(exporter_, &cuda::as_cuda(device()));
    imported(*lane).signal(lane->submitted + 1, names.buffers);
    set_marks(group, {lane, ++lane->submitted}, id);
  }

 private:
  struct Names {
    explicit Names(Group group) {
      for (const Resource* resource : group) {
        buffers.push_back(static_cast<const GlBuffer*>(resource)->name());
      }
    }
    Scratch<GLuint> buffers;
  };

  const gl::Semaphore& imported(const Lane& lane) {
    const auto found = imports_.find(&lane);
    if (found != imports_.end()) return found->second;
    return imports_.try_emplace(&lane, context(), lane.export_fd()).first->second;
  }

  std::shared_ptr<vulkan::Context> exporter_;
  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Lane>> context_lanes_;
  std::map<const Lane*, gl::Semaphore> imports_;
  // Last, so that streams finish with the lanes above before those are destroyed.
  ComputeLanes compute_;
};

}  // namespace

std::unique_ptr<GlLink> create_shared_link(Graphics& graphics, std::shared_ptr<gl::Context> context,
                                           std::shared_ptr<vulkan::Context> exporter) {
  return std::make_unique<SharedLink>(graphics, std::move(context), std::move(exporter));
}

}  // namespace gpb::routes
