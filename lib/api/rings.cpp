// Rings.
#include "api/arguments.hpp"
#include "core/turns/ring.hpp"

using namespace gpb;

namespace {

gpb_status acquire_slot(const char* operation, gpb_ring ring, uint64_t timeout_ns,
                        const gpb_stream* streams, uint32_t stream_count, uint32_t* slot) {
  return api::call(operation, [&] {
    api::require(slot, "slot") = GPB_NO_SLOT;
    const auto found = handles::get<Ring>(ring);
    *slot = found->acquire(api::Streams(found->device(), streams, stream_count),
                           Deadline::interruptible(timeout_ns));
  });
}

gpb_status release_slot(const char* operation, gpb_ring ring, uint32_t flags,
                        const gpb_stream* streams, uint32_t stream_count) {
  return api::call(operation, [&] {
    api::check_flags(flags, GPB_RING_DISCARD, "flags");
    const auto found = handles::get<Ring>(ring);
    found->release(flags == 0, api::Streams(found->device(), streams, stream_count));
  });
}

}  // namespace

gpb_status gpb_ring_create(const gpb_object* objects, uint32_t count, gpb_ring_mode mode,
                           gpb_ring* ring) {
  return api::create(__func__, ring,
                     [&] { return std::make_shared<Ring>(checked_handles(objects, count), mode); });
}

gpb_status gpb_ring_get_info(gpb_ring ring, gpb_ring_info* info) {
  return api::fill(__func__, info, [&] { return handles::get<Ring>(ring)->info(); });
}

gpb_status gpb_ring_get_slot(gpb_ring ring, uint32_t slot, gpb_object* object) {
  return api::call(__func__, [&] {
    api::require(object, "the pointer for the result") = nullptr;
    const auto found = handles::get<Ring>(ring);
    if (slot >= found->slots().size()) {
      throw Error(GPB_ERROR_OUT_OF_RANGE,
                  text("there is no slot ", slot, ": the ring has ", found->slots().size()));
    }
    handles::retain(found->slots()[slot]);
    *object = found->slots()[slot];
  });
}

gpb_status gpb_ring_acquire(gpb_ring ring, uint64_t timeout_ns, gpb_stream stream, uint32_t* slot) {
  return acquire_slot(__func__, ring, timeout_ns, &stream, 1, slot);
}

gpb_status gpb_ring_acquire_on_streams(gpb_ring ring, uint64_t timeout_ns,
                                       const gpb_stream* streams, uint32_t stream_count,
                                       uint32_t* slot) {
  return acquire_slot(__func__, ring, timeout_ns, streams, stream_count, slot);
}

gpb_status gpb_ring_release(gpb_ring ring, uint32_t flags) {
  return release_slot(__func__, ring, flags, nullptr, 0);
}

gpb_status gpb_ring_release_on_streams(gpb_ring ring, uint32_t flags, const gpb_stream* streams,
                                       uint32_t stream_count) {
  return release_slot(__func__, ring, flags, streams, stream_count);
}

gpb_status gpb_ring_begin(gpb_ring ring, uint32_t flags, uint64_t timeout_ns, gpb_frame* frame) {
  return api::fill(__func__, frame, [&] {
    api::check_flags(flags, GPB_RING_OWN_TURN, "flags");
    return handles::get<Ring>(ring)->begin(flags == 0, Deadline::interruptible(timeout_ns));
  });
}

gpb_status gpb_ring_end(gpb_ring ring) {
  return api::call(__func__, [&] { handles::get<Ring>(ring)->end(); });
}
