// DLPack tensors.
#include "core/dlpack.hpp"
#include "api/call.hpp"

using namespace gpb;

gpb_status gpb_export_dlpack(gpb_object object, uint32_t flags, gpb_stream stream, void** tensor) {
  return api::call(__func__, [&] {
    api::require(tensor, "tensor") = nullptr;
    api::check_flags(flags, (GPB_DLPACK_LASTING_STREAM << 1U) - 1, "flags");
    *tensor = dlpack::export_tensor(*handles::get<Linear>(object), flags, stream);
  });
}
