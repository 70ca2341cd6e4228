// GL textures and renderbuffers. Everything here needs the context current, and changes no state.
#pragma once

#include <memory>

#include "core/arrays/image_shape.hpp"
#include "gl/context.hpp"

namespace gpb::gl {

/// What GL says that an image is.
struct ImageFacts {
  gpb_image_desc desc{};
  GLint internal_format = 0;
  /// The `format` with which its pixels move unchanged.
  GLenum pixel_format = 0;

  bool operator==(const ImageFacts& other) const;
};

/// Refuses a name that is no such object, or has no storage, or a format that is not supported.
ImageFacts query_image(GLuint name, gpb_image_kind kind);
/// For `query_image`, which refuses it if the texture has none of our kinds.
gpb_image_kind texture_kind(GLuint name);

bool can_be_respecified(GLuint name, gpb_image_kind kind);
GLenum target_of(gpb_image_kind kind);

/// Three channels are stored as four. With `memory`, a memory object, that is the storage.
/// Otherwise a texture holds zeros.
Name create_image(const std::shared_ptr<Context>& context, const ImageShape& shape,
                  GLuint memory = 0);

}  // namespace gpb::gl
