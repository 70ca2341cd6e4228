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

  void read(Picture texture, GLenum format, const Box& box, void* packed) const {
    dialect().read_texels(texture, shape_, format, box, packed);
  }

  void write(Picture texture, GLenum format, const Box& box, const void* packed) const {
    dialect().write_texels(texture, shape_, format, box, packed);
  }

  /// Between a box of a renderbuffer, which takes no pixels directly, and all of a texture.
  void copy(GLuint renderbuffer, const Box& box, GLuint texture, bool to_renderbuffer) const {
    const Box from = to_renderbuffer ? box.at_origin() : box;
    const Box to = to_renderbuffer ? box : box.at_origin();
    Picture source{renderbuffer, GL_RENDERBUFFER};
    Picture target{texture, GL_TEXTURE_2D};
    if (to_renderbuffer) std::swap(source, target);
    if (!dialect().prefers_blit(shape_)) {
      dialect().copy_texels(source, from, target, to);
      return;
    }
    SavedState state;
    state.plain_framebuffers();
    dialect().blit(state.temporary_framebuffer(GL_COLOR_ATTACHMENT0, source), from,
                   state.temporary_framebuffer(GL_COLOR_ATTACHMENT0, target), to,
                   GL_COLOR_BUFFER_BIT);
  }

  /// On a mutable cube, NVIDIA's calls that take a name misplace every face but the first, and
  /// write past the caller's memory. Those that take a face are right, and ES has no others.
  static bool needs_faces(GLuint name, gpb_image_kind kind) {
    return kind == GPB_IMAGE_CUBE && !dialect().is_es() && can_be_respecified(name, kind);
  }

  void move_faces(GLuint cube, GLenum format, const Box& box, bool writes, void* packed) const {
    SavedState state;
    state.bind_cube(cube);
    Box face = box;
    face.z = 0;
    face.depth = 1;
    for (GLint i = 0; i < box.depth; ++i) {
      const GLenum target = GL_TEXTURE_CUBE_MAP_POSITIVE_X + box.z + i;
      auto* pixels =
          std::bit_cast<void*>(std::bit_cast<uintptr_t>(packed) + (i * face.bytes(shape_)));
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
    const Name pixels = create_buffer(context_, whole.bytes(shape_));
    {
      SavedState state;
      state.pack_tightly(false, pixels.get());
      state.pack_tightly(true, pixels.get());
      glGetTexImage(target, std::exchange(box.level, 0), format, type_, nullptr);
      write({flat.get(), GL_TEXTURE_2D}, pixel_format(shape_), whole, nullptr);
    }
    read({flat.get(), GL_TEXTURE_2D}, pixel_format(shape_), box, packed);
    check("reading the face of a cube");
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
    const Picture flat{texture.get(), GL_TEXTURE_2D};
    if (writes) mover.write(flat, pixel_format, where.at_origin(), packed);
    mover.copy(name, where, texture.get(), writes);
    if (!writes) mover.read(flat, pixel_format, where.at_origin(), packed);
  } else if (Mover::needs_faces(name, shape->kind)) {
    mover.move_faces(name, pixel_format, where, writes, packed);
  } else if (writes) {
    mover.write({name, target_of(shape->kind)}, pixel_format, where, packed);
  } else {
    mover.read({name, target_of(shape->kind)}, pixel_format, where, packed);
  }
  check("moving the pixels of a GL image");
}

void read_uncached(const std::shared_ptr<Context>& context, GLuint name, const ImageShape& shape,
                   const PixelPlan& box, void* packed) {
  if (!dialect().can_copy_texels()) {
    move_packed(context, name, shape, pixel_format(shape), box, 0, packed);
    return;
  }
  const Box where = Box::of(box);
  const gpb_image_kind kind =
      shape->kind == GPB_IMAGE_CUBE ? gpb_image_kind{GPB_IMAGE_2D_ARRAY} : shape->kind;
  const Name copy = Mover(context, shape).temporary(where, kind);
  dialect().copy_texels({name, target_of(shape->kind)}, where, {copy.get(), target_of(kind)},
                        where.at_origin());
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
