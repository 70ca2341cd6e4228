#include "gl/image.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/error.hpp"
#include "gl/format.hpp"
#include "gl/state.hpp"

namespace gpb::gl {
namespace {

/// In the order of gpb_image_kind.
constexpr std::array<GLenum, 6> kTargets{GL_TEXTURE_2D,        GL_TEXTURE_3D,
                                         GL_TEXTURE_2D_ARRAY,  GL_TEXTURE_CUBE_MAP,
                                         GL_TEXTURE_RECTANGLE, GL_RENDERBUFFER};

GLint of_level(GLuint texture, uint32_t level, GLenum which) {
  GLint value = 0;
  glGetTextureLevelParameteriv(texture, static_cast<GLint>(level), which, &value);
  return value;
}

GLint of_renderbuffer(GLuint name, GLenum which) {
  GLint value = 0;
  glGetNamedRenderbufferParameteriv(name, which, &value);
  return value;
}

bool is_srgb(GLint format) {
  return format == GL_SRGB || format == GL_SRGB8 || format == GL_SRGB_ALPHA ||
         format == GL_SRGB8_ALPHA8;
}

bool query_renderbuffer(GLuint name, ImageFacts& facts) {
  const auto get = [&](GLenum which) { return of_renderbuffer(name, which); };

  facts.desc.width = get(GL_RENDERBUFFER_WIDTH);
  facts.desc.height = get(GL_RENDERBUFFER_HEIGHT);
  facts.internal_format = get(GL_RENDERBUFFER_INTERNAL_FORMAT);
  GLint type = 0;
  glGetInternalformativ(GL_RENDERBUFFER, facts.internal_format, GL_INTERNALFORMAT_RED_TYPE, 1,
                        &type);
  return get(GL_RENDERBUFFER_SAMPLES) == 0 &&
         set_format(facts.desc,
                    {get(GL_RENDERBUFFER_RED_SIZE), get(GL_RENDERBUFFER_GREEN_SIZE),
                     get(GL_RENDERBUFFER_BLUE_SIZE), get(GL_RENDERBUFFER_ALPHA_SIZE)},
                    type, is_srgb(facts.internal_format));
}

bool query_texture(GLuint name, ImageFacts& facts) {
  const auto get = [&](GLenum which) { return of_level(name, 0, which); };

  gpb_image_desc& desc = facts.desc;

  desc.width = get(GL_TEXTURE_WIDTH);
  desc.height = get(GL_TEXTURE_HEIGHT);
  desc.depth = desc.kind == GPB_IMAGE_CUBE ? 6 : get(GL_TEXTURE_DEPTH);
  facts.internal_format = get(GL_TEXTURE_INTERNAL_FORMAT);
  if (desc.width == 0 || desc.kind == kTargets.size() || get(GL_TEXTURE_COMPRESSED) != 0 ||
      get(GL_TEXTURE_DEPTH_SIZE) != 0)
    return false;

  const uint32_t longest =
      std::max({desc.width, desc.height, desc.kind == GPB_IMAGE_3D ? desc.depth : 1});
  const auto follows = [&](uint32_t level) {
    return std::cmp_equal(of_level(name, level, GL_TEXTURE_WIDTH),
                          std::max(desc.width >> level, 1U)) &&
           std::cmp_equal(of_level(name, level, GL_TEXTURE_HEIGHT),
                          std::max(desc.height >> level, 1U)) &&
           of_level(name, level, GL_TEXTURE_INTERNAL_FORMAT) == facts.internal_format;
  };
  desc.levels = 1;
  while (desc.kind != GPB_IMAGE_RECTANGLE && longest >> desc.levels != 0 && follows(desc.levels))
    ++desc.levels;

  const GLint alpha = get(GL_TEXTURE_ALPHA_SIZE);
  if (const GLint red = get(GL_TEXTURE_RED_SIZE); red != 0) {
    return set_format(desc, {red, get(GL_TEXTURE_GREEN_SIZE), get(GL_TEXTURE_BLUE_SIZE), alpha},
                      get(GL_TEXTURE_RED_TYPE), is_srgb(facts.internal_format));
  }
  // The formats of the compatibility profile, which vispy uses.
  const GLint luminance = get(GL_TEXTURE_LUMINANCE_SIZE);
  facts.pixel_format = alpha != 0 ? GL_LUMINANCE_ALPHA : GL_LUMINANCE;
  return set_format(desc, {luminance, alpha, 0, 0}, get(GL_TEXTURE_LUMINANCE_TYPE), false);
}

/// Such as "16384 texels along an axis".
std::string size_limit(gpb_image_kind kind) {
  GLenum which = GL_MAX_TEXTURE_SIZE;
  if (kind == GPB_IMAGE_3D) which = GL_MAX_3D_TEXTURE_SIZE;
  if (kind == GPB_IMAGE_CUBE) which = GL_MAX_CUBE_MAP_TEXTURE_SIZE;
  if (kind == GPB_IMAGE_RECTANGLE) which = GL_MAX_RECTANGLE_TEXTURE_SIZE;
  if (kind == GPB_IMAGE_RENDERBUFFER) which = GL_MAX_RENDERBUFFER_SIZE;
  return text(integer(which), " texels along an axis",
              kind == GPB_IMAGE_2D_ARRAY
                  ? text(", and ", integer(GL_MAX_ARRAY_TEXTURE_LAYERS), " layers")
                  : "");
}

void give_storage(GLuint name, const ImageShape& shape, GLuint memory) {
  const GLenum format = internal_format(shape, shape.padded_channels());
  const auto levels = static_cast<GLsizei>(memory != 0 ? shape.exported_levels() : shape->levels);
  const auto width = static_cast<GLsizei>(shape->width);
  const auto height = static_cast<GLsizei>(shape->height);
  const auto depth = static_cast<GLsizei>(shape->depth);
  const bool three = shape.deep() && shape->kind != GPB_IMAGE_CUBE;
  if (shape->kind == GPB_IMAGE_RENDERBUFFER) {
    glNamedRenderbufferStorage(name, format, width, height);
  } else if (memory != 0) {
    three ? glTextureStorageMem3DEXT(name, levels, format, width, height, depth, memory, 0)
          : glTextureStorageMem2DEXT(name, levels, format, width, height, memory, 0);
  } else {
    three ? glTextureStorage3D(name, levels, format, width, height, depth)
          : glTextureStorage2D(name, levels, format, width, height);
  }
  try {
    check("giving a GL image its storage");
  } catch (const Error& error) {
    if (error.status() != GPB_ERROR_DRIVER) throw;
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("GL cannot make an image of ", describe(shape.layout(0))),
                text("use a smaller one, of at most ", size_limit(shape->kind)), error.code());
  }
}

}  // namespace

