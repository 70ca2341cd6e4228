// Sending a buffer, an image or a ring to another process.
#pragma once

#include "core/turns/graphics.hpp"

namespace gpb::routes {

/// Implements gpb_parcel_create.
gpb_parcel create_parcel(gpb_object object);

/// Implements gpb_parcel_open.
std::shared_ptr<Object> open_parcel(std::shared_ptr<Graphics> graphics, const gpb_parcel& parcel);

}  // namespace gpb::routes
