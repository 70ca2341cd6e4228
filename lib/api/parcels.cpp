// Parcels for other processes.
#include "api/call.hpp"
#include "routes/parcel/parcel.hpp"

using namespace gpb;

gpb_status gpb_parcel_create(gpb_object object, gpb_parcel* parcel) {
  return api::fill(__func__, parcel, [&] {
    if (parcel->struct_size < offsetof(gpb_parcel, description) + GPB_DESCRIPTION_SIZE) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "the struct_size leaves no room for the parcel");
    }
    return routes::create_parcel(object);
  });
}

gpb_status gpb_parcel_open(gpb_graphics graphics, const gpb_parcel* parcel, gpb_object* object) {
  return api::create(__func__, object, [&] {
    return routes::open_parcel(handles::get_or_null<Graphics>(graphics),
                               api::read(parcel, "gpb_parcel"));
  });
}
