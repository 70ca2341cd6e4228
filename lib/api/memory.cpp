// Pinned memory, device memory, and the plain operations on them.
#include "api/arguments.hpp"
#include "core/compute/allocation.hpp"
#include "core/compute/pinned.hpp"
#include "core/transfer/operation.hpp"

using namespace gpb;

namespace {

std::shared_ptr<Object> addressable_object(gpb_object handle) {
  std::shared_ptr<Object> object = handles::find(handle, Addressable::kNoun);
  if (object->as_addressable() == nullptr) handles::refuse(*object, Addressable::kNoun);
  return object;
}

/// Opens a handle of memory that stays the caller's. They are called back only if this succeeds.
template <class Handle, class Make>
gpb_status open_callers_memory(const char* operation, Handle* handle, gpb_callback release,
                               void* user, Make make) {
  return api::call(operation, [&] {
    api::require(handle, "the pointer for the result") = nullptr;
    const auto made = make();
    made->expose();
    *handle = api::open<Handle>(made);
    made->release_callback.arm(release, user);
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
    if (made) *pinned = api::open<gpb_pinned>(std::move(made));
  });
}

gpb_status gpb_pinned_register(gpb_device device, const gpb_layout* layout, uint32_t flags,
                               void* memory, gpb_callback release, void* user, gpb_pinned* pinned) {
  return open_callers_memory(__func__, pinned, release, user, [&] {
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
    Device& found = api::device_or_default(device);
    return std::make_shared<Allocation>(found, Layout(api::require(layout, "layout")), pool,
                                        found.check(stream));
  });
}

gpb_status gpb_allocation_wrap(gpb_device device, const gpb_layout* layout, void* memory,
                               gpb_callback release, void* user, gpb_allocation* allocation) {
  return open_callers_memory(__func__, allocation, release, user, [&] {
    return std::make_shared<WrappedPointer>(api::device_or_default(device),
                                            Layout(api::require(layout, "layout")),
                                            static_cast<std::byte*>(memory));
  });
}

gpb_status gpb_copy(gpb_object destination, gpb_object source, gpb_stream stream) {
  return api::call(__func__, [&] {
    const auto to = addressable_object(destination);
    copy(to, addressable_object(source), device_of(*to).check(stream));
  });
}

gpb_status gpb_fill(gpb_object destination, const void* value, uint32_t value_size,
                    gpb_stream stream) {
  return api::call(__func__, [&] {
    const std::byte& first = api::require(static_cast<const std::byte*>(value), "value");
    const auto to = addressable_object(destination);
    fill(to, {&first, value_size}, device_of(*to).check(stream));
  });
}
