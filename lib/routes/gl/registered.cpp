// The registered route to GL: CUDA maps the objects for each turn, and the driver orders the sides.
#include "core/base/small_vector.hpp"
#include "gl/buffer.hpp"
#include "routes/gl/handoff.hpp"
#include "routes/gl/image_staging.hpp"

namespace gpb::routes {
namespace {

class RegisteredBuffer final : public GlBuffer {
 public:
  RegisteredBuffer(const std::shared_ptr<GlHandoff>& handoff, GlRange range, bool lasting_address)
      : GlBuffer(handoff, std::move(range)), context_(*handoff->context()) {
    if (lasting_address) add_mirror();
    transient_ = !lasting_address;
    follow_storage();
  }

  ~RegisteredBuffer() override {
    context_.delete_soon([registration = std::move(registration_)] {});
  }

  GlRegistration* registration() const { return registration_.get(); }

  void enter_compute(Stream stream) override {
    if (!registration_) {
      storage_ = Memory(Memory(), nowhere());
      return;
    }
    const std::span<std::byte> mapped = registration_->bytes();
    if (mapped.size() < offset_ + layout_.bytes()) {
      throw Error(GPB_ERROR_STORAGE_CHANGED,
                  text("CUDA maps only ", mapped.size(), " bytes of GL buffer ", name()),
                  "wrap it again");
    }
    storage_ = Memory(Memory(), mapped.subspan(offset_).data());
    GlBuffer::enter_compute(stream);
  }

 private:
  // A registration keeps answering with the old storage's size.
  void follow_storage() override {
    registration_.reset();
    if (gl::buffer_size(name()) == 0) return;
    registration_ = device().interop().register_buffer(name());
  }

  gl::Context& context_;
  std::shared_ptr<GlRegistration> registration_;
};

class RegisteredImage final : public GlImage {
 public:
  RegisteredImage(const std::shared_ptr<GlHandoff>& handoff, GlPicture picture)
      : GlImage(handoff, std::move(picture)), weak_handoff_(handoff) {
    follow_storage();
  }

  ~RegisteredImage() override {
    best_effort("queue a closed image's last turn", [&] { leave_unfinished_turn(); });
    best_effort("wait for a registered image's last turn", [&] { finish_last_turn(); });
    gl_handoff_.context()->delete_soon([registration = std::move(registration_)] {});
  }

  /// Null if CUDA cannot use the image's format.
  GlRegistration* registration() const { return registration_.get(); }

  void move(PixelPlan plan, Stream stream) override {
    if (registration_) {
      registration_->level(shape_, plan.level).move(plan, stream);
      return;
    }
    gl_handoff_.context()->require_current();
    plan.stored_channels = packed_channels();
    staging_->move(member_, plan, stream);
  }

  void join(std::shared_ptr<ImageStaging> staging) {
    if (staging_) staging_->leave(member_);  // that of an acquire that failed
    staging_ = std::move(staging);
    staging_->join(member_, {name(), facts(), wrapped()});
  }

  /// After the unmapping. The group's images share `fence`.
  void left_compute(Stream stream, std::shared_ptr<Fence>& fence) {
    leave_staging(stream);
    if (!registration_) return;
    if (standing_) {
      if (!fence) fence = handoff().device().fence(stream);
      last_turn_ = fence;
      return;
    }
    handoff().device().synchronize(stream);
    registration_.reset();
  }

  gpb_image_cuda cuda_handles(uint32_t level) override {
    if (!standing_ && !registration_) {
      gl_handoff_.context()->require_current();
      const Stream stream = handoff().device().inspect(streams.front());
      staging_->flush(stream);
      register_and_map(stream);
      if (registration_) leave_staging(stream);
      for (gpb_stream other : std::span(streams).subspan(1))
        handoff().device().order(streams.front(), other);
    }
    return registration_ ? registration_->level(shape_, level).handles()
                         : GlImage::cuda_handles(level);
  }

 private:
  void leave_staging(Stream stream) {
    if (!staging_) return;
    staging_->flush(stream);
    std::exchange(staging_, nullptr)->leave(member_);
  }

  /// It was closed in its turn, by a thread without the context. The caller's image is still owed
  /// the writes.
  void leave_unfinished_turn() {
    if (!staging_ || !staging_->leave(member_)) return;
    gl_handoff_.context()->delete_soon([staging = staging_, weak = weak_handoff_] {
      if (const auto handoff = weak.lock()) staging->flush(handoff->device().own_stream());
    });
  }

  /// Some formats do not register, and others do but are not what GL says. Those get none.
  void register_and_map(Stream stream) {
    try {
      auto made = handoff().device().interop().register_image(name(), gl::target_of(shape_->kind));
      handoff().device().interop().set_mapped(std::array{made.get()}, true, stream);
      for (uint32_t level = 0; level < shape_->levels; ++level) made->level(shape_, level);
      registration_ = std::move(made);
    } catch (const Error& error) {
      if (error.status() == GPB_ERROR_DEVICE_LOST || error.status() == GPB_ERROR_OUT_OF_MEMORY)
        throw;
      log::failure(GPB_LOG_DEBUG, "register an image with CUDA");
    }
  }

