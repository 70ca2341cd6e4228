#include "gl/pixels.hpp"

#include <algorithm>
#include <bit>

#include "core/arrays/converter.hpp"
#include "gl/buffer.hpp"
#include "gl/format.hpp"
#include "gl/image.hpp"
#include "gl/state.hpp"

namespace gpb::gl {
namespace {

/// A plan's box, in GL's types.
struct Box {
  GLint level = 0;
  GLint x = 0;
  GLint y = 0;
  GLint z = 0;
  GLsizei width = 1;
  GLsizei height = 1;
  GLsizei depth = 1;

  static Box of(const PixelPlan& plan) {
    const auto at = [&](int axis) { return static_cast<GLint>(plan.offset[axis]); };
    const auto size = [&](int axis) { return static_cast<GLsizei>(plan.extent[axis]); };
    return {static_cast<GLint>(plan.level), at(0), at(1), at(2), size(0), size(1), size(2)};
  }
  Box at_origin() const { return {.width = width, .height = height, .depth = depth}; }
};

/// The steps of a move, for images of one format.
class Mover {
 public:
  Mover(const std::shared_ptr<Context>& context, const ImageShape& shape)
      : context_(context), shape_(shape) {}

  /// A texture of the image's format and the box's size.
  Name temporary(const Box& box, gpb_image_kind kind = GPB_IMAGE_2D) const {
    gpb_image_desc desc = shape_.c();
    desc.kind = kind;
    desc.width = box.width;
    desc.height = box.height;
    desc.depth = box.depth;
    desc.levels = 1;
    return create_image(context_, ImageShape(desc));
  }

  void read(GLuint texture, GLenum format, const Box& box, void* packed) const {
    const auto room = static_cast<GLsizei>(bytes(box));
    glGetTextureSubImage(texture, box.level, box.x, box.y, box.z, box.width, box.height, box.depth,
                         format, type_, room, packed);
  }

  void write(GLuint texture, GLenum format, const Box& box, bool deep, const void* packed) const {
    if (deep) {
      glTextureSubImage3D(texture, box.level, box.x, box.y, box.z, box.width, box.height, box.depth,
                          format, type_, packed);
    } else {
      glTextureSubImage2D(texture, box.level, box.x, box.y, box.width, box.height, format, type_,
                          packed);
    }
  }

  /// Between a box of a renderbuffer, which takes no pixels directly, and all of a texture.
  void copy(GLuint renderbuffer, const Box& box, GLuint texture, bool to_renderbuffer) const {
    const Box from = to_renderbuffer ? box.at_origin() : box;
    const Box to = to_renderbuffer ? box : box.at_origin();
    const GLuint source = to_renderbuffer ? texture : renderbuffer;
    const GLuint target = to_renderbuffer ? renderbuffer : texture;
    if (is_signed_normalized(shape_)) {  // framebuffer operations may clamp these at zero
      glCopyImageSubData(source, to_renderbuffer ? GL_TEXTURE_2D : GL_RENDERBUFFER, 0, from.x,
                         from.y, 0, target, to_renderbuffer ? GL_RENDERBUFFER : GL_TEXTURE_2D, 0,
                         to.x, to.y, 0, box.width, box.height, 1);
      return;
    }
    SavedState state;
    state.plain_framebuffers();
    glBlitNamedFramebuffer(
        state.temporary_framebuffer(GL_COLOR_ATTACHMENT0, source, !to_renderbuffer),
        state.temporary_framebuffer(GL_COLOR_ATTACHMENT0, target, to_renderbuffer), from.x, from.y,
        from.x + box.width, from.y + box.height, to.x, to.y, to.x + box.width, to.y + box.height,
        GL_COLOR_BUFFER_BIT, GL_NEAREST);
  }

  /// On a mutable cube, NVIDIA's calls that take a name misplace every face but the first, and
  /// write past the caller's memory. Those that take a face are right.
  void move_faces(GLuint cube, GLenum format, const Box& box, bool writes, void* packed) const {
    SavedState state;
    state.bind_cube(cube);
    Box face = box;
    face.z = 0;
    face.depth = 1;
    for (GLint i = 0; i < box.depth; ++i) {
      const GLenum target = GL_TEXTURE_CUBE_MAP_POSITIVE_X + box.z + i;
      auto* pixels = std::bit_cast<void*>(std::bit_cast<uintptr_t>(packed) + (i * bytes(face)));
      if (writes) {
        glTexSubImage2D(target, box.level, box.x, box.y, box.width, box.height, format, type_,
                        pixels);
      } else {
        read_face(target, format, face, pixels);
      }
    }
  }

