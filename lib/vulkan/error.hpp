// Vulkan-Hpp throws std::system_error. This turns one into our own.
#pragma once

#include <optional>
#include <system_error>

#include "core/base/error.hpp"

namespace gpb::vulkan {

/// Nothing if `thrown` did not come from Vulkan.
std::optional<Error> translate(const std::system_error& thrown);

}  // namespace gpb::vulkan
