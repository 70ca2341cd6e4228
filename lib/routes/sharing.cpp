#include "routes/sharing.hpp"

#include "routes/gl_graphics.hpp"
#include "routes/vulkan_graphics.hpp"

namespace gpb::routes {

std::shared_ptr<Sharing> Sharing::of(Graphics& graphics) {
  if (graphics.pairing().route != GPB_ROUTE_SHARED) return nullptr;
  if (auto* gl = dynamic_cast<GlGraphics*>(&graphics)) {
    return std::dynamic_pointer_cast<Sharing>(gl->own_link());
  }
  return static_cast<VulkanGraphics&>(graphics).link();
}

}  // namespace gpb::routes
