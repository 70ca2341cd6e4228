// Sending a buffer, an image or a ring to another process.
#pragma once

#include "core/base/name.hpp"
#include "core/turns/graphics.hpp"

namespace gpb::routes {

/// Implements gpb_parcel_create.
gpb_parcel create_parcel(gpb_object object);

/// Implements gpb_publish.
void publish_parcel(gpb_object object, const Name& name);

/// Implements gpb_parcel_find.
gpb_parcel find_parcel(const Name& name, uint64_t timeout_ns);

/// Implements gpb_parcel_open.
std::shared_ptr<Object> open_parcel(std::shared_ptr<Graphics> graphics, const gpb_parcel& parcel);

}  // namespace gpb::routes
