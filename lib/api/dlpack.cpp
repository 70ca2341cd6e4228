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

gpb_status gpb_describe_dlpack(const void* tensor, uint32_t flags, gpb_dlpack_info* info) {
  return api::fill(__func__, info, [&] {
    api::require(static_cast<const std::byte*>(tensor), "tensor");
    api::check_flags(flags, GPB_DLPACK_VERSIONED, "flags");
    return dlpack::describe_tensor(tensor, flags != 0);
  });
}
