#include "routes/gl/graphics.hpp"

#include <list>

#include "gl/framebuffer.hpp"
#include "vulkan/context.hpp"
#include "vulkan/error.hpp"

namespace gpb::routes {
namespace {

struct Attached {
  struct Entry {
    const gl::Context* context;
    Request request;
    std::weak_ptr<GlGraphics> graphics;
  };
  std::mutex mutex;
  std::list<Entry> entries;
};

/// The Vulkan device that allocates for the shared route.
std::shared_ptr<vulkan::Context> open_exporter(const gl::Capabilities& gl) {
  if (!gl.imports) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("GL on ", gl.renderer, " cannot import memory and timeline semaphores"),
                "use NVIDIA's own GL driver");
  }
  auto exporter = vulkan::Context::utility(gl.uuid);
  if (exporter->gpu().driver_uuid != gl.driver_uuid || !exporter->memory_fd() ||
      !exporter->shares_semaphores(true)) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("Vulkan on ", exporter->gpu().name, " cannot export to GL's driver"),
                "use NVIDIA's own drivers for both");
  }
  return exporter;
}

std::shared_ptr<GlGraphics> create(std::shared_ptr<gl::Context> context, const Request& request) {
  const gl::Capabilities& gl = context->capabilities();
  Device& device = request.device_for(gl.uuid);
  Offer offer{.label = "GL on " + gl.renderer,
              .uuid = gl.uuid,
              .vulkan = false,
              .nvidia = gl.nvidia,
              .no_shared{},
              .no_registered{}};
  if (!gl.nvidia) {
    offer.no_registered.emplace(GPB_ERROR_UNSUPPORTED, offer.label + " is not NVIDIA's driver");
  }
  std::shared_ptr<vulkan::Context> exporter;
  if (!device.is_host() && device.uuid() == gl.uuid &&
      (request.route == GPB_ROUTE_AUTO || request.route == GPB_ROUTE_SHARED)) {
    try {
      exporter = open_exporter(gl);
    } catch (const Error& error) {
      offer.no_shared = error;
    } catch (const std::system_error& error) {
      offer.no_shared = vulkan::translate(error);
      if (!offer.no_shared) throw;
    }
  }
  Pairing pairing = pair(request, device, offer);
  warn_once(request, pairing);
  return std::make_shared<GlGraphics>(std::move(pairing), std::move(context), std::move(exporter));
}

}  // namespace

std::shared_ptr<GlGraphics> GlGraphics::attach(std::shared_ptr<gl::Context> context,
                                               const Request& request) {
  auto& attached = immortal<Attached>();
  const std::scoped_lock lock(attached.mutex);
  attached.entries.remove_if([](const auto& entry) { return entry.graphics.expired(); });
  for (const Attached::Entry& entry : attached.entries) {
    if (entry.context != context.get() || entry.request != request) continue;
    if (auto known = entry.graphics.lock()) return known;
  }
  auto graphics = create(std::move(context), request);
  attached.entries.push_back({&graphics->context(), request, graphics});
  return graphics;
}

std::shared_ptr<GlGraphics> GlGraphics::create_headless(const Request& request) {
  const Device& wanted = request.wanted_device();
  gl::RestoreCurrent restore;
  const auto preferred = [&](const Uuid& uuid) {
    return wanted.is_host() || uuid == wanted.uuid();
  };
  auto graphics = attach(gl::Context::create_headless(preferred), request);
  restore.cancel();
  return graphics;
}

GlGraphics::GlGraphics(Pairing pairing, std::shared_ptr<gl::Context> context,
                       std::shared_ptr<vulkan::Context> exporter)
    : Graphics(std::move(pairing)), context_(std::move(context)) {
  const gpb_route route = this->pairing().route;
  const bool copies = route == GPB_ROUTE_HOST || route == GPB_ROUTE_STAGED;
  wrapping_ = copies ? create_host_handoff(*this, context_)
                     : create_registered_handoff(*this, context_, pixel_arenas_, texel_shaders_);
  if (route == GPB_ROUTE_SHARED)
    shared_ = create_shared_handoff(*this, context_, std::move(exporter));
}

std::shared_ptr<GlHandoff> GlGraphics::own_handoff() {
  return shared_ ? std::shared_ptr<GlHandoff>(shared_from_this(), shared_.get())
                 : wrapping_handoff();
}

std::shared_ptr<Buffer> GlGraphics::create_buffer(const Layout& layout,
                                                  const gpb_buffer_desc& desc) {
  if (desc.flags != 0 || desc.vulkan_usage != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "host visibility and usage are for Vulkan buffers");
  }
  require_context();
  const std::shared_ptr<GlHandoff> handoff = own_handoff();
  return handoff->create_buffer(handoff, layout);
}

std::shared_ptr<Buffer> GlGraphics::wrap_buffer(GLuint name, const gpb_layout& layout,
                                                uint64_t offset) {
  require_context();
  return wrapping_->wrap_buffer(wrapping_handoff(), GlRange::wrap(context_, name, layout, offset));
}

std::shared_ptr<Image> GlGraphics::create_image(const ImageShape& shape) {
  if (shape.has(GPB_IMAGE_BGRA) || shape->vulkan_usage != 0 || shape->vulkan_layout != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "BGRA, usage and layout are for Vulkan images");
  }
  require_context();
  // GL cannot lay a renderbuffer over imported memory.
  const std::shared_ptr<GlHandoff> handoff =
      shape->kind == GPB_IMAGE_RENDERBUFFER ? wrapping_handoff() : own_handoff();
  return handoff->create_image(handoff, shape);
}

std::shared_ptr<Image> GlGraphics::wrap_image(GLuint name, uint32_t flags) {
  require_context();
  return wrapping_->wrap_image(wrapping_handoff(), GlPicture::wrap(context_, name, flags));
}

gpb_image_desc GlGraphics::describe_framebuffer(GLuint framebuffer, int32_t attachment) {
  require_context();
  return gl::Attachment(context_, framebuffer, attachment).shape().c();
}

}  // namespace gpb::routes
