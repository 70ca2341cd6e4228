// A GL context that is paired with a compute device.
#pragma once

#include <memory>

#include "routes/gl/handoff.hpp"
#include "routes/gl/read_batch.hpp"
#include "routes/select/pairing.hpp"
#include "routes/shared/memory_importer.hpp"

namespace gpb::routes {

class GlGraphics final : public Graphics,
                         public MemoryImporter::Owner,
                         public std::enable_shared_from_this<GlGraphics> {
 public:
  static constexpr const char* kNoun = "a GL graphics object";
  const char* noun() const override { return kNoun; }

  /// On the shared route, for the objects that it cannot carry. They get the registered one.
  struct Fallbacks {
    /// Whether that includes those of ours that Vulkan cannot make or export.
    bool beyond_limits = false;
    /// If that route does not work, they are either staged or refused.
    bool stages = false;
    std::optional<Error> refusal;
  };

  /// Attaching twice gives the same object, so that all of a context's objects can share a batch.
  static std::shared_ptr<GlGraphics> attach(std::shared_ptr<gl::Context> context,
                                            const Request& request);
  static std::shared_ptr<GlGraphics> create_headless(const Request& request);

  /// `exporter` is needed on the shared route only.
  GlGraphics(Pairing pairing, std::shared_ptr<gl::Context> context,
             std::shared_ptr<vulkan::Context> exporter, Fallbacks fallbacks);

  gl::Context& context() const { return *context_; }
  const std::shared_ptr<gl::Context>& shared_context() const { return context_; }

  const std::string& name() const override { return context_->capabilities().renderer; }
  const Uuid& uuid() const override { return context_->capabilities().uuid; }
  bool is_current() override { return context_->is_current(); }
  void require_context() override { context_->require_current(); }
  void finish() override { gl::finish(Deadline()); }

  std::shared_ptr<Buffer> create_buffer(const Layout& layout, const gpb_buffer_desc& desc) override;
  std::shared_ptr<Buffer> wrap_buffer(GLuint name, const gpb_layout& layout, uint64_t offset);
  std::shared_ptr<Image> create_image(const ImageShape& shape) override;
  /// Takes GPB_GL_WRAP_ flags.
  std::shared_ptr<Image> wrap_image(GLuint name, uint32_t flags);

  gpb_image_desc describe_framebuffer(GLuint framebuffer, int32_t attachment);
  ReadBatch::Open& open_batches() { return open_batches_; }
  PixelArenas& pixel_arenas() { return pixel_arenas_; }
  gl::TexelShaders& texel_shaders() { return texel_shaders_; }

  std::shared_ptr<MemoryImporter> memory_importer() override {
    return std::dynamic_pointer_cast<MemoryImporter>(own_handoff());
  }

 private:
  /// The handoff of the objects that we allocate. Keeps this object alive.
  std::shared_ptr<GlHandoff> own_handoff();
  std::shared_ptr<GlHandoff> wrapping_handoff();
  GlWrappingHandoff& wrapping();
  /// Calls `create` with the handoff for a new object.
  template <class Create>
  auto allocate(Create create);

  std::shared_ptr<gl::Context> context_;
  Fallbacks fallbacks_;
  std::unique_ptr<GlWrappingHandoff> wrapping_;
  std::unique_ptr<GlHandoff> shared_;
  ReadBatch::Open open_batches_;
  gl::TexelShaders texel_shaders_{context_};
  // Last, because their buffers travel on a handoff above.
  PixelArenas pixel_arenas_{[this](const Layout& layout) {
    return wrapping().create_pixel_staging({std::shared_ptr<void>(), wrapping_.get()}, layout);
  }};
};

}  // namespace gpb::routes
