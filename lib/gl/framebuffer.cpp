#include "gl/framebuffer.hpp"

#include <bit>

#include "core/base/error.hpp"
#include "core/base/waiting.hpp"
#include "gl/format.hpp"
#include "gl/image.hpp"

namespace gpb::gl {
namespace {

bool has_stencil(GLint format) {
  return format == GL_DEPTH_STENCIL || format == GL_DEPTH24_STENCIL8 ||
         format == GL_DEPTH32F_STENCIL8;
}

}  // namespace

Attachment::Attachment(std::shared_ptr<Context> context, GLuint framebuffer, int32_t attachment)
    : context_(std::move(context)),
      framebuffer_(framebuffer),
      depth_(attachment == GPB_GL_DEPTH),
      shape_(inspect(attachment)) {}

GLint Attachment::get(GLenum which) const {
  GLint value = 0;
  glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, point_, which, &value);
  return value;
}

gpb_image_desc Attachment::inspect(int32_t attachment) {
  const auto refuse = [&](gpb_status status, const std::string& why) {
    clear_errors();
    throw Error(status, text("framebuffer ", framebuffer_, " ", why));
  };
  if (framebuffer_ != 0 && glIsFramebuffer(framebuffer_) == GL_FALSE)
    refuse(GPB_ERROR_INVALID_ARGUMENT, "does not exist in this context");
  clear_errors();
  state_.bind_read_framebuffer(framebuffer_);
  if (glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
    refuse(GPB_ERROR_INVALID_ARGUMENT, "is not complete");
  if (framebuffer_ == 0) {
    point_ = dialect().window_colour();
    if (depth_) point_ = GL_DEPTH;
  } else if (!depth_) {
    point_ = GL_COLOR_ATTACHMENT0 + attachment;
  }
  const GLint colours = framebuffer_ == 0 ? 1 : integer(GL_MAX_COLOR_ATTACHMENTS);
  const GLint type = depth_ || (attachment >= 0 && attachment < colours)
                         ? get(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE)
                         : GL_NONE;
  if (type == GL_NONE)
    refuse(GPB_ERROR_INVALID_ARGUMENT,
           depth_ ? "has no depth" : text("has no colour attachment ", attachment));

  std::array<GLint, 4> viewport{};
  GLint& width = viewport[2];
  GLint& height = viewport[3];
  if (framebuffer_ == 0) {  // GL does not say how large a window is
    glGetIntegerv(GL_VIEWPORT, viewport.data());
    width += viewport[0];
    height += viewport[1];
  } else {
    const GLuint name = get(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME);
    level_ = type == GL_TEXTURE ? get(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL) : 0;
    const Picture texture = type == GL_TEXTURE ? dialect().attached_texture(name) : Picture{};
    const auto ask = [&](GLenum of_texture, GLenum of_renderbuffer, GLint& value) {
      value = type == GL_TEXTURE ? dialect().level_parameter(texture, level_, of_texture)
                                 : dialect().renderbuffer_parameter(name, of_renderbuffer);
    };
    ask(GL_TEXTURE_WIDTH, GL_RENDERBUFFER_WIDTH, width);
    ask(GL_TEXTURE_HEIGHT, GL_RENDERBUFFER_HEIGHT, height);
    ask(GL_TEXTURE_INTERNAL_FORMAT, GL_RENDERBUFFER_INTERNAL_FORMAT, internal_format_);
    ask(GL_TEXTURE_SAMPLES, GL_RENDERBUFFER_SAMPLES, samples_);
    if (type == GL_TEXTURE && samples_ == 0) texture_ = name;
  }

  gpb_image_desc desc{};
  desc.width = width;
  desc.height = height;
  desc.dtype = GPB_FLOAT32;
  desc.channels = 1;
  if (depth_) return desc;
  const std::array bits{
      get(GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE), get(GL_FRAMEBUFFER_ATTACHMENT_GREEN_SIZE),
      get(GL_FRAMEBUFFER_ATTACHMENT_BLUE_SIZE), get(GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE)};
  if (!set_format(desc, bits, get(GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE),
                  get(GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == GL_SRGB)) {
    desc.channels = bits[3] != 0 ? 4 : 3;  // a packed format, which GL unpacks to float32
  }
  return desc;
}

GLenum Attachment::depth_format() const {
  const bool is_float = get(GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT;
  GLint stencil = GL_NONE;
  glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER,
                                        framebuffer_ == 0 ? GL_STENCIL : GL_STENCIL_ATTACHMENT,
                                        GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &stencil);
  if (framebuffer_ == 0 ? stencil != GL_NONE : has_stencil(internal_format_)) {
    if (stencil == GL_NONE && !dialect().is_es()) return 0;  // ES blits the depth alone
    return is_float ? GL_DEPTH32F_STENCIL8 : GL_DEPTH24_STENCIL8;
  }
  if (is_float) return GL_DEPTH_COMPONENT32F;
  const GLint bits = get(GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE);
  if (bits == 16) return GL_DEPTH_COMPONENT16;
  return bits == 24 ? GL_DEPTH_COMPONENT24 : GL_DEPTH_COMPONENT32;
}

bool Attachment::pack_texture(PixelPlan box, Packed packed, TexelShaders& shaders) const {
  if (texture_ == 0) return false;
  box.level = level_;
  const gpb_image_kind kind = texture_kind(texture_);
  if (kind != GPB_IMAGE_2D) box.offset[2] = get(GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER);
  return shaders.move(texture_, kind, internal_format_, shape_, box, packed);
}

void Attachment::resolve() {
  const Box whole{.width = static_cast<GLsizei>(shape_->width),
                  .height = static_cast<GLsizei>(shape_->height)};
  state_.plain_framebuffers();
  const Picture plain{dialect().create_picture(GL_RENDERBUFFER), GL_RENDERBUFFER};
  resolved_.emplace(context_, plain.name, [](GLuint dead) { glDeleteRenderbuffers(1, &dead); });
  dialect().allocate_picture(plain, internal_format_, 1, whole, 0);
  const GLenum of_depth =
      has_stencil(internal_format_) ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT;
  const GLuint resolved =
      state_.temporary_framebuffer(depth_ ? of_depth : GL_COLOR_ATTACHMENT0, plain);
  dialect().blit(framebuffer_, whole, resolved, whole,
                 depth_ ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT);
  state_.bind_read_framebuffer(resolved);
}

void Attachment::read(const PixelPlan& box, Packed packed, TexelShaders& shaders) {
  if (is_signed_normalized(shape_)) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                "GL may clamp a signed normalised attachment at zero when it is read",
                "wrap its texture or renderbuffer, and read that");
  }
  if (!depth_ && pack_texture(box, packed, shaders)) return;
  glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
  if (!resolved_) {
    if (framebuffer_ != 0 && !depth_) state_.select_read_buffer(point_);
    if (samples_ != 0) resolve();
  }
  PixelPlan of_level = box;
  of_level.level = level_;
  if (depth_ && shaders.pack_depth(texture_, depth_format(), of_level, packed)) return;
  waiting::begins();  // a driver may convert on the CPU
  state_.plain_framebuffers();
  state_.pack_tightly(false, packed.buffer);
  const GLenum point = resolved_ && !depth_ ? GL_COLOR_ATTACHMENT0 : point_;
  dialect().read_pixels(point, shape_, Box::of(box), std::bit_cast<void*>(packed.offset));
  check("reading a framebuffer");
}

}  // namespace gpb::gl