bool ImageFacts::operator==(const ImageFacts& other) const {
  return internal_format == other.internal_format &&
         std::memcmp(&desc, &other.desc, sizeof desc) == 0;
}

bool can_be_respecified(GLuint name, gpb_image_kind kind) {
  GLint immutable = GL_FALSE;
  if (kind != GPB_IMAGE_RENDERBUFFER)
    glGetTextureParameteriv(name, GL_TEXTURE_IMMUTABLE_FORMAT, &immutable);
  return immutable == GL_FALSE;
}

GLenum target_of(gpb_image_kind kind) { return kTargets.at(kind); }

gpb_image_kind texture_kind(GLuint name) {
  static constexpr std::array<GLenum, 5> kBindings{
      GL_TEXTURE_BINDING_2D, GL_TEXTURE_BINDING_3D, GL_TEXTURE_BINDING_2D_ARRAY,
      GL_TEXTURE_BINDING_CUBE_MAP, GL_TEXTURE_BINDING_RECTANGLE};
  if (glIsTexture(name) == GL_FALSE) return GPB_IMAGE_2D;
  GLint target = 0;
  clear_errors();
  glGetTextureParameteriv(name, GL_TEXTURE_TARGET, &target);
  // Mesa answers that only in the core profile. Binding to any other target than its own fails.
  for (size_t kind = 0; target == 0 && kind < kBindings.size(); ++kind) {
    const GLint bound = integer(kBindings.at(kind));
    clear_errors();
    glBindTexture(kTargets.at(kind), name);
    if (glGetError() == GL_NO_ERROR) target = static_cast<GLint>(kTargets.at(kind));
    glBindTexture(kTargets.at(kind), bound);
  }
  return std::ranges::find(kTargets, static_cast<GLenum>(target)) - kTargets.begin();
}

ImageFacts query_image(GLuint name, gpb_image_kind kind) {
  const bool renderbuffer = kind == GPB_IMAGE_RENDERBUFFER;
  const char* noun = renderbuffer ? "renderbuffer" : "texture";
  if ((renderbuffer ? glIsRenderbuffer(name) : glIsTexture(name)) == GL_FALSE) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(name, " is not the name of a GL ", noun),
                "bind the name and give it storage first");
  }
  ImageFacts facts;
  facts.desc.kind = kind;
  const bool usable = renderbuffer ? query_renderbuffer(name, facts) : query_texture(name, facts);
  if (facts.desc.width == 0)
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text("GL ", noun, " ", name, " has size 0"));
  if (!usable) {
    clear_errors();
    throw Error(
        GPB_ERROR_UNSUPPORTED,
        text("GL ", noun, " ", name, " (internal format 0x", std::hex, facts.internal_format,
             ") is multisampled, compressed, packed, of depth, or of an unsupported target"),
        "use plain 8-, 16- or 32-bit channels; read depth and multisampled images through their "
        "framebuffer");
  }
  if (facts.pixel_format == 0) facts.pixel_format = pixel_format(ImageShape(facts.desc));
  return facts;
}

Name create_image(const std::shared_ptr<Context>& context, const ImageShape& shape, GLuint memory) {
  const bool renderbuffer = shape->kind == GPB_IMAGE_RENDERBUFFER;
  GLuint name = 0;
  clear_errors();
  renderbuffer ? glCreateRenderbuffers(1, &name)
               : glCreateTextures(target_of(shape->kind), 1, &name);
  Name made(
      context, name,
      renderbuffer ? +[](GLuint dead) { glDeleteRenderbuffers(1, &dead); }
                   : +[](GLuint dead) { glDeleteTextures(1, &dead); });
  give_storage(name, shape, memory);
  if (!renderbuffer) {
    // The default filters would leave an integer texture incomplete.
    const GLint filter = is_integer(shape) ? GL_NEAREST : GL_LINEAR;
    glTextureParameteri(name, GL_TEXTURE_MAG_FILTER, filter);
    if (shape->levels > 1)
      glTextureParameteri(name, GL_TEXTURE_MAX_LEVEL, static_cast<GLint>(shape->levels) - 1);
    if (shape->levels == 1 || is_integer(shape))
      glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, filter);
    const std::array<uint32_t, 4> zeros{};  // given, so that three channels get an opaque alpha
    for (GLint level = 0; memory == 0 && std::cmp_less(level, shape->levels); ++level) {
      glClearTexImage(name, level, pixel_format(shape), pixel_type(shape->dtype), zeros.data());
    }
  }
  check("making a GL image");
  return made;
}

}  // namespace gpb::gl
