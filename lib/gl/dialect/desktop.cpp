// Desktop GL, where direct state access reaches an object by its name.
#include "core/base/error.hpp"
#include "gl/dialect/dialect.hpp"
#include "gl/format.hpp"
#include "gl/state.hpp"

namespace gpb::gl {
namespace {

class Desktop final : public Dialect {
 public:
  bool is_es() const override { return false; }
  void cause_invalid_operation() const override { glUnmapNamedBuffer(0); }

  GLuint create_labelled(const Label& label) const override {
    const GLuint name = create_buffer();
    glObjectLabel(GL_BUFFER, name, -1, label.data());
    return name;
  }

  Label label_of(GLuint name) const override {
    Label found{};
    if (glIsBuffer(name) != GL_FALSE)
      glGetObjectLabel(GL_BUFFER, name, found.size(), nullptr, found.data());
    return found;
  }

  void delete_labelled(GLuint name) const override { glDeleteBuffers(1, &name); }

  GLuint create_sampler() const override {
    GLuint name = 0;
    glCreateSamplers(1, &name);
    return name;
  }

  GLuint create_buffer() const override {
    GLuint name = 0;
    glCreateBuffers(1, &name);
    return name;
  }

  uint64_t buffer_parameter(GLuint name, GLenum which) const override {
    GLint64 value = 0;
    glGetNamedBufferParameteri64v(name, which, &value);
    return value;
  }

  void allocate_buffer(GLuint name, GLsizeiptr bytes, const void* data,
                       GLbitfield flags) const override {
    glNamedBufferStorage(name, bytes, data, flags);
  }

  void lay_buffer_over(GLuint name, GLsizeiptr bytes, GLuint memory) const override {
    glNamedBufferStorageMemEXT(name, bytes, memory, 0);
  }

  void clear_buffer(GLuint name, GLintptr at, GLsizeiptr bytes) const override {
    glClearNamedBufferSubData(name, GL_R8UI, at, bytes, GL_RED_INTEGER, GL_UNSIGNED_BYTE, nullptr);
  }

  void* map_buffer(GLuint name, GLsizeiptr bytes, GLbitfield flags) const override {
    return glMapNamedBufferRange(name, 0, bytes, flags);
  }

  void copy_buffer(GLuint source, GLuint destination, GLintptr from, GLintptr to,
                   GLsizeiptr bytes) const override {
    glCopyNamedBufferSubData(source, destination, from, to, bytes);
  }

  void read_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const override {
    glGetNamedBufferSubData(name, at, bytes, data);
  }

  void read_buffer_uncached(GLuint name, GLintptr at, GLsizeiptr bytes, void* data) const override {
    SavedState state;
    const GLuint copy = state.temporary_buffer();
    allocate_buffer(copy, bytes, nullptr, GL_CLIENT_STORAGE_BIT | GL_MAP_READ_BIT);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    copy_buffer(name, copy, at, 0, bytes);
    check("copying a GL buffer");
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    read_buffer(copy, 0, bytes, data);
  }

  void write_buffer(GLuint name, GLintptr at, GLsizeiptr bytes, const void* data) const override {
    glNamedBufferSubData(name, at, bytes, data);
  }

  void require_creatable(const ImageShape& /*shape*/) const override {}
  void require_wrappable(Picture /*picture*/, GLenum /*internal_format*/,
                         const ImageShape& /*shape*/) const override {}
  bool can_filter(const ImageShape& shape) const override { return !is_integer(shape); }
  // Framebuffer operations may clamp these at zero.
  bool prefers_blit(const ImageShape& shape) const override { return !is_signed_normalized(shape); }
  bool can_copy_texels() const override { return true; }

  GLuint create_picture(GLenum target) const override {
    GLuint name = 0;
    target == GL_RENDERBUFFER ? glCreateRenderbuffers(1, &name)
                              : glCreateTextures(target, 1, &name);
    return name;
  }

  void allocate_picture(Picture picture, GLenum format, GLsizei levels, const Box& size,
                        GLuint memory) const override {
    const GLuint name = picture.name;
    const bool three = picture.target == GL_TEXTURE_3D || picture.target == GL_TEXTURE_2D_ARRAY;
    if (picture.is_renderbuffer()) {
      glNamedRenderbufferStorage(name, format, size.width, size.height);
    } else if (memory != 0 && three) {
      glTextureStorageMem3DEXT(name, levels, format, size.width, size.height, size.depth, memory,
                               0);
    } else if (memory != 0) {
      glTextureStorageMem2DEXT(name, levels, format, size.width, size.height, memory, 0);
    } else if (three) {
      glTextureStorage3D(name, levels, format, size.width, size.height, size.depth);
    } else {
      glTextureStorage2D(name, levels, format, size.width, size.height);
    }
  }

  GLenum texture_target(GLuint name) const override {
    clear_errors();
    const GLenum target = texture_parameter({name}, GL_TEXTURE_TARGET);
    // Mesa answers that only in the core profile.
    return target != 0 ? target
                       : find_target(name, {GL_TEXTURE_2D, GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY,
                                            GL_TEXTURE_CUBE_MAP, GL_TEXTURE_RECTANGLE});
  }

