// A Vulkan device that is paired with a compute device.
#pragma once

#include <memory>

#include "routes/select/pairing.hpp"
#include "routes/vulkan/handoff.hpp"

namespace gpb::routes {

class VulkanGraphics final : public Graphics,
                             public MemoryImporter::Owner,
                             public std::enable_shared_from_this<VulkanGraphics> {
 public:
  static constexpr const char* kNoun = "a Vulkan graphics object";
  const char* noun() const override { return kNoun; }

  static std::shared_ptr<VulkanGraphics> create(std::shared_ptr<vulkan::Context> context,
                                                const Request& request);
  static std::shared_ptr<VulkanGraphics> attach(const gpb_vulkan_device& attached,
                                                const Request& request);
  static std::shared_ptr<VulkanGraphics> create_headless(const Request& request);
  static gpb_vulkan_requirements requirements(const gpb_vulkan_device& attached,
                                              const Request& request);

  VulkanGraphics(Pairing pairing, std::shared_ptr<vulkan::Context> context)
      : Graphics(std::move(pairing)), handoff_(*this, std::move(context)) {}

  /// Keeps this object alive.
  std::shared_ptr<VulkanHandoff> handoff() { return {shared_from_this(), &handoff_}; }
  vulkan::Context& context() const { return *handoff_.context(); }

  std::shared_ptr<MemoryImporter> memory_importer() override { return handoff(); }
  void on_close() noexcept override;
  void finish() override { handoff_.commands().finish(); }
  void lock() override { context().lock(); }
  void unlock() override { context().unlock(); }
  const std::string& name() const override { return context().gpu().name; }
  const Uuid& uuid() const override { return context().gpu().uuid; }
  std::shared_ptr<Buffer> create_buffer(const Layout& layout, const gpb_buffer_desc& desc) override;
  std::shared_ptr<Image> create_image(const ImageShape& shape) override;

 private:
  VulkanHandoff handoff_;
};

}  // namespace gpb::routes
