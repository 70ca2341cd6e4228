// Order between streams, events and the end of an object.
#include "api/arguments.hpp"
#include "core/compute/compute_memory.hpp"
#include "core/transfer/operation.hpp"
#include "core/turns/turns.hpp"

using namespace gpb;

gpb_status gpb_record_stream(gpb_object object, gpb_stream stream) {
  return api::call(__func__, [&] {
    const auto memory = handles::get<ComputeMemory>(object);
    memory->record(memory->device().check(stream).for_work(), true);
  });
}

gpb_status gpb_close_on_stream(gpb_object object, gpb_stream stream) {
  if (os::forked()) return GPB_OK;
  return api::call(__func__, [&] {
    if (object == nullptr) return;
    std::shared_ptr<Object> found = handles::find(object, "memory, a buffer or an image");
    if (found->as_resource() == nullptr && found->as_compute_memory() == nullptr)
      handles::refuse(*found, "memory, a buffer or an image");
    const Stream checked = device_of(*found).check(stream);
    checked.refuse_capture("freeing memory from outside the graph");
    if (ComputeMemory* memory = found->as_compute_memory()) memory->record(checked, false);
    std::shared_ptr<Object> dropped = handles::drop(object);
    const bool last = dropped != nullptr;
    if (last) {
      found = std::move(dropped);  // a resize may have put another object behind the handle
      found->on_close();
    }
    if (Resource* resource = found->as_resource()) {
      turns::retire_on({std::move(found), resource}, checked);
    } else if (last && found.use_count() == 1) {
      found->as_compute_memory()->free_on(checked);
    }
  });
}

gpb_status gpb_stream_wait_event(gpb_device device, gpb_stream stream, gpb_event event) {
  return api::call(__func__, [&] {
    Device& found = api::device_or_default(device);
    found.wait_event(found.check(stream).for_work(), event);
  });
}

gpb_status gpb_stream_wait_stream(gpb_device device, gpb_stream stream, gpb_stream earlier) {
  return api::call(__func__, [&] {
    Device& found = api::device_or_default(device);
    const Stream second = found.check(stream);
    const Stream first = found.check(earlier);
    if (!first.capturing && !second.capturing) found.order(first, second);
  });
}

gpb_status gpb_stream_record_event(gpb_device device, gpb_stream stream, gpb_event event) {
  return api::call(__func__, [&] {
    Device& found = api::device_or_default(device);
    found.record_event(found.check(stream).for_work(), event);
  });
}
