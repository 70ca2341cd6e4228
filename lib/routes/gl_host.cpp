// The host and staged routes to GL. A GL fence can only be awaited with the context current, so it
// is `end` that blocks, and compute needs no context.
#include <algorithm>
#include <optional>

#include "gl/buffer.hpp"
#include "routes/buffer_copy.hpp"
#include "routes/gl_link.hpp"
#include "routes/unsent_writes.hpp"

namespace gpb::routes {
namespace {

size_t hash_of(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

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

  // The caller's buffer outlives us, and is still owed compute's last turn. But by the time that
  // its context is current, the caller may have written something newer.
  ~CopiedBuffer() override {
    attempt([&] {
      note(Age::kSame);
      if (!wrapped() || !changed_) return;
      context().delete_soon([name = name(), at = range(), copy = storage_, before = fingerprint_] {
        if (glIsBuffer(name) == GL_FALSE) return;
        if (before) {
          std::vector<std::byte> now(at.bytes);
          gl::read_buffer(name, at.offset, at.bytes, now.data());
          if (before != hash_of(now)) return;
        }
        gl::write_buffer(name, at.offset, at.bytes, copy.get());
      });
    });
  }

  void leave_graphics() override {
    note(Age::kSame);
    copy_->for_parts_older_than(Age::kNewerOnHost, range(), [&](Range part) {
      gl::read_buffer(name(), part.offset, part.bytes, copy_->on_host.get() + part.offset);
      stats::host_bytes.add(part.bytes);
    });
    fingerprint_.reset();
    if (wrapped() && !implied) fingerprint_ = hash_of({storage_.get(), layout_.bytes()});
  }

  void enter_compute(Stream stream) override {
    if (mirror_) {
      note(Age::kNewerOnHost);  // takes back what an acquire that failed has noted
      copy_->for_parts_older_than(Age::kNewerInCompute, range(), [&](Range part) {
        device().copy(copy_->on_device.get() + part.offset, copy_->on_host.get() + part.offset,
                      part.bytes, stream);
        stats::host_bytes.add(part.bytes);
      });
    }
    note(Age::kNewerInCompute);
  }

  void leave_compute(Stream stream) override {
    GlBuffer::leave_compute(stream);
    changed_ = true;
    note(Age::kNewerOnHost);
  }

  void enter_graphics() override {
    if (changed_) {
      upload(storage_.get());
      stats::host_bytes.add(layout_.bytes());
    }
    changed_ = false;
    note(Age::kSame);
  }

 private:
  using Age = BufferCopy::Age;
  using Range = BufferCopy::Range;

  gl::Context& context() const { return *static_cast<GlLink&>(link()).context(); }
  Range range() const { return {offset_, layout_.bytes()}; }
  void note(Age age) {
    if (wrapped()) copy_->note(this, range(), age);
  }

  void follow_storage() override {
    if (copy_) note(Age::kSame);
    copy_ = wrapped() ? BufferCopy::of(context(), name(), device())
                      : std::make_shared<BufferCopy>(device(), gl::buffer_size(name()));
    storage_ = Memory(copy_, copy_->on_host.get() + offset_);
    if (copy_->on_device) mirror_ = Memory(copy_, copy_->on_device.get() + offset_);
    changed_ = false;
    if (state == State::kFree) state = State::kAmbient;  // the copy has to be fetched again
  }

  std::shared_ptr<BufferCopy> copy_;
  /// Whether compute has had the copy since GL last got it.
  bool changed_ = false;
  /// Of what GL had when it handed the buffer over to another thread.
  std::optional<size_t> fingerprint_;
};

/// Of the first MiB of each level. All of it would double the cost of a turn.
size_t fingerprint(const ImageShape& shape, const UnsentWrites::Move& move) {
  constexpr uint64_t kBytes = uint64_t{1} << 20;
  const uint64_t texel = uint64_t{dtype_info(shape->dtype).size} * shape->channels;
  std::vector<std::byte> seen;
  for (uint32_t level = 0; level < shape->levels; ++level) {
    PixelPlan box{};
    box.level = level;
    uint64_t bytes = texel;
    for (size_t axis = 0; axis < 3; ++axis) {
      box.extent[axis] = std::clamp<uint64_t>(kBytes / bytes, 1, shape.extent(level).at(axis));
      bytes *= box.extent[axis];
    }
    seen.resize(seen.size() + bytes);
    move(box, &seen[seen.size() - bytes]);
  }
  return hash_of(seen);
}

/// Unless this thread will do graphics' half, writes wait in host memory for graphics' turn, so
/// that they need no context.
class CopiedImage final : public GlImage {
 public:
  CopiedImage(const std::shared_ptr<GlLink>& link, GlPicture picture)
      : GlImage(link, std::move(picture)) {}

  ~CopiedImage() override {
    if (!wrapped() || unsent_.empty()) return;
    attempt([&] {
      gl_link_.context()->delete_soon([shape = shape_, move = mover(), before = fingerprint_,
                                       unsent = std::move(unsent_)]() mutable {
        if (!before || before == fingerprint(shape, move)) unsent.send(move);
      });
    });
  }

  void move(PixelPlan plan, Stream stream) override {
    if (!plan.writes_image) gl_link_.context()->require_current();
    move_through_host(plan, stream, [&](const PixelPlan& box, std::byte* packed) {
      if (box.writes_image && !(implied && gl_link_.context()->is_current())) {
        unsent_.add(shape_, box, packed);
        return;
      }
      if (!unsent_.empty()) {
        enter_graphics();
        leave_graphics();
      }
      move_packed(box, packed);
    });
  }

  void enter_graphics() override {
    unsent_.send([&](const PixelPlan& box, std::byte* packed) { move_packed(box, packed); });
  }

  void leave_graphics() override {
    fingerprint_.reset();
    if (wrapped() && !implied) fingerprint_ = fingerprint(shape_, mover());
  }

 private:
  void follow_storage() override { unsent_ = {}; }

  UnsentWrites unsent_;
  std::optional<size_t> fingerprint_;
};

class HostLink final : public GlWrappingLink {
 public:
  HostLink(Graphics& graphics, std::shared_ptr<gl::Context> context)
      : GlWrappingLink(graphics.pairing().route, graphics, std::move(context)) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlLink> self,
                                        const Layout& layout) override {
    if (!device().is_host()) {
      return wrap_buffer(self, GlRange::whole(gl::create_buffer(context(), layout.room()), layout));
    }
    return std::make_shared<MappedBuffer>(self, layout,
                                          gl::create_host_buffer(context(), layout.room()));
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
