// ES reads a framebuffer as four channels of one type for each kind of number, and in one more
// format that the driver chooses. What is wanted in any other is narrowed on the CPU.
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/stats.hpp"
#include "core/base/waiting.hpp"
#include "gl/buffer.hpp"
#include "gl/es/es.hpp"
#include "gl/format.hpp"
#include "gl/state.hpp"

namespace gpb::gl::es {
namespace {

/// A way to read, and where each channel then is.
struct Reading {
  /// Of an unsigned normalised channel that is wanted as a float.
  struct Field {
    int shift;
    int bits;
    /// It may have had fewer than it is read with.
    int stored_bits;
  };

  GLenum format;
  GLenum type;
  /// The bytes of a pixel.
  size_t size;
  /// Without these, a pixel is four numbers.
  std::vector<Field> fields{};
};

GLint of_attachment(GLenum point, GLenum which) {
  GLint value = 0;
  glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, point, which, &value);
  return value;
}

Reading depth_reading(GLenum point) {
  if (of_attachment(point, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT)
    return {GL_DEPTH_COMPONENT, GL_FLOAT, 4};
  if (of_attachment(point, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE) <= 16)
    return {GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, 2, {{0, 16, 16}}};
  return {GL_DEPTH_COMPONENT, GL_UNSIGNED_INT_24_8, 4, {{8, 24, 24}}};
}

/// Of a format such as RGB565.
Reading packed_reading(GLenum point) {
  if (of_attachment(point, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE) == 10) {
    return {GL_RGBA,
            GL_UNSIGNED_INT_2_10_10_10_REV,
            4,
            {{0, 10, 10}, {10, 10, 10}, {20, 10, 10}, {30, 2, 2}}};
  }
  Reading reading{GL_RGBA, GL_UNSIGNED_BYTE, 4};
  for (int channel = 0; channel < 4; ++channel) {
    reading.fields.push_back(
        {8 * channel, 8, of_attachment(point, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE + channel)});
  }
  return reading;
}

Reading colour_reading(GLenum point, const ImageShape& shape) {
  const GLint type = of_attachment(point, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
  const size_t size = dtype_info(shape->dtype).size;
  if (shape->dtype == GPB_FLOAT32 && type == GL_UNSIGNED_NORMALIZED) return packed_reading(point);
  if (shape->dtype == GPB_FLOAT32 && type != GL_FLOAT) {
    throw Error(GPB_ERROR_UNSUPPORTED, "OpenGL ES cannot read packed integers as floats",
                "use an attachment with 8-, 16- or 32-bit channels");
  }
  if (std::cmp_equal(integer(GL_IMPLEMENTATION_COLOR_READ_FORMAT), pixel_format(shape)) &&
      std::cmp_equal(integer(GL_IMPLEMENTATION_COLOR_READ_TYPE), pixel_type(shape->dtype))) {
    return {pixel_format(shape), pixel_type(shape->dtype), size * shape->channels};
  }
  if (is_integer(shape)) return {GL_RGBA_INTEGER, static_cast<GLenum>(type), 16};
  if (type == GL_FLOAT) return {GL_RGBA, GL_FLOAT, 16};
  return {GL_RGBA, pixel_type(shape->dtype), 4 * size};
}

float unpack(uint32_t pixel, const Reading::Field& field) {
  const auto most = [](int bits) { return (1U << bits) - 1; };
  const double read =
      static_cast<double>(pixel >> field.shift & most(field.bits)) / most(field.bits);
  return static_cast<float>(std::round(read * most(field.stored_bits)) / most(field.stored_bits));
}

void narrow(std::span<const std::byte> wide, const Reading& reading, const ImageShape& shape,
            std::byte* packed) {
  const size_t size = dtype_info(shape->dtype).size;
  const size_t step = reading.size / 4;
  const Conversion to_half = choose_conversion({GPB_FLOAT32}, {GPB_FLOAT16}, false);
  for (size_t at = 0; at < wide.size(); at += reading.size) {
    for (uint32_t channel = 0; channel < shape->channels; ++channel, packed += size) {
      uint32_t bits = 0;  // an integer's low bytes come first, and are all that is kept
      if (reading.fields.empty()) {
        std::memcpy(&bits, &wide[at + (channel * step)], step);
        if (shape->dtype == GPB_FLOAT16) bits = convert(bits, to_half);
      } else {
        std::memcpy(&bits, &wide[at], reading.size);
        bits = std::bit_cast<uint32_t>(unpack(bits, reading.fields[channel]));
      }
      std::memcpy(packed, &bits, size);
    }
  }
}

}  // namespace

void Es::read_pixels(GLenum point, const ImageShape& shape, const Box& box, void* packed) const {
  const bool depth = point == GL_DEPTH || point == GL_DEPTH_ATTACHMENT;
  check("preparing to read a framebuffer");
  if (depth && !has_.reads_depth)
    refuse_without("GL_NV_read_depth", "reading depth", "draw the depth into a colour attachment");
  const Reading reading = depth ? depth_reading(point) : colour_reading(point, shape);
  const auto read_into = [&](void* pixels) {
    glReadPixels(box.x, box.y, box.width, box.height, reading.format, reading.type, pixels);
    try {
      check("glReadPixels");
    } catch (const Error& error) {
      if (error.status() != GPB_ERROR_DRIVER) throw;
      throw Error(GPB_ERROR_UNSUPPORTED,
                  text("OpenGL ES refuses to read this framebuffer with format 0x", std::hex,
                       reading.format, " and type 0x", reading.type),
                  "give it an attachment of another format", error.code());
    }
  };
  if ((depth || reading.format == pixel_format(shape)) &&
      reading.type == pixel_type(shape->dtype)) {
    read_into(packed);
    return;
  }
  const GLuint buffer = integer(GL_PIXEL_PACK_BUFFER_BINDING);
  std::vector<std::byte> wide(box.texels() * reading.size);
  SavedState state;
  state.pack_tightly(false, 0);
  waiting::begins();
  read_into(wide.data());
  if (buffer == 0) {
    narrow(wide, reading, shape, static_cast<std::byte*>(packed));
    return;
  }
  std::vector<std::byte> narrowed(box.bytes(shape));
  narrow(wide, reading, shape, narrowed.data());
  write_buffer_by_copy(buffer, std::bit_cast<uint64_t>(packed), narrowed.size(), narrowed.data());
  stats::host_bytes.add(wide.size() + narrowed.size());
}

}  // namespace gpb::gl::es
