// DLPack tensors.
#include "core/transfer/dlpack.hpp"
#include "api/call.hpp"

using namespace gpb;

gpb_status gpb_export_dlpack(gpb_object object, uint32_t flags, gpb_stream stream, void** tensor) {
  return api::call(__func__, [&] {
    api::require(tensor, "tensor") = nullptr;
    api::check_flags(flags, (GPB_DLPACK_LASTING_STREAM << 1U) - 1, "flags");
    const auto source = handles::get<Addressable>(object);
    const bool copies = (flags & (GPB_DLPACK_COPY | GPB_DLPACK_COPY_TO_HOST)) != 0;
    const bool ordered = (flags & (GPB_DLPACK_UNORDERED | GPB_DLPACK_HOST_VIEW)) == 0;
    const Stream checked =
        ordered || copies ? source->device().check(ordered ? stream : nullptr) : Stream();
    *tensor = dlpack::export_tensor(*source, flags, checked);
  });
}

gpb_status gpb_describe_dlpack(const void* tensor, uint32_t flags, gpb_dlpack_info* info) {
  return api::fill(__func__, info, [&] {
    api::require(static_cast<const std::byte*>(tensor), "tensor");
    api::check_flags(flags, GPB_DLPACK_VERSIONED, "flags");
    return dlpack::describe_tensor(tensor, flags != 0);
  });
}
