// Changes the driver's answers to those of a GPU that lacks something.
#pragma once

#include "vulkan/layer.hpp"

namespace simulated::vulkan {

void limit(VkPhysicalDeviceProperties2& properties);
void limit(VkPhysicalDeviceMemoryProperties& properties);
void limit(VkExternalBufferProperties& properties);
bool has_images_of(const VkPhysicalDeviceImageFormatInfo2& info);

}  // namespace simulated::vulkan
