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

bool is_srgb(GLint format) {
  return format == GL_SRGB || format == GL_SRGB8 || format == GL_SRGB_ALPHA ||
         format == GL_SRGB8_ALPHA8;
}

bool is_legacy(GLint format) {
  return format == GL_ALPHA || format == GL_LUMINANCE || format == GL_LUMINANCE_ALPHA;
}

bool query_renderbuffer(GLuint name, ImageFacts& facts) {
  const auto get = [&](GLenum which) { return dialect().renderbuffer_parameter(name, which); };

  facts.desc.width = get(GL_RENDERBUFFER_WIDTH);
  facts.desc.height = get(GL_RENDERBUFFER_HEIGHT);
  facts.internal_format = get(GL_RENDERBUFFER_INTERNAL_FORMAT);
  const GLint type = dialect().renderbuffer_type(facts.internal_format);
  return get(GL_RENDERBUFFER_SAMPLES) == 0 &&
         set_format(facts.desc,
                    {get(GL_RENDERBUFFER_RED_SIZE), get(GL_RENDERBUFFER_GREEN_SIZE),
                     get(GL_RENDERBUFFER_BLUE_SIZE), get(GL_RENDERBUFFER_ALPHA_SIZE)},
                    type, is_srgb(facts.internal_format));
}

bool query_texture(GLuint name, ImageFacts& facts) {
  gpb_image_desc& desc = facts.desc;
  const Picture texture = desc.kind < kTargets.size() ? Picture{name, target_of(desc.kind)}
                                                      : dialect().attached_texture(name);
  const auto of_level = [&](uint32_t level, GLenum which) {
    return dialect().level_parameter(texture, static_cast<GLint>(level), which);
  };
  const auto get = [&](GLenum which) { return of_level(0, which); };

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
    return std::cmp_equal(of_level(level, GL_TEXTURE_WIDTH), std::max(desc.width >> level, 1U)) &&
           std::cmp_equal(of_level(level, GL_TEXTURE_HEIGHT), std::max(desc.height >> level, 1U)) &&
           of_level(level, GL_TEXTURE_INTERNAL_FORMAT) == facts.internal_format;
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

void give_storage(Picture picture, const ImageShape& shape, GLuint memory) {
  const auto levels = static_cast<GLsizei>(memory != 0 ? shape.exported_levels() : shape->levels);
  const Box size{.width = static_cast<GLsizei>(shape->width),
                 .height = static_cast<GLsizei>(shape->height),
                 .depth = static_cast<GLsizei>(shape->depth)};
  dialect().allocate_picture(picture, internal_format(shape, shape.padded_channels()), levels, size,
                             memory);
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
  return kind == GPB_IMAGE_RENDERBUFFER ||
         dialect().texture_parameter({name, target_of(kind)}, GL_TEXTURE_IMMUTABLE_FORMAT) ==
             GL_FALSE;
}

GLenum target_of(gpb_image_kind kind) { return kTargets.at(kind); }

gpb_image_kind texture_kind(GLuint name) {
  if (glIsTexture(name) == GL_FALSE) return GPB_IMAGE_2D;
  return std::ranges::find(kTargets, dialect().texture_target(name)) - kTargets.begin();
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
    if (dialect().is_es() && is_legacy(facts.internal_format)) {
      throw Error(GPB_ERROR_UNSUPPORTED,
                  text("OpenGL ES cannot read GL texture ", name, ", which is luminance or alpha"),
                  "use GL_R8 or GL_RG8, with a swizzle");
    }
    throw Error(
        GPB_ERROR_UNSUPPORTED,
        text("GL ", noun, " ", name, " (internal format 0x", std::hex, facts.internal_format,
             ") is multisampled, compressed, packed, of depth, or of an unsupported target"),
        "use plain 8-, 16- or 32-bit channels; read depth and multisampled images through their "
        "framebuffer");
  }
  const ImageShape shape(facts.desc);
  dialect().require_wrappable({name, target_of(kind)}, facts.internal_format, shape);
  if (facts.pixel_format == 0) facts.pixel_format = pixel_format(shape);
  return facts;
}

Name create_image(const std::shared_ptr<Context>& context, const ImageShape& shape, GLuint memory) {
  const bool renderbuffer = shape->kind == GPB_IMAGE_RENDERBUFFER;
  const Dialect& calls = dialect();
  calls.require_creatable(shape);
  clear_errors();
  const Picture picture{calls.create_picture(target_of(shape->kind)), target_of(shape->kind)};
  Name made(
      context, picture.name,
      renderbuffer ? +[](GLuint dead) { glDeleteRenderbuffers(1, &dead); }
                   : +[](GLuint dead) { glDeleteTextures(1, &dead); });
  give_storage(picture, shape, memory);
  if (!renderbuffer) {
    // The default filters would leave an integer texture incomplete.
    const GLint filter = calls.can_filter(shape) ? GL_LINEAR : GL_NEAREST;
    calls.set_texture_parameter(picture, GL_TEXTURE_MAG_FILTER, filter);
    if (shape->levels > 1)
      calls.set_texture_parameter(picture, GL_TEXTURE_MAX_LEVEL,
                                  static_cast<GLint>(shape->levels) - 1);
    if (shape->levels == 1 || filter == GL_NEAREST)
      calls.set_texture_parameter(picture, GL_TEXTURE_MIN_FILTER, filter);
    for (GLint level = 0; memory == 0 && std::cmp_less(level, shape->levels); ++level)
      calls.clear_level(picture, shape, level);
  }
  check("making a GL image");
  return made;
}

}  // namespace gpb::gl
