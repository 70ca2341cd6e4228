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
void copy_whole(gpb_buffer handle, const void* host, uint64_t size, Move move) {
  const auto buffer = handles::get<Buffer>(handle);
  if (size != 0) api::require(static_cast<const std::byte*>(host), "the host memory");
  turns::copy_through_graphics(
      *buffer, size, [&] { return buffer->view_while_locked().layout.bytes(); },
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
    const auto memory = handles::get<Addressable>(object);
    const MemoryView view = memory->view();
    gpb_memory_info known{};
    known.device_index = memory->device().index();
    known.layout = view.layout.c();
    known.size = view.layout.bytes();
    known.pointer = view.compute.get();
    known.host_pointer = view.host.get();
    known.flags = view.flags;
    return known;
  });
}

gpb_status gpb_get_pointer(gpb_object object, void** pointer) {
  return api::call(__func__, [&] {
    api::require(pointer, "pointer") = nullptr;
    *pointer = handles::get<Addressable>(object)->view().require_compute().get();
  });
}

gpb_status gpb_buffer_download(gpb_buffer buffer, void* destination, uint64_t size) {
  return api::call(__func__, [&] {
    copy_whole(buffer, destination, size, [&](Buffer& from) { from.download(destination); });
  });
}

gpb_status gpb_buffer_upload(gpb_buffer buffer, const void* source, uint64_t size) {
  return api::call(
      __func__, [&] { copy_whole(buffer, source, size, [&](Buffer& to) { to.upload(source); }); });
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
