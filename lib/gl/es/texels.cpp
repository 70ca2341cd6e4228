// ES uploads only a texture's own format, and reads a texture only through a framebuffer.
#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/stats.hpp"
#include "gl/es/bound.hpp"
#include "gl/es/es.hpp"
#include "gl/format.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {
namespace {

/// Where a slice of the box starts. `packed` may be an offset into a buffer.
void* slice_of(const void* packed, const ImageShape& shape, const Box& box, GLint slice) {
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(packed) +
                              (box.bytes(shape) / box.depth * slice));
}

ImageShape padded(const ImageShape& shape) {
  gpb_image_desc desc = shape.c();
  desc.channels = shape.padded_channels();
  return ImageShape(desc);
}

/// In the format of `padded(shape)`.
std::vector<std::byte> black_texels(const ImageShape& shape, uint64_t count) {
  const size_t size = dtype_info(shape->dtype).size;
  const uint64_t opaque = one_in(shape.numbers());
  std::vector<std::byte> texels(count * size * shape.padded_channels());
  for (uint64_t i = 0; shape->channels == 3 && i < count; ++i)
    std::memcpy(&texels[((4 * i) + 3) * size], &opaque, size);
  return texels;
}

void upload(Picture texture, const ImageShape& shape, const Box& box, const void* packed) {
  const Bound bound(texture);
  const GLenum format = pixel_format(shape);
  const GLenum type = pixel_type(shape->dtype);
  if (has_layers(texture)) {
    glTexSubImage3D(texture.target, box.level, box.x, box.y, box.z, box.width, box.height,
                    box.depth, format, type, packed);
    return;
  }
  for (GLint slice = 0; slice < box.depth; ++slice) {
    glTexSubImage2D(slice_target(texture, box.z + slice), box.level, box.x, box.y, box.width,
                    box.height, format, type, slice_of(packed, shape, box, slice));
  }
}

/// To the read framebuffer. Gives whether that is complete.
bool attach(Picture texture, GLint level, GLint z) {
  if (has_layers(texture)) {
    glFramebufferTextureLayer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture.name, level, z);
  } else {
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, slice_target(texture, z),
                           texture.name, level);
  }
  check("attaching a texture to read it");
  return glCheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

/// A level of a mutable texture can be attached or copied only if the chain around it is whole.
void isolate_level(SavedState& state, Picture texture, GLint level) {
  if (dialect().texture_parameter(texture, GL_TEXTURE_IMMUTABLE_FORMAT) != GL_FALSE) return;
  state.set_parameter(texture, GL_TEXTURE_BASE_LEVEL, level);
  state.set_parameter(texture, GL_TEXTURE_MAX_LEVEL, level);
}

/// The image whose texels of that size every ES can draw to, if there is one.
std::optional<ImageShape> carrier_of(uint32_t texel_bytes) {
  gpb_image_desc desc{};
  desc.width = desc.height = 1;
  desc.dtype = texel_bytes < 4 ? GPB_UINT8 : GPB_UINT32;
  desc.channels = texel_bytes < 4 ? texel_bytes : texel_bytes / 4;
  if (texel_bytes == 3) desc.flags = GPB_IMAGE_NORMALIZED;
  if (texel_bytes == 6 || texel_bytes == 12) return std::nullopt;
  return ImageShape(desc);
}

}  // namespace

void Es::clear_level(Picture texture, const ImageShape& shape, GLint level) const {
  if (has_.clear_texture) {
    glClearTexImageEXT(texture.name, level, pixel_format(padded(shape)), pixel_type(shape->dtype),
                       black_texels(shape, 1).data());
    return;
  }
  constexpr GLsizei kMostTexels = 1 << 18;
  const std::array extent = shape.extent(level);
  const auto height = static_cast<GLsizei>(extent[1]);
  Box band{.level = level, .width = static_cast<GLsizei>(extent[0])};
  const GLsizei rows = band.height = std::clamp(kMostTexels / band.width, 1, height);
  const std::vector<std::byte> black = black_texels(shape, band.texels());
  SavedState state;
  state.pack_tightly(true, 0);
  for (; std::cmp_less(band.z, extent[2]); ++band.z) {
    for (band.y = 0; band.y < height; band.y += rows) {
      band.height = std::min(rows, height - band.y);
      upload(texture, padded(shape), band, black.data());
    }
  }
}

