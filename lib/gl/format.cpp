#include "gl/format.hpp"

#include <algorithm>

namespace gpb::gl {
namespace {

struct Family {
  gpb_dtype dtype;
  GLint component_type;
  GLenum pixel_type;
  std::array<GLenum, 4> by_channels;

  bool normalized() const {
    return component_type == GL_UNSIGNED_NORMALIZED || component_type == GL_SIGNED_NORMALIZED;
  }
};

#define GPB_SIZED(suffix) {GL_R##suffix, GL_RG##suffix, GL_RGB##suffix, GL_RGBA##suffix}
constexpr auto kFamilies = std::to_array<Family>({
    {GPB_UINT8, GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_BYTE, GPB_SIZED(8)},
    {GPB_INT8, GL_SIGNED_NORMALIZED, GL_BYTE, GPB_SIZED(8_SNORM)},
    {GPB_UINT16, GL_UNSIGNED_NORMALIZED, GL_UNSIGNED_SHORT, GPB_SIZED(16)},
    {GPB_INT16, GL_SIGNED_NORMALIZED, GL_SHORT, GPB_SIZED(16_SNORM)},
    {GPB_UINT8, GL_UNSIGNED_INT, GL_UNSIGNED_BYTE, GPB_SIZED(8UI)},
    {GPB_INT8, GL_INT, GL_BYTE, GPB_SIZED(8I)},
    {GPB_UINT16, GL_UNSIGNED_INT, GL_UNSIGNED_SHORT, GPB_SIZED(16UI)},
    {GPB_INT16, GL_INT, GL_SHORT, GPB_SIZED(16I)},
    {GPB_UINT32, GL_UNSIGNED_INT, GL_UNSIGNED_INT, GPB_SIZED(32UI)},
    {GPB_INT32, GL_INT, GL_INT, GPB_SIZED(32I)},
    {GPB_FLOAT16, GL_FLOAT, GL_HALF_FLOAT, GPB_SIZED(16F)},
    {GPB_FLOAT32, GL_FLOAT, GL_FLOAT, GPB_SIZED(32F)},
});
#undef GPB_SIZED

const Family& family_of(const ImageShape& shape) {
  return *std::ranges::find_if(kFamilies, [&](const Family& family) {
    return family.dtype == shape->dtype && family.normalized() == shape.has(GPB_IMAGE_NORMALIZED);
  });
}

}  // namespace

GLenum internal_format(const ImageShape& shape, uint32_t channels) {
  if (shape.has(GPB_IMAGE_SRGB)) return channels == 3 ? GL_SRGB8 : GL_SRGB8_ALPHA8;
  return family_of(shape).by_channels.at(channels - 1);
}

GLint component_type(GLenum format) {
  if (format == GL_SRGB8 || format == GL_SRGB8_ALPHA8) return GL_UNSIGNED_NORMALIZED;
  for (const Family& family : kFamilies) {
    if (std::ranges::count(family.by_channels, format) != 0) return family.component_type;
  }
  return 0;
}

bool is_integer(const ImageShape& shape) {
  const GLint type = family_of(shape).component_type;
  return type == GL_INT || type == GL_UNSIGNED_INT;
}

bool is_signed_normalized(const ImageShape& shape) {
  return family_of(shape).component_type == GL_SIGNED_NORMALIZED;
}

GLenum pixel_format(const ImageShape& shape) {
  static constexpr std::array<GLenum, 8> kFormats{GL_RED,         GL_RG,          GL_RGB,
                                                  GL_RGBA,        GL_RED_INTEGER, GL_RG_INTEGER,
                                                  GL_RGB_INTEGER, GL_RGBA_INTEGER};
  return kFormats.at(shape->channels - 1 + (is_integer(shape) ? 4 : 0));
}

GLenum pixel_type(gpb_dtype dtype) {
  return std::ranges::find(kFamilies, dtype, &Family::dtype)->pixel_type;
}

bool set_format(gpb_image_desc& desc, const std::array<GLint, 4>& bits, GLint type, bool srgb) {
  const auto* const absent =
      std::ranges::find_if(bits, [&](GLint size) { return size != bits[0]; });
  const auto* const family = std::ranges::find_if(kFamilies, [&](const Family& candidate) {
    return candidate.component_type == type && dtype_info(candidate.dtype).size * 8 == bits[0];
  });
  if (family == kFamilies.end() || std::any_of(absent, bits.end(), std::identity())) return false;
  desc.channels = absent - bits.begin();
  desc.dtype = family->dtype;
  desc.flags = (family->normalized() ? GPB_IMAGE_NORMALIZED : 0) |
               (srgb && desc.channels >= 3 ? GPB_IMAGE_SRGB : 0);
  return true;
}

}  // namespace gpb::gl
