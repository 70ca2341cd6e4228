// The host and staged routes to GL. A GL fence can only be awaited with the context current, so it
// is graphics' half that copies and blocks, and compute needs no context.
#include <algorithm>
#include <bit>
#include <optional>

#include "gl/buffer.hpp"
#include "gl/pixels.hpp"
#include "routes/gl/buffer_copy.hpp"
#include "routes/gl/handoff.hpp"
#include "routes/gl/unsent_writes.hpp"

namespace gpb::routes {
namespace {

/// GL and the host device address the same bytes.
class MappedBuffer final : public GlBuffer {
 public:
  MappedBuffer(std::shared_ptr<GlHandoff> handoff, const Layout& layout, gl::HostBuffer made)
      : GlBuffer(std::move(handoff), {std::move(made.name), layout}) {
    storage_ = std::move(made.memory);
  }
};

/// Compute works on a copy. For a wrapped buffer that also means that an array which outlives its
/// turn points at memory of ours, not at a mapping that is gone.
class CopiedBuffer final : public GlBuffer {
 public:
  CopiedBuffer(std::shared_ptr<GlHandoff> handoff, GlRange range, Shuttle* shuttle)
      : GlBuffer(std::move(handoff), std::move(range)), shuttle_(shuttle) {
    follow_storage();
  }

  // The caller's buffer outlives us, and is still owed compute's last turn.
  ~CopiedBuffer() override {
    best_effort("queue a closed buffer's last turn", [&] {
      copy_->cancel_turn(this);
      if (wrapped() && copy_->owes()) context().delete_soon([copy = copy_] { copy->deliver({}); });
    });
  }

  void leave_graphics() override {
    catch_up();
    // Another wrapper may be relying on the copy.
    stale_ = access == Access::kOverwrite && !copy_->has_had_several_wrappers();
    stale_ ? copy_->deliver({}, shuttle_) : copy_->fetch(range(), shuttle_);
  }

  void enter_compute(Stream /*stream*/) override {
    catch_up();
    copy_->begin_turn(this, range(), wrapped() && !implied && access != Access::kRead);
  }

  void leave_compute(Stream stream) override {
    // Once the turn has ended, another thread may deliver it.
    device().synchronize(stream);
    const bool has_nothing = access == Access::kRead || (access == Access::kOverwrite && stale_);
    has_nothing ? copy_->cancel_turn(this) : copy_->end_turn(this, range());
    stale_ = false;
  }

  void enter_graphics() override {
    catch_up();
    copy_->deliver(range(), shuttle_);
  }

  void download(void* destination) override {
    copy_->deliver({}, shuttle_);
    GlBuffer::download(destination);
  }

  void upload(const void* source) override {
    copy_->deliver({}, shuttle_);
    GlBuffer::upload(source);
    if (copy_->has_had_several_wrappers())
      copy_->fetch(range(), shuttle_);  // one may be handed over
  }

 private:
  gl::Context& context() const { return *downcast<GlHandoff>(handoff()).context(); }
  BufferCopy::Range range() const { return {offset_, layout_.bytes()}; }

  void use(std::shared_ptr<BufferCopy> copy) {
    copy_ = std::move(copy);
    storage_ = Memory(copy_, copy_->at(offset_));
  }

  void catch_up() {
    copy_->cancel_turn(this);  // that of an acquire that failed
    while (auto next = copy_->successor()) use(std::move(next));
  }

  void follow_storage() override {
    if (copy_) {
      copy_->cancel_turn(this);
      copy_->forget(range());
      needs_new_hand_over = true;
    }
    use(wrapped() ? BufferCopy::of(context(), name(), device(), range())
                  : std::make_shared<BufferCopy>(name(), device(), range()));
  }

  Shuttle* shuttle_;
  std::shared_ptr<BufferCopy> copy_;
  /// Whether this turn began without GL's contents.
  bool stale_ = false;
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
  CopiedImage(const std::shared_ptr<GlHandoff>& handoff, GlPicture picture, Shuttle* shuttle)
      : GlImage(handoff, std::move(picture)), shuttle_(shuttle) {}

  ~CopiedImage() override {
    if (!wrapped() || unsent_.empty()) return;
    best_effort("queue a closed image's last turn", [&] {
      gl_handoff_.context()->delete_soon(
          [move = mover(), unsent = std::move(unsent_)]() mutable { unsent.send(move); },
          [shape = shape_, move = mover(), before = fingerprint_] {
            if (!before || before == fingerprint(shape, move)) return true;
            log::write(GPB_LOG_DEBUG,
                       "dropped a wrapper's last turn, since its GL image has changed");
            return false;
          });
    });
  }

