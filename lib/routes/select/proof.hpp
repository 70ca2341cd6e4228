// Shows that a route carries data both ways. Drivers can accept every call and share nothing.
#pragma once

#include "core/turns/graphics.hpp"

namespace gpb::routes {

/// Writes a buffer, and an image if compute can address one, through each side, and reads them
/// through the other. Throws if that fails. Blocks, and queues a wait only for a signal that the
/// host has seen. GL: needs the context current.
void prove(Graphics& graphics);

}  // namespace gpb::routes
