#include "core/base/error.hpp"
#include "gl/es/es.hpp"
#include "gl/format.hpp"

namespace gpb::gl::es {

const char* Es::lacks_to_render(const ImageShape& shape) const {
  if (shape->dtype == GPB_FLOAT32 && !has_.renders_float) return "GL_EXT_color_buffer_float";
  if (shape->dtype == GPB_FLOAT16 && !has_.renders_half) return "GL_EXT_color_buffer_half_float";
  if (is_signed_normalized(shape) && !has_.renders_snorm) return "GL_EXT_render_snorm";
  return nullptr;
}

void Es::require_creatable(const ImageShape& shape) const {
  if (shape->kind == GPB_IMAGE_RECTANGLE)
    throw Error(GPB_ERROR_UNSUPPORTED, "OpenGL ES has no rectangle textures", "use a 2D texture");
  if (shape.has(GPB_IMAGE_NORMALIZED) && dtype_info(shape->dtype).size == 2 && !has_.norm16) {
    refuse_without("GL_EXT_texture_norm16", "an image of normalised 16-bit integers",
                   "use floats, or integers that are not normalised");
  }
  if (shape->kind != GPB_IMAGE_RENDERBUFFER) return;
  const char* lacking = lacks_to_render(shape);
  if (lacking == nullptr && is_signed_normalized(shape) && !can_copy_texels())
    lacking = "GL_EXT_copy_image";
  if (lacking != nullptr)
    refuse_without(lacking, "a renderbuffer of " + shape.numbers().name(), "use a texture");
}

// ES converts no upload, so the format must be the one that we would name.
void Es::require_wrappable(Picture picture, GLenum format, const ImageShape& shape) const {
  if (format != internal_format(shape, shape->channels) && format != pixel_format(shape)) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text("OpenGL ES cannot move the pixels of GL image ", picture.name,
                     " (internal format 0x", std::hex, format, ") unchanged"),
                "use a sized R, RG, RGB or RGBA format in place of luminance, alpha or BGRA");
  }
  require_creatable(shape);
}

bool Es::can_filter(const ImageShape& shape) const {
  return !is_integer(shape) && (shape->dtype != GPB_FLOAT32 || has_.filters_float);
}

// A blit may clamp signed normalised values at zero, and in ES it decodes and encodes sRGB.
bool Es::prefers_blit(const ImageShape& shape) const {
  return !can_copy_texels() || !(is_signed_normalized(shape) || shape.has(GPB_IMAGE_SRGB));
}

GLint Es::renderbuffer_type(GLenum format) const { return component_type(format); }

}  // namespace gpb::gl::es