  void move(PixelPlan plan, Stream stream) override {
    gl::Context& context = *gl_handoff_.context();
    plan.stored_channels = packed_channels();
    if (plan.writes_image && !(implied && context.is_current())) {
      move_through_host(plan, stream, [&](const PixelPlan& box, std::byte* packed) {
        unsent_.add(shape_, box, packed);
      });
      return;
    }
    context.require_current();
    if (!unsent_.empty()) {
      enter_graphics();
      leave_graphics();
    }
    if (suits_the_shuttle(plan)) {
      shuttle_->move(plan, stream, [&](const PixelPlan& box, GLuint buffer, uint64_t offset) {
        gl::move_packed(gl_handoff_.context(), name(), shape_, facts().pixel_format, box, buffer,
                        std::bit_cast<void*>(offset));
      });
    } else {
      move_through_host(plan, stream, std::bind_front(&CopiedImage::move_packed, this));
    }
  }

  void enter_graphics() override {
    unsent_.send([&](const PixelPlan& box, std::byte* packed) { move_packed(box, packed); });
  }

  void leave_graphics() override {
    fingerprint_.reset();
    if (!wrapped() || implied) return;
    try {
      fingerprint_ = fingerprint(shape_, mover());
    } catch (const Error& error) {
      if (error.status() != GPB_ERROR_UNSUPPORTED) throw;  // ES can only write some formats
    }
  }

 private:
  void follow_storage() override { unsent_ = {}; }

  bool suits_the_shuttle(const PixelPlan& plan) const {
    if (shuttle_ == nullptr || packed_bytes(plan) < Shuttle::kLeast) return false;
    // Each piece of these may need a texture of its own to go through.
    if (shape_->kind == GPB_IMAGE_CUBE || shape_->kind == GPB_IMAGE_RENDERBUFFER) return false;
    // Into a buffer, Mesa 26.2 reads a volume's first slice in place of the one that is asked for.
    return plan.writes_image || shape_->kind != GPB_IMAGE_3D;
  }

  Shuttle* shuttle_;
  UnsentWrites unsent_;
  std::optional<size_t> fingerprint_;
};

class HostHandoff final : public GlWrappingHandoff {
 public:
  HostHandoff(Graphics& graphics, std::shared_ptr<gl::Context> context)
      : GlWrappingHandoff(graphics.device().is_host() ? GPB_ROUTE_HOST : GPB_ROUTE_STAGED, graphics,
                          std::move(context)) {
    if (!device().is_host() && can_map())
      shuttle_ = std::make_unique<Shuttle>(this->context(), device());
  }

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlHandoff> self,
                                        const Layout& layout) override {
    if (!device().is_host() || !can_map()) {
      return wrap_buffer(self, GlRange::whole(gl::create_buffer(context(), layout.room()), layout));
    }
    return std::make_shared<MappedBuffer>(self, layout,
                                          gl::create_host_buffer(context(), layout.room()));
  }

  std::shared_ptr<Buffer> wrap_buffer(std::shared_ptr<GlHandoff> self, GlRange range) override {
    return std::make_shared<CopiedBuffer>(self, std::move(range), shuttle_.get());
  }

  std::shared_ptr<Image> wrap_image(std::shared_ptr<GlHandoff> self, GlPicture picture) override {
    return std::make_shared<CopiedImage>(self, std::move(picture), shuttle_.get());
  }

  void acquire(Group /*group*/, Stream /*stream*/) override {}
  void release(Group /*group*/, Stream stream) override { device().synchronize(stream); }

  void end(Group group) override {
    // GL itself will order the shuttle's copy of the new contents after its earlier work.
    const auto overwritten = [](Resource* one) {
      const Buffer* buffer = one->as_buffer();
      return buffer != nullptr && buffer->access == Buffer::Access::kOverwrite &&
             buffer->view_while_locked().layout.bytes() >= Shuttle::kLeast;
    };
    if (shuttle_ && std::ranges::all_of(group, overwritten)) return;
    if (can_map()) glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
    gl::finish(Deadline());
  }

 private:
  bool can_map() const { return context()->capabilities().lasting_mappings; }

  /// Null for the host device, and where GL cannot keep its memory mapped.
  std::unique_ptr<Shuttle> shuttle_;
};

}  // namespace

std::unique_ptr<GlWrappingHandoff> create_host_handoff(Graphics& graphics,
                                                       std::shared_ptr<gl::Context> context) {
  return std::make_unique<HostHandoff>(graphics, std::move(context));
}

}  // namespace gpb::routes
