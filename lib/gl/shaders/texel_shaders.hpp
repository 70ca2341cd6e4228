// Copies texels between textures and buffers with compute shaders. NVIDIA's own calls for that use
// the graphics pipeline, which is ten times slower on its server cards, and convert depth on the
// CPU.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/arrays/image_shape.hpp"
#include "gl/context.hpp"

namespace gpb::gl {

/// Where the texels of a box lie in a buffer, with no gaps.
struct Packed {
  /// What GL may ask of a storage buffer's offset. The size is rounded up to it too.
  static constexpr uint64_t kAlignment = 256;

  GLuint buffer = 0;
  uint64_t offset = 0;
};

/// Each move needs the context current, and changes no state. It gives false, having done nothing,
/// where a shader cannot do it. What it writes needs `make_visible` before any other use.
class TexelShaders : Immovable {
 public:
  explicit TexelShaders(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  /// Moves the bits of a box of a colour texture, which has the format of `shape`.
  bool move(GLuint texture, gpb_image_kind kind, GLint internal_format, const ImageShape& shape,
            const PixelPlan& box, Packed packed);
  /// Packs a box of the read framebuffer's depth as float32. `texture` is its attachment, or 0 if
  /// that is no texture. Where that cannot be sampled, it goes through a texture of `format`, if
  /// not 0.
  bool pack_depth(GLuint texture, GLenum format, PixelPlan box, Packed packed);

  static void make_visible() { glMemoryBarrier(GL_ALL_BARRIER_BITS); }

 private:
  struct Variant {
    gpb_image_kind kind;
    /// Of a texel; 0 for depth.
    uint32_t bytes;
    bool writes_image;
    auto operator<=>(const Variant&) const = default;
  };
  /// Uniforms belong to a program, so each context of the group has its own of these.
  struct Tools {
    std::map<Variant, Name> programs;
    std::optional<Name> sampler;
    std::optional<Name> depth;
    GLenum depth_format = 0;
    std::array<uint32_t, 2> depth_size{};
  };

  static std::string source(const Variant& variant);
  /// Null if the context, or its present state, allows no shader of ours.
  Tools* tools_for(const PixelPlan& box);
  /// 0 if the driver refuses it.
  GLuint program(Tools& tools, const Variant& variant);
  /// 0 if GL cannot copy it.
  GLuint copy_of_depth(Tools& tools, GLenum format, const PixelPlan& box);

  std::shared_ptr<Context> context_;
  std::mutex mutex_;
  std::map<uint64_t, Tools> tools_;
};

}  // namespace gpb::gl
