#include "vulkan/error.hpp"

#include "vulkan/api.hpp"

namespace gpb::vulkan {
namespace {

gpb_status status_of(int result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      return GPB_ERROR_OUT_OF_MEMORY;
    case VK_ERROR_DEVICE_LOST:
      return GPB_ERROR_DEVICE_LOST;
    case VK_ERROR_INCOMPATIBLE_DRIVER:
    case VK_ERROR_INITIALIZATION_FAILED:
      return GPB_ERROR_UNAVAILABLE;
    case VK_ERROR_INVALID_EXTERNAL_HANDLE:
      return GPB_ERROR_INVALID_OS_HANDLE;
    case VK_ERROR_EXTENSION_NOT_PRESENT:
    case VK_ERROR_FEATURE_NOT_PRESENT:
    case VK_ERROR_FORMAT_NOT_SUPPORTED:
      return GPB_ERROR_UNSUPPORTED;
    default:
      return GPB_ERROR_DRIVER;
  }
}

}  // namespace

std::optional<Error> translate(const std::system_error& thrown) {
  if (thrown.code().category() != vk::errorCategory()) return std::nullopt;
  const int result = thrown.code().value();
  const gpb_status status = status_of(result);
  return Error(status, thrown.what(),
               status == GPB_ERROR_UNAVAILABLE
                   ? "install the GPU's Vulkan driver, or mesa-vulkan-drivers"
                   : "",
               {"Vulkan", result});
}

}  // namespace gpb::vulkan
