// Vulkan-Hpp as we configure it: no link to the loader, and no assert on a caller's behalf.
#pragma once

#define VK_NO_PROTOTYPES
#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_ASSERT(condition) static_cast<void>(0)
#include <vulkan/vulkan_raii.hpp>

namespace gpb::vulkan {

/// The functions through which an instance or a device makes its calls, to be changed. That is how
/// one is kept from destroying a handle of the caller's: `release()` needs headers 1.3.236.
template <class Owner>
auto& functions_of(Owner& owner) {
  using Functions = std::remove_cvref_t<decltype(*owner.getDispatcher())>;
  return const_cast<Functions&>(*owner.getDispatcher());
}

}  // namespace gpb::vulkan
