// The registered route to GL: CUDA maps the objects for each turn, and the driver orders the sides.
#include "core/scratch.hpp"
#include "cuda/registration.hpp"
#include "gl/buffer.hpp"
#include "routes/gl_link.hpp"

namespace gpb::routes {
namespace {

class RegisteredBuffer final : public GlBuffer {
 public:
  RegisteredBuffer(const std::shared_ptr<GlLink>& link, GlRange range)
      : GlBuffer(link, std::move(range)), context_(*link->context()) {
    if (!wrapped()) add_mirror();
    follow_storage();
  }

  ~RegisteredBuffer() override {
    context_.delete_soon([registration = std::move(registration_)] {});
  }

  cuda::Registration* registration() const { return registration_.get(); }

  void enter_compute(Stream stream) override {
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
    registration_ = std::make_shared<cuda::Registration>(cuda::as_cuda(device()), name());
  }

  gl::Context& context_;
  std::shared_ptr<cuda::Registration> registration_;
};

class RegisteredLink final : public GlWrappingLink {
 public:
  RegisteredLink(Graphics& graphics, std::shared_ptr<gl::Context> context)
      : GlWrappingLink(GPB_ROUTE_REGISTERED, graphics, std::move(context)) {}

  std::shared_ptr<Buffer> create_buffer(std::shared_ptr<GlLink> self,
                                        const Layout& layout) override {
    return wrap_buffer(self, GlRange::whole(gl::create_buffer(context(), layout.bytes()), layout));
  }

  std::shared_ptr<Buffer> wrap_buffer(std::shared_ptr<GlLink> self, GlRange range) override {
    return std::make_shared<RegisteredBuffer>(self, std::move(range));
  }

  void acquire(Group group, Stream stream) override {
    cuda::Registration::map(Registrations(group), stream);
  }

  void release(Group group, Stream stream) override {
    cuda::Registration::unmap(Registrations(group), stream);
  }

  // Unmapping made GL wait for the stream, so GL's being done covers both sides.
  void wait_unmarked(const Deadline& deadline) override {
    context()->require_current();
    gl::finish(deadline);
  }

 private:
  struct Registrations : Scratch<cuda::Registration*> {
    explicit Registrations(Group group) {
      for (const Resource* resource : group) {
        push_back(static_cast<const RegisteredBuffer*>(resource)->registration());
      }
    }
  };
};

}  // namespace

std::unique_ptr<GlWrappingLink> create_registered_link(Graphics& graphics,
                                                       std::shared_ptr<gl::Context> context) {
  return std::make_unique<RegisteredLink>(graphics, std::move(context));
}

}  // namespace gpb::routes