 private:
  /// A face can only be read whole, so it is cropped through a flat texture.
  void read_face(GLenum target, GLenum format, Box box, void* packed) const {
    const auto side = static_cast<GLsizei>(shape_.extent(box.level)[0]);
    const Box whole{.width = side, .height = side};
    const Name flat = temporary(whole);
    const Name pixels = create_buffer(context_, bytes(whole));
    {
      SavedState state;
      state.pack_tightly(false, pixels.get());
      state.pack_tightly(true, pixels.get());
      glGetTexImage(target, std::exchange(box.level, 0), format, type_, nullptr);
      write(flat.get(), pixel_format(shape_), whole, false, nullptr);
    }
    read(flat.get(), pixel_format(shape_), box, packed);
    check("reading the face of a cube");
  }

  uint64_t bytes(const Box& box) const {
    return uint64_t{dtype_info(shape_->dtype).size} * shape_->channels * box.width * box.height *
           box.depth;
  }

  const std::shared_ptr<Context>& context_;
  const ImageShape& shape_;
  GLenum type_ = pixel_type(shape_->dtype);
};

}  // namespace

void move_packed(const std::shared_ptr<Context>& context, GLuint name, const ImageShape& shape,
                 GLenum pixel_format, const PixelPlan& box, GLuint buffer, void* packed) {
  const Mover mover(context, shape);
  const Box where = Box::of(box);
  const bool writes = box.writes_image;
  clear_errors();
  glMemoryBarrier(GL_TEXTURE_UPDATE_BARRIER_BIT);
  SavedState state;
  state.pack_tightly(writes, buffer);
  if (shape->kind == GPB_IMAGE_RENDERBUFFER) {
    const Name texture = mover.temporary(where);
    if (writes) mover.write(texture.get(), pixel_format, where.at_origin(), false, packed);
    mover.copy(name, where, texture.get(), writes);
    if (!writes) mover.read(texture.get(), pixel_format, where.at_origin(), packed);
  } else if (shape->kind == GPB_IMAGE_CUBE && can_be_respecified(name, shape->kind)) {
    mover.move_faces(name, pixel_format, where, writes, packed);
  } else if (writes) {
    mover.write(name, pixel_format, where, shape.deep(), packed);
  } else {
    mover.read(name, pixel_format, where, packed);
  }
  check("moving the pixels of a GL image");
}

void read_uncached(const std::shared_ptr<Context>& context, GLuint name, const ImageShape& shape,
                   const PixelPlan& box, void* packed) {
  const Box where = Box::of(box);
  const gpb_image_kind kind =
      shape->kind == GPB_IMAGE_CUBE ? gpb_image_kind{GPB_IMAGE_2D_ARRAY} : shape->kind;
  const Name copy = Mover(context, shape).temporary(where, kind);
  glCopyImageSubData(name, target_of(shape->kind), where.level, where.x, where.y, where.z,
                     copy.get(), target_of(kind), 0, 0, 0, 0, where.width, where.height,
                     where.depth);
  check("glCopyImageSubData");
  PixelPlan all = box;
  all.level = 0;
  std::ranges::fill(all.offset, 0);
  gpb_image_desc of_copy = shape.c();
  of_copy.kind = kind;
  move_packed(context, copy.get(), ImageShape(of_copy), pixel_format(shape), all, 0, packed);
}

void clear_renderbuffer(const std::shared_ptr<Context>& context, GLuint name,
                        const ImageShape& shape) {
  const Mover mover(context, shape);
  const Box whole{.width = static_cast<GLsizei>(shape->width),
                  .height = static_cast<GLsizei>(shape->height)};
  mover.copy(name, whole, mover.temporary(whole).get(), true);
  check("clearing a renderbuffer");
}

}  // namespace gpb::gl
