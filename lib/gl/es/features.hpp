// What an OpenGL ES context has beyond version 3.1.
#pragma once

#include <compare>

#include "gl/driver.hpp"

namespace gpb::gl::es {

struct Features {
  /// The name under which glCopyImageSubData exists.
  enum class CopyImage : uint8_t { kNone, kCore, kExt, kOes };

  static Features query(const Extensions& has);
  auto operator<=>(const Features&) const = default;

  CopyImage copy_image = CopyImage::kNone;
  bool buffer_storage = false;
  bool clear_texture = false;
  bool norm16 = false;
  bool renders_float = false;
  bool renders_half = false;
  bool renders_snorm = false;
  bool filters_float = false;
  bool reads_depth = false;
  bool srgb_control = false;
  bool reverses_rows = false;
};

/// Throws GPB_ERROR_UNSUPPORTED, saying that `what` needs `extension`.
[[noreturn]] void refuse_without(const char* extension, const std::string& what,
                                 const char* remedy);

}  // namespace gpb::gl::es
