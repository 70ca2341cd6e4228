// The caller's arrays: into and out of buffers and images, and their bounds.
#include <cmath>

#include "api/arguments.hpp"
#include "core/transfer/operation.hpp"
#include "core/transfer/transfer.hpp"
#include "core/turns/resource.hpp"

using namespace gpb;

namespace {

gpb_status transfer_with(const char* operation, gpb_object handle, const gpb_array* array,
                         const gpb_transfer_desc* desc, bool writes_object, gpb_stream stream) {
  return api::call(operation, [&] {
    constexpr const char* kExpected = "a buffer, an image, pinned memory or device memory";
    const std::shared_ptr<Object> object = handles::find(handle, kExpected);
    if (object->as_addressable() == nullptr && object->as_resource() == nullptr)
      handles::refuse(*object, kExpected);
    transfer(object, api::read_array(array), api::read_transfer(desc), writes_object,
             device_of(*object).check(stream));
  });
}

}  // namespace

gpb_status gpb_write(gpb_object object, const gpb_array* array, const gpb_transfer_desc* desc,
                     gpb_stream stream) {
  return transfer_with(__func__, object, array, desc, true, stream);
}

gpb_status gpb_read(gpb_object object, const gpb_array* array, const gpb_transfer_desc* desc,
                    gpb_stream stream) {
  return transfer_with(__func__, object, array, desc, false, stream);
}

gpb_status gpb_set_backlog_limit(gpb_device device, uint64_t bytes) {
  return api::call(__func__, [&] { api::device_or_default(device).set_backlog_limit(bytes); });
}

gpb_status gpb_min_max(gpb_device device, const gpb_array* array, uint32_t columns, uint32_t flags,
                       gpb_stream stream, gpb_bounds* bounds) {
  return api::fill(__func__, bounds, [&] {
    if (columns == 0 || columns > GPB_MAX_COLUMNS) {
      throw Error(GPB_ERROR_OUT_OF_RANGE,
                  text("bounds are for 1 to ", GPB_MAX_COLUMNS, " columns, not ", columns));
    }
    api::check_flags(flags, GPB_BOUNDS_FINITE, "flags");
    std::array<Bounds, GPB_MAX_COLUMNS> found{};
    Device& on = api::device_or_default(device);
    min_max(on, api::read_array(array), flags != 0, std::span(found).first(columns),
            on.check(stream));
    gpb_bounds known{};
    for (uint32_t i = 0; i < columns; ++i) {
      const auto [low, high, sum, count] = found.at(i);
      known.min[i] = count > 0 ? low : NAN;
      known.max[i] = count > 0 ? high : NAN;
      known.mean[i] = count > 0 ? sum / count : NAN;
    }
    return known;
  });
}