  /// Its kernels use the registration's surfaces, so they must run before those are destroyed.
  void finish_last_turn() {
    if (last_turn_) std::exchange(last_turn_, nullptr)->wait();
  }

  void follow_storage() override {
    finish_last_turn();
    registration_.reset();
    standing_ = !wrapped() || fixed() || !gl::can_be_respecified(name(), shape_->kind);
    if (!standing_) return;
    Stream stream = handoff().device().own_stream();
    register_and_map(stream);
    if (registration_)
      handoff().device().interop().set_mapped(std::array{registration_.get()}, false, stream);
  }

  /// Whether the registration lasts between turns. While an image is registered, NVIDIA's driver
  /// refuses its owner's glTexImage, so one that can be respecified is registered only for a turn
  /// in which a kernel asks for it.
  bool standing_ = false;
  std::weak_ptr<GlHandoff> weak_handoff_;
  std::shared_ptr<GlRegistration> registration_;
  /// In a turn, if there is no registration.
  std::shared_ptr<ImageStaging> staging_;
  ImageStaging::Member member_;
  std::shared_ptr<Fence> last_turn_;
};

class RegisteredHandoff final : public GlWrappingHandoff {
 public:
  RegisteredHandoff(Graphics& graphics, std::shared_ptr<gl::Context> context, PixelArenas& arenas,
                    gl::TexelShaders& shaders)
      : GlWrappingHandoff(GPB_ROUTE_REGISTERED, graphics, std::move(context)),
        arenas_(arenas),
        shaders_(shaders) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlHandoff> self,
                                        const Layout& layout) override {
    return allocate(self, layout, true);
  }

  std::shared_ptr<Buffer> create_pixel_staging(std::shared_ptr<GlHandoff> self,
                                               const Layout& layout) override {
    return allocate(self, layout, false);
  }

  std::shared_ptr<Buffer> wrap_buffer(std::shared_ptr<GlHandoff> self, GlRange range) override {
    return std::make_shared<RegisteredBuffer>(self, std::move(range), false);
  }

  std::shared_ptr<Image> wrap_image(std::shared_ptr<GlHandoff> self, GlPicture picture) override {
    return std::make_shared<RegisteredImage>(self, std::move(picture));
  }

  void acquire(Group group, Stream stream) override {
    std::shared_ptr<ImageStaging> staging;
    for (Resource* resource : group) {
      if (resource->as_addressable() != nullptr) continue;
      auto& image = downcast<RegisteredImage>(*resource);
      if (image.registration() != nullptr) continue;
      if (!staging) staging = std::make_shared<ImageStaging>(*this, context(), arenas_, shaders_);
      image.join(staging);
    }
    device().interop().set_mapped(Registrations(group), true, stream);
    // A write does this too, and reports the failure.
    if (staging) if_possible("map a buffer ahead of a write", [&] { staging->begin(stream); });
  }

  void release(Group group, Stream stream) override {
    device().interop().set_mapped(Registrations(group), false, stream);
    std::shared_ptr<Fence> fence;
    for (Resource* resource : group) {
      if (resource->as_addressable() == nullptr)
        downcast<RegisteredImage>(*resource).left_compute(stream, fence);
    }
  }

  // Unmapping made GL wait for the stream, so GL's being done covers both sides.
  void wait_without_sync_point(const Deadline& deadline) override {
    context()->require_current();
    gl::finish(deadline);
  }

 private:
  std::shared_ptr<Buffer> allocate(const std::shared_ptr<GlHandoff>& self, const Layout& layout,
                                   bool lasting_address) {
    return std::make_shared<RegisteredBuffer>(
        self, GlRange::whole(gl::create_buffer(context(), layout.room()), layout), lasting_address);
  }

  struct Registrations : SmallVector<GlRegistration*> {
    explicit Registrations(Group group) {
      for (Resource* resource : group) {
        GlRegistration* registration = resource->as_addressable() != nullptr
                                           ? downcast<RegisteredBuffer>(*resource).registration()
                                           : downcast<RegisteredImage>(*resource).registration();
        if (registration != nullptr) push_back(registration);
      }
    }
  };

  PixelArenas& arenas_;
  gl::TexelShaders& shaders_;
};

}  // namespace

std::unique_ptr<GlWrappingHandoff> create_registered_handoff(Graphics& graphics,
                                                             std::shared_ptr<gl::Context> context,
                                                             PixelArenas& arenas,
                                                             gl::TexelShaders& shaders) {
  return std::make_unique<RegisteredHandoff>(graphics, std::move(context), arenas, shaders);
}

}  // namespace gpb::routes
