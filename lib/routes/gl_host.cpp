// The host and staged routes to GL. A GL fence can only be awaited with the context current, so it
// is `end` that blocks, and compute needs no context.
#include <algorithm>
#include <cstring>

#include "gl/buffer.hpp"
#include "routes/gl_link.hpp"

namespace gpb::routes {
namespace {

/// GL and the host device address the same bytes.
class MappedBuffer final : public GlBuffer {
 public:
  MappedBuffer(std::shared_ptr<GlLink> link, const Layout& layout, gl::HostBuffer made)
      : GlBuffer(std::move(link), {std::move(made.name), layout}) {
    storage_ = std::move(made.memory);
  }
};

/// Compute works on a copy. For a wrapped buffer that also means that an array which outlives its
/// turn points at memory of ours, not at a mapping that is gone.
class CopiedBuffer final : public GlBuffer {
 public:
  CopiedBuffer(std::shared_ptr<GlLink> link, GlRange range)
      : GlBuffer(std::move(link), std::move(range)) {
    follow_storage();
  }

  // The caller's buffer outlives us, and is still owed compute's last turn.
  ~CopiedBuffer() override {
    if (!wrapped() || !changed_) return;
    static_cast<GlLink&>(link()).context()->delete_soon(
        [name = name(), offset = offset_, size = layout_.bytes(), copy = storage_] {
          if (glIsBuffer(name) == GL_TRUE) gl::write_buffer(name, offset, size, copy.get());
        });
  }

  void leave_graphics() override {
    download(storage_.get());
    stats::host_bytes.add(layout_.bytes());
  }

  void leave_compute(Stream stream) override {
    GlBuffer::leave_compute(stream);
    changed_ = true;
  }

  void enter_graphics() override {
    if (!changed_) return;
    upload(storage_.get());
    stats::host_bytes.add(layout_.bytes());
    changed_ = false;
  }

 private:
  void follow_storage() override {
    storage_ = device().pinner().allocate(layout_.bytes(), false);
    std::memset(storage_.get(), 0, layout_.bytes());
    if (!device().is_host()) add_mirror();
    changed_ = false;
    if (state == State::kFree) state = State::kAmbient;  // the copy has to be fetched again
  }

  /// Whether compute has had the copy since GL last got it.
  bool changed_ = false;
};

/// Writes wait in host memory for graphics' turn, so that they need no context.
class CopiedImage final : public GlImage {
 public:
  CopiedImage(const std::shared_ptr<GlLink>& link, GlPicture picture)
      : GlImage(link, std::move(picture)) {}

  ~CopiedImage() override {
    if (!wrapped()) return;
    for (Write& write : writes_) move_packed_soon(write.box, std::move(write.packed));
  }

  void move(PixelPlan plan, Stream stream) override {
    if (!plan.writes_image) gl_link_.context()->require_current();
    move_through_host(plan, stream, [&](const PixelPlan& box, const Memory& packed) {
      if (box.writes_image) {
        std::erase_if(writes_, [&](const Write& earlier) { return same_box(earlier.box, box); });
        writes_.push_back({box, packed});
      } else {
        enter_graphics();
        move_packed(box, packed.get());
      }
    });
  }

  void enter_graphics() override {
    for (const Write& write : std::exchange(writes_, {}))
      move_packed(write.box, write.packed.get());
  }

 private:
  struct Write {
    PixelPlan box;
    Memory packed;
  };

  static bool same_box(const PixelPlan& a, const PixelPlan& b) {
    return a.level == b.level && std::ranges::equal(a.offset, b.offset) &&
           std::ranges::equal(a.extent, b.extent);
  }

  void follow_storage() override { writes_.clear(); }

  std::vector<Write> writes_;
};

class HostLink final : public GlWrappingLink {
 public:
  HostLink(Graphics& graphics, std::shared_ptr<gl::Context> context)
      : GlWrappingLink(graphics.pairing().route, graphics, std::move(context)) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlLink> self,
                                        const Layout& layout) override {
    if (!device().is_host()) {
      return wrap_buffer(self,
                         GlRange::whole(gl::create_buffer(context(), layout.bytes()), layout));
    }
    return std::make_shared<MappedBuffer>(self, layout,
                                          gl::create_host_buffer(context(), layout.bytes()));
  }

  std::shared_ptr<Buffer> wrap_buffer(std::shared_ptr<GlLink> self, GlRange range) override {
    return std::make_shared<CopiedBuffer>(self, std::move(range));
  }

  std::shared_ptr<Image> wrap_image(std::shared_ptr<GlLink> self, GlPicture picture) override {
    return std::make_shared<CopiedImage>(self, std::move(picture));
  }

  void acquire(Group /*group*/, Stream /*stream*/) override {}
  void release(Group /*group*/, Stream stream) override { device().synchronize(stream); }

  void end(Group /*group*/) override {
    glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    gl::finish(Deadline());
  }
};

}  // namespace

std::unique_ptr<GlWrappingLink> create_host_link(Graphics& graphics,
                                                 std::shared_ptr<gl::Context> context) {
  return std::make_unique<HostLink>(graphics, std::move(context));
}

}  // namespace gpb::routes
