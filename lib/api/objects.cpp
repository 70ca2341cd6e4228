// Handles, and the library as a whole.
#include "api/arguments.hpp"
#include "core/base/stats.hpp"
#include "cuda/device.hpp"

using namespace gpb;

const char* gpb_version() { return GPB_VERSION_STRING; }

gpb_status gpb_retain(gpb_object object) {
  return api::call(__func__, [&] { handles::retain(object); });
}

gpb_status gpb_close(gpb_object object) {
  if (os::forked()) return GPB_OK;
  return api::call(__func__, [&] {
    if (object == nullptr) return;
    handles::close(object);
    cuda::Device::collect_all();
  });
}

gpb_status gpb_get_use_count(gpb_object object, uint32_t* count) {
  return api::call(__func__, [&] {
    api::require(count, "count") = std::min<uint64_t>(handles::use_count(object), UINT32_MAX);
  });
}

gpb_status gpb_get_kind(gpb_object object, gpb_kind* kind) {
  return api::call(
      __func__, [&] { api::require(kind, "kind") = handles::find(object, "an object")->kind(); });
}

gpb_status gpb_get_stats(gpb_stats* stats) {
  return api::fill(__func__, stats, [] {
    cuda::Device::collect_all();
    gpb_stats now{};
    now.graphics = stats::graphics.get();
    now.buffers = stats::buffers.get();
    now.images = stats::images.get();
    now.external_memories = stats::external_memories.get();
    now.semaphores = stats::semaphores.get();
    now.pinned = stats::pinned.get();
    now.allocations = stats::allocations.get();
    now.rings = stats::rings.get();
    now.drawable_bytes = stats::drawable_bytes.get();
    now.exports = stats::exports.get();
    now.handoffs = stats::handoffs.get();
    now.device_bytes_copied = stats::device_bytes.get();
    now.host_bytes_copied = stats::host_bytes.get();
    return now;
  });
}

gpb_status gpb_set_wait_hook(gpb_wait_hook hook) {
  return api::call_even_if_forked(__func__, [&] { waiting::hook = hook; });
}