void Es::write_texels(Picture texture, const ImageShape& shape, GLenum /*format*/, const Box& box,
                      const void* packed) const {
  if (shape->channels != 3 ||
      std::cmp_not_equal(level_parameter(texture, box.level, GL_TEXTURE_INTERNAL_FORMAT),
                         internal_format(shape, 4))) {
    upload(texture, shape, box, packed);
    return;
  }
  std::vector<std::byte> fetched;
  if (const GLuint buffer = integer(GL_PIXEL_UNPACK_BUFFER_BINDING); buffer != 0) {
    fetched.resize(box.bytes(shape));
    read_buffer_uncached(buffer, std::bit_cast<GLintptr>(packed), std::ssize(fetched),
                         fetched.data());
    packed = fetched.data();
    stats::host_bytes.add(fetched.size());
  }
  const size_t size = dtype_info(shape->dtype).size;
  std::vector<std::byte> wide = black_texels(shape, box.texels());
  for (uint64_t i = 0; i < box.texels(); ++i)
    std::memcpy(&wide[4 * i * size], static_cast<const std::byte*>(packed) + (3 * i * size),
                3 * size);
  SavedState state;
  state.pack_tightly(true, 0);
  upload(texture, padded(shape), box, wide.data());
}

void Es::read_texels(Picture texture, const ImageShape& shape, GLenum /*format*/, const Box& box,
                     void* packed) const {
  glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
  try {
    // A read of a framebuffer may clamp signed normalised values at zero.
    if (!is_signed_normalized(shape) && read_attached(texture, shape, box, packed)) return;
  } catch (const Error& error) {
    if (error.status() != GPB_ERROR_UNSUPPORTED) throw;  // it attaches the format, but no more
  }
  read_as_bits(texture, shape, box, packed);
}

bool Es::read_attached(Picture texture, const ImageShape& shape, const Box& box,
                       void* packed) const {
  SavedState state;
  state.bind_read_framebuffer(state.temporary_framebuffer(GL_NONE, {}));
  if (!attach(texture, box.level, box.z)) isolate_level(state, texture, box.level);
  for (GLint slice = 0; slice < box.depth; ++slice) {
    if (!attach(texture, box.level, box.z + slice)) return false;
    read_pixels(GL_COLOR_ATTACHMENT0, shape,
                {.x = box.x, .y = box.y, .width = box.width, .height = box.height},
                slice_of(packed, shape, box, slice));
  }
  return true;
}

void Es::read_as_bits(Picture texture, const ImageShape& shape, const Box& box,
                      void* packed) const {
  const bool is_padded = std::cmp_equal(
      level_parameter(texture, box.level, GL_TEXTURE_INTERNAL_FORMAT), internal_format(shape, 4));
  const uint32_t size = dtype_info(shape->dtype).size;
  const std::optional<ImageShape> carrier = carrier_of(size * (is_padded ? 4 : shape->channels));
  if (!carrier) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("OpenGL ES cannot read back a texture with three channels of ",
                     shape.numbers().name(), ", since it cannot draw to one"),
                "give it four channels");
  }
  if (!can_copy_texels()) {
    refuse_without("GL_EXT_copy_image", "reading a texture of " + shape.numbers().name(),
                   "use a format that it can draw to, and that is not signed normalised");
  }
  // To drop the fourth channel, each must be one of the carrier's too.
  gpb_image_desc wanted = carrier->c();
  if (is_padded && shape->channels == 3) {
    wanted.dtype = std::array{GPB_UINT8, GPB_UINT16, GPB_UINT32}.at(size / 2);
    wanted.channels = 3;
  }
  const ImageShape read(wanted);
  SavedState state;
  isolate_level(state, texture, box.level);
  const Picture flat{state.temporary_texture(), GL_TEXTURE_2D};
  Box slice = box;
  slice.depth = 1;
  allocate_picture(flat, internal_format(read, is_padded ? read.padded_channels() : read->channels),
                   1, slice, 0);
  for (GLint i = 0; i < box.depth; ++i, ++slice.z) {
    copy_texels(texture, slice, flat, slice.at_origin());
    check("copying a texture to read it");
    if (!read_attached(flat, read, slice.at_origin(), slice_of(packed, shape, box, i)))
      throw Error(GPB_ERROR_DRIVER, "OpenGL ES refuses to draw to a format that it must support");
  }
}

void Es::copy_texels(Picture source, const Box& from, Picture destination, const Box& to) const {
  SavedState state;
  for (const Picture picture : {source, destination}) {
    if (picture.is_renderbuffer()) continue;
    // Only a complete texture can be copied, and with these filters any format is.
    state.set_parameter(picture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    state.set_parameter(picture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  PFNGLCOPYIMAGESUBDATAPROC copy = glCopyImageSubData;
  if (has_.copy_image == Features::CopyImage::kExt) copy = glCopyImageSubDataEXT;
  if (has_.copy_image == Features::CopyImage::kOes) copy = glCopyImageSubDataOES;
  copy(source.name, source.target, from.level, from.x, from.y, from.z, destination.name,
       destination.target, to.level, to.x, to.y, to.z, from.width, from.height, from.depth);
}

}  // namespace gpb::gl::es
