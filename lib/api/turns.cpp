// The four ownership primitives, and waiting.
#include "core/turns/turns.hpp"

#include "api/arguments.hpp"
#include "core/compute/compute_memory.hpp"
#include "core/turns/buffer.hpp"
#include "core/turns/turn_checks.hpp"
#include "cuda/device.hpp"

using namespace gpb;

namespace {

/// A call that takes a batch and streams of its device. An empty batch needs nothing done.
template <class Step>
gpb_status on_streams(const char* operation, const gpb_object* objects, uint32_t count,
                      const gpb_stream* streams, uint32_t stream_count, Step step) {
  return api::call(operation, [&] {
    const Batch batch(objects, count);
    if (count != 0) step(batch, api::Streams(turns::device_of(batch), streams, stream_count));
  });
}

void acquire_all(const Batch& batch, std::span<const Stream> streams) {
  turns::acquire(batch, streams);
}

}  // namespace

gpb_status gpb_acquire(const gpb_object* objects, uint32_t count, gpb_stream stream) {
  return on_streams(__func__, objects, count, &stream, 1, acquire_all);
}

gpb_status gpb_acquire_on_streams(const gpb_object* objects, uint32_t count,
                                  const gpb_stream* streams, uint32_t stream_count) {
  return on_streams(__func__, objects, count, streams, stream_count, acquire_all);
}

gpb_status gpb_join(const gpb_object* objects, uint32_t count, gpb_stream stream) {
  return api::call(__func__, [&] {
    const Batch batch(objects, count);
    turns::require_computing(batch);
    // A binding may join in every frame, and checking a stream takes five calls of the driver.
    const auto has_no_other = [&](const Resource* resource) {
      return resource->streams.size() == 1 && resource->streams.front() == stream;
    };
    if (!std::ranges::all_of(batch.all(), has_no_other))
      turns::join(batch, turns::device_of(batch).check(stream));
  });
}

gpb_status gpb_join_only(const gpb_object* objects, uint32_t count, gpb_stream stream) {
  return on_streams(__func__, objects, count, &stream, 1, [](const Batch& batch, const auto& one) {
    turns::join_only(batch, one.front());
  });
}

gpb_status gpb_release(const gpb_object* objects, uint32_t count) {
  return api::call(__func__, [&] { turns::release(Batch(objects, count)); });
}

gpb_status gpb_release_on_streams(const gpb_object* objects, uint32_t count,
                                  const gpb_stream* streams, uint32_t stream_count) {
  return on_streams(__func__, objects, count, streams, stream_count, turns::release);
}

gpb_status gpb_begin(gpb_graphics graphics, const gpb_object* objects, uint32_t count) {
  return api::call(__func__, [&] {
    const auto owner = handles::get<Graphics>(graphics);
    const auto queue = lock_queue(owner.get());
    turns::begin(*owner, Batch(objects, count));
  });
}

gpb_status gpb_end(gpb_graphics graphics, const gpb_object* objects, uint32_t count) {
  return api::call(__func__, [&] {
    const auto owner = handles::get<Graphics>(graphics);
    const auto queue = lock_queue(owner.get());
    turns::end(*owner, Batch(objects, count));
  });
}

gpb_status gpb_wait(const gpb_object* objects, uint32_t count, uint64_t timeout_ns) {
  return api::call(__func__, [&] {
    const Deadline deadline = Deadline::interruptible(timeout_ns);
    SmallVector<gpb_object> resources;
    for (gpb_object object : checked_handles(objects, count)) {
      if (handles::find(object, Resource::kNoun)->as_resource() != nullptr) {
        resources.push_back(object);
      } else {
        handles::get<ComputeMemory>(object)->wait(deadline);
      }
    }
    turns::wait(resources.data(), resources.size(), deadline);
    cuda::Device::collect_all();
  });
}

gpb_status gpb_get_share_info(gpb_object object, gpb_share_info* info) {
  return api::fill(__func__, info, [&] {
    const auto resource = handles::get<Resource>(object);
    const std::scoped_lock lock(resource->mutex);
    gpb_share_info known{};
    known.route = resource->handoff().route();
    known.flags = resource->peer_lock ? GPB_SHARE_IS_SENT : 0;
    if (const Buffer* buffer = resource->as_buffer()) {
      known.offset = buffer->offset();
      if (buffer->is_copy) known.flags |= GPB_SHARE_IS_COPY;
    }
    known.device_index = resource->handoff().device().index();
    if (resource->state() == State::kComputing) known.owner = GPB_OWNER_COMPUTE;
    if (resource->state() == State::kDrawing || resource->state() == State::kSubmitting) {
      known.owner = GPB_OWNER_GRAPHICS;
    }
    return known;
  });
}