  Picture attached_texture(GLuint name) const override { return {name}; }

  GLint level_parameter(Picture texture, GLint level, GLenum which) const override {
    GLint value = 0;
    glGetTextureLevelParameteriv(texture.name, level, which, &value);
    return value;
  }

  GLint texture_parameter(Picture texture, GLenum which) const override {
    GLint value = 0;
    glGetTextureParameteriv(texture.name, which, &value);
    return value;
  }

  void set_texture_parameter(Picture texture, GLenum which, GLint value) const override {
    glTextureParameteri(texture.name, which, value);
  }

  GLint renderbuffer_parameter(GLuint name, GLenum which) const override {
    GLint value = 0;
    glGetNamedRenderbufferParameteriv(name, which, &value);
    return value;
  }

  GLint renderbuffer_type(GLenum format) const override {
    GLint type = 0;
    glGetInternalformativ(GL_RENDERBUFFER, format, GL_INTERNALFORMAT_RED_TYPE, 1, &type);
    return type;
  }

  void clear_level(Picture texture, const ImageShape& shape, GLint level) const override {
    const std::array<uint32_t, 4> zeros{};  // given, so that three channels get an opaque alpha
    glClearTexImage(texture.name, level, pixel_format(shape), pixel_type(shape->dtype),
                    zeros.data());
  }

  void read_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                   void* packed) const override {
    glGetTextureSubImage(texture.name, box.level, box.x, box.y, box.z, box.width, box.height,
                         box.depth, format, pixel_type(shape->dtype),
                         static_cast<GLsizei>(box.bytes(shape)), packed);
  }

  void write_texels(Picture texture, const ImageShape& shape, GLenum format, const Box& box,
                    const void* packed) const override {
    const GLenum type = pixel_type(shape->dtype);
    if (texture.target == GL_TEXTURE_2D || texture.target == GL_TEXTURE_RECTANGLE) {
      glTextureSubImage2D(texture.name, box.level, box.x, box.y, box.width, box.height, format,
                          type, packed);
    } else {
      glTextureSubImage3D(texture.name, box.level, box.x, box.y, box.z, box.width, box.height,
                          box.depth, format, type, packed);
    }
  }

  void copy_texels(Picture source, const Box& from, Picture destination,
                   const Box& to) const override {
    glCopyImageSubData(source.name, source.target, from.level, from.x, from.y, from.z,
                       destination.name, destination.target, to.level, to.x, to.y, to.z, from.width,
                       from.height, from.depth);
  }

  std::span<const GLenum> pixel_settings(bool unpack) const override {
    static constexpr std::array<GLenum, 7> kPack{
        GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH,  GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS,
        GL_PACK_SKIP_ROWS, GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES};
    static constexpr std::array<GLenum, 7> kUnpack{
        GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH,  GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
        GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES};
    return unpack ? kUnpack : kPack;
  }

  void keep_colours(SavedState& state) const override {
    state.set_enabled(GL_FRAMEBUFFER_SRGB, false);
    state.read_unclamped();
  }

  GLenum window_colour() const override {
    const GLint buffer = integer(GL_READ_BUFFER);
    return buffer == GL_FRONT || buffer == GL_FRONT_LEFT ? GL_FRONT_LEFT : GL_BACK_LEFT;
  }

  GLuint create_framebuffer(GLenum attachment, Picture picture) const override {
    GLuint framebuffer = 0;
    glCreateFramebuffers(1, &framebuffer);
    if (picture.is_renderbuffer()) {
      glNamedFramebufferRenderbuffer(framebuffer, attachment, GL_RENDERBUFFER, picture.name);
    } else {
      glNamedFramebufferTexture(framebuffer, attachment, picture.name, 0);
    }
    return framebuffer;
  }

  void blit(GLuint source, const Box& from, GLuint destination, const Box& to,
            GLbitfield what) const override {
    glBlitNamedFramebuffer(source, destination, from.x, from.y, from.x + from.width,
                           from.y + from.height, to.x, to.y, to.x + from.width, to.y + from.height,
                           what, GL_NEAREST);
  }

  bool copy_depth(const Box& from, GLuint texture) const override {
    glCopyTextureSubImage2D(texture, 0, 0, 0, from.x, from.y, from.width, from.height);
    return true;
  }

  void read_pixels(GLenum point, const ImageShape& shape, const Box& box,
                   void* packed) const override {
    const bool depth = point == GL_DEPTH || point == GL_DEPTH_ATTACHMENT;
    glReadPixels(box.x, box.y, box.width, box.height,
                 depth ? GL_DEPTH_COMPONENT : pixel_format(shape), pixel_type(shape->dtype),
                 packed);
  }
};

}  // namespace

const Dialect& desktop_dialect() { return immortal<Desktop>(); }

}  // namespace gpb::gl
