// Pinned memory, device memory, and the plain operations on them.
#include "api/arguments.hpp"
#include "core/allocation.hpp"
#include "core/operation.hpp"
#include "core/pinned.hpp"
#include "core/turns.hpp"

using namespace gpb;

namespace {

std::shared_ptr<Object> linear_object(gpb_object handle) {
  std::shared_ptr<Object> object = handles::find(handle, Linear::kNoun);
  if (object->as_linear() == nullptr) handles::refuse(*object, Linear::kNoun);
  return object;
}

/// Opens a handle of memory that stays the caller's. They are called back only if this succeeds.
template <class Handle, class Make>
gpb_status borrow(const char* operation, Handle* handle, gpb_callback release, void* user,
                  Make make) {
  return api::call(operation, [&] {
    api::require(handle, "the pointer for the result") = nullptr;
    const auto made = make();
    made->expose();
    *handle = static_cast<Handle>(handles::open(made));
    made->borrowed.arm(release, user);
  });
}

}  // namespace

gpb_status gpb_pinned_allocate(gpb_device device, const gpb_layout* layout, uint32_t flags,
                               gpb_pinned* pinned) {
  return api::call(__func__, [&] {
    api::require(pinned, "the pointer for the result") = nullptr;
    api::check_flags(flags, GPB_PINNED_WRITE_COMBINED | GPB_PINNED_ONLY_CACHED, "flags");
    auto made = PooledPinned::take(
        api::device_or_default(device), Layout(api::require(layout, "layout")),
        (flags & GPB_PINNED_WRITE_COMBINED) != 0, (flags & GPB_PINNED_ONLY_CACHED) != 0);
    if (made) *pinned = static_cast<gpb_pinned>(handles::open(std::move(made)));
  });
}

gpb_status gpb_pinned_register(gpb_device device, const gpb_layout* layout, uint32_t flags,
                               void* memory, gpb_callback release, void* user, gpb_pinned* pinned) {
  return borrow(__func__, pinned, release, user, [&] {
    api::check_flags(flags, GPB_PINNED_READ_ONLY, "flags");
    return std::make_shared<RegisteredPinned>(api::device_or_default(device),
                                              Layout(api::require(layout, "layout")),
                                              static_cast<std::byte*>(memory), flags != 0);
  });
}

gpb_status gpb_pinned_pool_set_limit(gpb_device device, uint64_t bytes) {
  return api::call(__func__,
                   [&] { api::device_or_default(device).pinned_pool().set_limit(bytes); });
}

gpb_status gpb_pinned_pool_trim(gpb_device device, uint64_t keep_bytes) {
  return api::call(__func__,
                   [&] { api::device_or_default(device).pinned_pool().trim(keep_bytes); });
}

gpb_status gpb_pinned_pool_get_stats(gpb_device device, gpb_pinned_pool_stats* stats) {
  return api::fill(__func__, stats,
                   [&] { return api::device_or_default(device).pinned_pool().stats(); });
}

gpb_status gpb_allocation_create(gpb_device device, const gpb_layout* layout, gpb_memory_pool pool,
                                 gpb_stream stream, gpb_allocation* allocation) {
  return api::create(__func__, allocation, [&] {
    return std::make_shared<Allocation>(api::device_or_default(device),
                                        Layout(api::require(layout, "layout")), pool, stream);
  });
}

gpb_status gpb_allocation_wrap(gpb_device device, const gpb_layout* layout, void* memory,
                               gpb_callback release, void* user, gpb_allocation* allocation) {
  return borrow(__func__, allocation, release, user, [&] {
    return std::make_shared<WrappedPointer>(api::device_or_default(device),
                                            Layout(api::require(layout, "layout")),
                                            static_cast<std::byte*>(memory));
  });
}

gpb_status gpb_copy(gpb_object destination, gpb_object source, gpb_stream stream) {
  return api::call(__func__,
                   [&] { copy(linear_object(destination), linear_object(source), stream); });
}

gpb_status gpb_fill(gpb_object destination, const void* value, uint32_t value_size,
                    gpb_stream stream) {
  return api::call(__func__, [&] {
    const std::byte& first = api::require(static_cast<const std::byte*>(value), "value");
    fill(linear_object(destination), {&first, value_size}, stream);
  });
}

gpb_status gpb_record_stream(gpb_object object, gpb_stream stream) {
  return api::call(__func__, [&] {
    const auto plain = handles::get<Plain>(object);
    plain->record(plain->device().resolve_for_work(stream), true);
  });
}

gpb_status gpb_close_on_stream(gpb_object object, gpb_stream stream) {
  if (process::forked()) return GPB_OK;
  return api::call(__func__, [&] {
    if (object == nullptr) return;
    std::shared_ptr<Object> found = handles::find(object, "memory, a buffer or an image");
    const bool shared = found->as_resource() != nullptr;
    if (!shared && found->as_linear() == nullptr)
      handles::refuse(*found, "memory, a buffer or an image");
    Device& device = device_of(*found);
    stream = device.resolve(stream);
    device.refuse_capture(stream, "freeing memory from outside the graph");
    if (!shared) static_cast<Plain&>(*found).record(stream, false);
    std::shared_ptr<Object> dropped = handles::drop(object);
    const bool last = dropped != nullptr;
    if (last) {
      found = std::move(dropped);  // a resize may have put another object behind the handle
      found->on_close();
    }
    if (shared) {
      turns::retire_on(std::static_pointer_cast<Resource>(std::move(found)), stream);
    } else if (last && found.use_count() == 1) {
      static_cast<Plain&>(*found).free_on(stream);
    }
  });
}

gpb_status gpb_stream_wait_event(gpb_device device, gpb_stream stream, gpb_event event) {
  return api::call(__func__, [&] {
    Device& found = api::device_or_default(device);
    found.wait_event(found.resolve_for_work(stream), event);
  });
}

gpb_status gpb_stream_record_event(gpb_device device, gpb_stream stream, gpb_event event) {
  return api::call(__func__, [&] {
    Device& found = api::device_or_default(device);
    found.record_event(found.resolve_for_work(stream), event);
  });
}
