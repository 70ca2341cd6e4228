// The host as a compute device. Its work is done when the call returns, so streams mean nothing.
#pragma once

#include "core/compute/device.hpp"

namespace gpb::host {

Device& device();

}  // namespace gpb::host
