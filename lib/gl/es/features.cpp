#include "gl/es/features.hpp"

#include "core/base/error.hpp"

namespace gpb::gl::es {

Features Features::query(const Extensions& has) {
  const bool is_3_2 = epoxy_gl_version() >= 32;
  Features found;
  if (has("GL_OES_copy_image")) found.copy_image = CopyImage::kOes;
  if (has("GL_EXT_copy_image")) found.copy_image = CopyImage::kExt;
  if (is_3_2) found.copy_image = CopyImage::kCore;
  found.buffer_storage = has("GL_EXT_buffer_storage");
  found.clear_texture = has("GL_EXT_clear_texture");
  found.norm16 = has("GL_EXT_texture_norm16");
  found.renders_float = is_3_2 || has("GL_EXT_color_buffer_float");
  found.renders_half = found.renders_float || has("GL_EXT_color_buffer_half_float");
  found.renders_snorm = has("GL_EXT_render_snorm");
  found.filters_float = has("GL_OES_texture_float_linear");
  found.reads_depth = has("GL_NV_read_depth");
  found.srgb_control = has("GL_EXT_sRGB_write_control");
  found.reverses_rows = has("GL_ANGLE_pack_reverse_row_order");
  return found;
}

void refuse_without(const char* extension, const std::string& what, const char* remedy) {
  throw Error(GPB_ERROR_UNSUPPORTED,
              text("this OpenGL ES lacks ", extension, ", which ", what, " needs"), remedy);
}

}  // namespace gpb::gl::es
