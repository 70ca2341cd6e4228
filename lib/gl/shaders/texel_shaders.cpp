#include "gl/shaders/texel_shaders.hpp"

#include <algorithm>
#include <bit>

#include "core/arrays/converter.hpp"
#include "core/base/waiting.hpp"
#include "gl/format.hpp"
#include "gl/image.hpp"
#include "gl/state.hpp"

namespace gpb::gl {
namespace {

// One invocation has one word of the buffer, which is TEXELS texels of BITS each if they are small.
constexpr const char* kShader = R"(
layout(local_size_x = 256) in;
layout(std430, binding = 0) buffer Packed { WORD words[]; };
layout(location = 0) uniform ivec4 box[2];  // the origin; the width, the height and the texels
#if DEPTH
layout(location = 2) uniform sampler2D picture;
#define LOAD(at) floatBitsToUint(texelFetch(picture, at, 0))
#else
layout(FORMAT, binding = 0) uniform IMAGE picture;
#define LOAD(at) imageLoad(picture, at)
#endif

void main() {
  uint index = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * 256u + gl_GlobalInvocationID.x;
  uvec3 size = uvec3(box[1]);
  if (index * TEXELS >= size.z) return;
  uvec4 word = uvec4(0u);
  for (uint i = 0u, texel = index * TEXELS; i < TEXELS && texel < size.z; ++i, ++texel) {
    uint row = texel / size.x;
    ivec3 at = box[0].xyz + ivec3(texel - row * size.x, row % size.y, row / size.y);
#if WRITES
    word.PARTS = words[index];
    imageStore(picture, at.AXES, word >> i * BITS & uvec4(0xFFFFFFFFu >> 32u - BITS));
#else
    word |= LOAD(at.AXES) << i * BITS;
#endif
  }
#if !WRITES
  words[index] = word.PARTS;
#endif
}
)";
constexpr uint64_t kGroupSize = 256;

/// How a shader sees the bits of a texel of 1, 2, 4, 8 or 16 bytes.
struct Bits {
  GLenum format;
  const char* qualifier;
  const char* word;
  const char* parts;
};

const Bits& bits_of(uint64_t texel_bytes) {
  static constexpr auto kBySize = std::to_array<Bits>({{GL_R8UI, "r8ui", "uint", "x"},
                                                       {GL_R16UI, "r16ui", "uint", "x"},
                                                       {GL_R32UI, "r32ui", "uint", "x"},
                                                       {GL_RG32UI, "rg32ui", "uvec2", "xy"},
                                                       {GL_RGBA32UI, "rgba32ui", "uvec4", "xyzw"}});
  return kBySize.at(std::countr_zero(texel_bytes));
}

// On ES only 2D textures get here.
GLint of_texture(GLuint texture, GLenum which) {
  return dialect().texture_parameter({texture, GL_TEXTURE_2D}, which);
}

/// Whether another program can be used for a while, with nothing lost to the caller.
bool can_change_program() {
  if (integer(GL_TRANSFORM_FEEDBACK_ACTIVE) != 0) return false;
  const GLuint program = integer(GL_CURRENT_PROGRAM);
  if (program == 0) return true;
  GLint deleted = 0;
  GLint linked = 0;
  glGetProgramiv(program, GL_DELETE_STATUS, &deleted);
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  const auto chooses_subroutines = [&](GLenum stage) {
    GLint count = 0;
    glGetProgramInterfaceiv(program, stage, GL_ACTIVE_RESOURCES, &count);
    return count != 0;
  };
  constexpr std::array<GLenum, 6> kStages{
      GL_VERTEX_SUBROUTINE_UNIFORM,          GL_TESS_CONTROL_SUBROUTINE_UNIFORM,
      GL_TESS_EVALUATION_SUBROUTINE_UNIFORM, GL_GEOMETRY_SUBROUTINE_UNIFORM,
      GL_FRAGMENT_SUBROUTINE_UNIFORM,        GL_COMPUTE_SUBROUTINE_UNIFORM};
  return deleted == 0 && linked != 0 &&
         (dialect().is_es() || std::ranges::none_of(kStages, chooses_subroutines));
}

/// Whether a sampler gives the depth of that level as its first channel.
bool samples_plain_depth(GLuint texture, uint32_t level) {
  if (texture == 0 || texture_kind(texture) != GPB_IMAGE_2D) return false;
  const bool is_core =
      dialect().is_es() || (integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT) != 0;
  return std::cmp_equal(of_texture(texture, GL_TEXTURE_BASE_LEVEL), level) &&
         of_texture(texture, GL_TEXTURE_SWIZZLE_R) == GL_RED &&
         of_texture(texture, GL_DEPTH_STENCIL_TEXTURE_MODE) == GL_DEPTH_COMPONENT &&
         (is_core || of_texture(texture, GL_DEPTH_TEXTURE_MODE) != GL_ALPHA);
}

/// An image of an incomplete texture reads as zeros and ignores stores, with no error.
bool make_complete(SavedState& state, GLuint texture, bool is_integer) {
  const GLint shrinks = of_texture(texture, GL_TEXTURE_MIN_FILTER);
  if (shrinks != GL_NEAREST && (is_integer || shrinks != GL_LINEAR))
    state.set_parameter({texture}, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  if (is_integer) state.set_parameter({texture}, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  return glGetError() == GL_NO_ERROR;  // a texture with a bindless handle refuses
}

void dispatch(SavedState& state, const PixelPlan& box, Packed packed) {
  const uint64_t bytes = (packed_bytes(box) + 3) / 4 * 4;
  state.bind_storage(packed.buffer, packed.offset, bytes);
  const auto number = [](uint64_t value) { return static_cast<GLint>(value); };
  const std::array<GLint, 8> uniforms{number(box.offset[0]),
                                      number(box.offset[1]),
                                      number(box.offset[2]),
                                      0,
                                      number(box.extent[0]),
                                      number(box.extent[1]),
                                      number(packed_bytes(box) / texel_bytes(box)),
                                      0};
  glUniform4iv(0, 2, uniforms.data());
  const uint64_t words = bytes / std::max<uint64_t>(texel_bytes(box), 4);
  const uint64_t groups = (words + kGroupSize - 1) / kGroupSize;
  const uint64_t rows = (groups / 65535) + 1;
  glDispatchCompute((groups + rows - 1) / rows, rows, 1);
  check("moving texels with a compute shader");
}

}  // namespace

std::string TexelShaders::source(const Variant& variant) {
  static constexpr std::array kImages{"uimage2D", "uimage3D", "uimage2DArray", "", "uimage2DRect"};
  const uint32_t bytes = variant.bytes != 0 ? variant.bytes : 4;
  const Bits& bits = bits_of(bytes);
  const bool deep = variant.kind == GPB_IMAGE_3D || variant.kind == GPB_IMAGE_2D_ARRAY;
  const auto define = [](const char* name, const auto&... value) {
    return text("#define ", name, " ", value..., "\n");
  };
  const char* version =
      dialect().is_es() ? "#version 310 es\nprecision highp sampler2D;\n" : "#version 430\n";
  return version + define("DEPTH", variant.bytes == 0 ? 1 : 0) +
         define("WRITES", variant.writes_image ? 1 : 0) + define("FORMAT", bits.qualifier) +
         define("IMAGE", variant.writes_image ? "writeonly " : "readonly ",
                kImages.at(variant.kind)) +
         define("WORD", bits.word) + define("PARTS", bits.parts) +
         define("AXES", deep ? "xyz" : "xy") + define("BITS", 8 * std::min(bytes, 4U), "u") +
         define("TEXELS", 4 / std::min(bytes, 4U), "u") + kShader;
}

TexelShaders::Tools* TexelShaders::tools_for(const PixelPlan& box) {
  if (packed_bytes(box) > context_->capabilities().most_shader_bytes || !can_change_program())
    return nullptr;
  const std::scoped_lock lock(mutex_);
  return &tools_[Context::current_id()];
}

GLuint TexelShaders::program(Tools& tools, const Variant& variant) {
  if (const auto known = tools.programs.find(variant); known != tools.programs.end())
    return known->second.get();
  waiting::begins();
  const std::string whole = source(variant);
  const char* start = whole.c_str();
  GLuint made = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &start);
  GLint linked = 0;
  glGetProgramiv(made, GL_LINK_STATUS, &linked);
  if (linked == 0) {
    std::array<char, 512> why{};
    glGetProgramInfoLog(made, why.size(), nullptr, why.data());
    log::write(GPB_LOG_WARNING,
               text("GL refused a shader, so pixels move more slowly: ", why.data()).c_str());
    glDeleteProgram(std::exchange(made, 0));
    clear_errors();
  }
  tools.programs.try_emplace(variant, context_, made, [](GLuint dead) { glDeleteProgram(dead); });
  return made;
}

bool TexelShaders::move(GLuint texture, gpb_image_kind kind, GLint internal_format,
                        const ImageShape& shape, const PixelPlan& box, Packed packed) {
  // After a shader has written to layers with mips, zink mixes up their levels.
  // ES has no images of most formats, and none of a mutable texture.
  const bool can_be_image =
      !dialect().is_es() && (kind != GPB_IMAGE_2D_ARRAY || shape->levels == 1) &&
      kind <= GPB_IMAGE_RECTANGLE && kind != GPB_IMAGE_CUBE && shape->channels != 3 &&
      !shape.has(GPB_IMAGE_SRGB) &&
      std::cmp_equal(internal_format, gl::internal_format(shape, shape->channels));
  Tools* tools = can_be_image ? tools_for(box) : nullptr;
  if (tools == nullptr || std::cmp_not_equal(of_texture(texture, GL_TEXTURE_BASE_LEVEL), box.level))
    return false;
  clear_errors();
  const GLuint mover =
      program(*tools, {kind, static_cast<uint32_t>(texel_bytes(box)), box.writes_image});
  SavedState state;
  if (mover == 0 || !make_complete(state, texture, is_integer(shape))) return false;
  glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
  state.use_program(mover);
  state.bind_image(texture, static_cast<GLint>(box.level),
                   box.writes_image ? GL_WRITE_ONLY : GL_READ_ONLY,
                   bits_of(texel_bytes(box)).format);
  dispatch(state, box, packed);
  return true;
}

GLuint TexelShaders::copy_of_depth(Tools& tools, GLenum format, const PixelPlan& box) {
  auto& [width, height] = tools.depth_size;
  if (tools.depth_format != format || width < box.extent[0] || height < box.extent[1]) {
    tools.depth_format = 0;
    const GLuint name = dialect().create_picture(GL_TEXTURE_2D);
    tools.depth.emplace(context_, name, [](GLuint dead) { glDeleteTextures(1, &dead); });
    width = std::max(width, box.extent[0]);
    height = std::max(height, box.extent[1]);
    dialect().allocate_picture(
        {name, GL_TEXTURE_2D}, format, 1,
        {.width = static_cast<GLsizei>(width), .height = static_cast<GLsizei>(height)}, 0);
    check("making a texture for depth");
    tools.depth_format = format;
  }
  const GLuint copy = tools.depth ? tools.depth->get() : 0;
  return dialect().copy_depth(Box::of(box), copy) ? copy : 0;
}

bool TexelShaders::pack_depth(GLuint texture, GLenum format, PixelPlan box, Packed packed) {
  Tools* tools = tools_for(box);
  const GLuint packer = tools != nullptr ? program(*tools, {GPB_IMAGE_2D, 0, false}) : 0;
  if (packer == 0) return false;
  if (!samples_plain_depth(texture, box.level)) {
    if (format == 0) return false;
    texture = copy_of_depth(*tools, format, box);
    if (texture == 0) return false;
    std::ranges::fill(box.offset, 0);
  }
  if (!tools->sampler) {  // it overrides the texture's filters, and its comparison
    const GLuint name = dialect().create_sampler();
    tools->sampler.emplace(context_, name, [](GLuint dead) { glDeleteSamplers(1, &dead); });
    glSamplerParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glSamplerParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  }
  SavedState state;
  state.use_program(packer);
  glUniform1i(2, state.bind_sampled(texture, tools->sampler->get()));
  dispatch(state, box, packed);
  return true;
}

}  // namespace gpb::gl
