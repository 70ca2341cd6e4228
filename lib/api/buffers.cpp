// Buffers, and what can be asked of any object's memory.
#include "api/call.hpp"
#include "core/turns/buffer.hpp"
#include "core/turns/turns.hpp"

using namespace gpb;

namespace {

std::shared_ptr<Buffer> allocate(Graphics& graphics, const gpb_buffer_desc& desc) {
  std::shared_ptr<Buffer> buffer = graphics.create_buffer(Layout(desc.layout), desc);
  buffer->desc = desc;
  return buffer;
}

template <class Move>
void transfer(gpb_buffer handle, const void* host, uint64_t size, Move move) {
  const auto buffer = handles::get<Buffer>(handle);
  if (size != 0) api::require(static_cast<const std::byte*>(host), "the host memory");
  turns::transfer(
      *buffer, size, [&] { return buffer->extent_while_locked().layout.bytes(); },
      [&] { move(*buffer); });
}

}  // namespace

gpb_status gpb_buffer_create(gpb_graphics graphics, const gpb_buffer_desc* desc,
                             gpb_buffer* buffer) {
  return api::create(__func__, buffer, [&] {
    const auto owner = handles::get<Graphics>(graphics);
    const gpb_buffer_desc known = api::read(desc, "gpb_buffer_desc");
    api::check_flags(known.flags, GPB_BUFFER_HOST_VISIBLE, "gpb_buffer_desc::flags");
    api::check_flags(known.reserved, 0, "gpb_buffer_desc::reserved");
    return allocate(*owner, known);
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

gpb_status gpb_buffer_download(gpb_buffer buffer, void* destination, uint64_t size) {
  return api::call(__func__, [&] {
    transfer(buffer, destination, size, [&](Buffer& from) { from.download(destination); });
  });
}

gpb_status gpb_buffer_upload(gpb_buffer buffer, const void* source, uint64_t size) {
  return api::call(__func__,
                   [&] { transfer(buffer, source, size, [&](Buffer& to) { to.upload(source); }); });
}

gpb_status gpb_buffer_resize(gpb_buffer buffer, const gpb_layout* layout) {
  return api::call(__func__, [&] {
    const auto old = handles::get<Buffer>(buffer);
    gpb_buffer_desc desc = old->desc;
    desc.layout = api::require(layout, "layout");
    turns::replace(buffer, *old, [&](Graphics& graphics) { return allocate(graphics, desc); });
  });
}

gpb_status gpb_buffer_reshape(gpb_buffer buffer, const gpb_layout* layout) {
  return api::call(__func__, [&] {
    handles::get<Buffer>(buffer)->reshape(Layout(api::require(layout, "layout")));
  });
}
