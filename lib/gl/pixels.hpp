// Moves pixels into and out of GL images. It needs the context current, and changes no state.
#pragma once

#include <memory>

#include "core/arrays/image_shape.hpp"
#include "gl/context.hpp"

namespace gpb::gl {

/// Moves a box between an image and `packed`: host memory, or with `buffer` an offset into that.
void move_packed(const std::shared_ptr<Context>& context, GLuint name, const ImageShape& shape,
                 GLenum pixel_format, const PixelPlan& box, GLuint buffer, void* packed);

/// Reads a box of a texture of ours through a fresh copy, as `read_buffer_uncached` does.
void read_uncached(const std::shared_ptr<Context>& context, GLuint name, const ImageShape& shape,
                   const PixelPlan& box, void* packed);

/// Gives a new renderbuffer its zeros.
void clear_renderbuffer(const std::shared_ptr<Context>& context, GLuint name,
                        const ImageShape& shape);

}  // namespace gpb::gl
