// Buffers, and what can be asked of any object's memory.
#include "api/call.hpp"
#include "core/buffer.hpp"
#include "core/dlpack.hpp"
#include "core/turns.hpp"

using namespace gpb;

const char* gpb_dtype_name(gpb_dtype dtype) {
  return dtype < dtypes().size() ? dtypes()[dtype].name : nullptr;
}

gpb_status gpb_buffer_create(gpb_graphics graphics, const gpb_buffer_desc* desc,
                             gpb_buffer* buffer) {
  return api::create(__func__, buffer, [&] {
    const auto owner = handles::get<Graphics>(graphics);
    const gpb_buffer_desc known = api::read(desc, "gpb_buffer_desc");
    api::check_flags(known.flags, GPB_BUFFER_HOST_VISIBLE, "gpb_buffer_desc::flags");
    api::check_flags(known.reserved, 0, "gpb_buffer_desc::reserved");
    return owner->create_buffer(Layout(known.layout), known);
  });
}

gpb_status gpb_get_memory_info(gpb_object object, gpb_memory_info* info) {
  return api::fill(__func__, info, [&] {
    const auto linear = handles::get<Linear>(object);
    const Extent extent = linear->extent();
    gpb_memory_info known{};
    known.device_index = linear->device().index();
    known.layout = extent.layout.c();
    known.size = extent.layout.bytes();
    known.pointer = extent.compute.get();
    known.host_pointer = extent.host.get();
    known.flags = extent.flags;
    return known;
  });
}

gpb_status gpb_get_pointer(gpb_object object, void** pointer) {
  return api::call(__func__, [&] {
    api::require(pointer, "pointer") = nullptr;
    *pointer = handles::get<Linear>(object)->extent().require_compute().get();
  });
}

gpb_status gpb_download(gpb_object object, void* destination, uint64_t size) {
  return api::call(__func__, [&] {
    api::require(static_cast<std::byte*>(destination), "destination");
    turns::transfer(Batch(&object, 1), size, [&](Resource& from) { from.download(destination); });
  });
}

gpb_status gpb_upload(gpb_object object, const void* source, uint64_t size) {
  return api::call(__func__, [&] {
    api::require(static_cast<const std::byte*>(source), "source");
    turns::transfer(Batch(&object, 1), size, [&](Resource& to) { to.upload(source); });
  });
}

gpb_status gpb_export_dlpack(gpb_object object, uint32_t flags, gpb_stream stream, void** tensor) {
  return api::call(__func__, [&] {
    api::require(tensor, "tensor") = nullptr;
    api::check_flags(flags, (GPB_DLPACK_COPY_TO_HOST << 1U) - 1, "flags");
    *tensor = dlpack::export_tensor(*handles::get<Linear>(object), flags, stream);
  });
}
