// Between an image's format and GL's names for it.
#pragma once

#include <array>

#include "core/arrays/image_shape.hpp"
#include "gl/driver.hpp"

namespace gpb::gl {

/// With `channels` in place of the image's own.
GLenum internal_format(const ImageShape& shape, uint32_t channels);
/// The `format` and `type` with which its pixels move unchanged.
GLenum pixel_format(const ImageShape& shape);
GLenum pixel_type(gpb_dtype dtype);
/// Such as GL_FLOAT, for an internal format that an image can have; else 0.
GLint component_type(GLenum format);
bool is_integer(const ImageShape& shape);
bool is_signed_normalized(const ImageShape& shape);

/// Fills in the format of `desc` from what GL says that it really stores: the bits of each channel,
/// their type, and whether they are sRGB. False if an image cannot have that.
bool set_format(gpb_image_desc& desc, const std::array<GLint, 4>& bits, GLint type, bool srgb);

}  // namespace gpb::gl
