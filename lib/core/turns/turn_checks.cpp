#include "core/turns/turn_checks.hpp"

#include "core/base/error.hpp"

namespace gpb::turns {

void require_open(const Batch& batch, const Resource& resource) {
  if (resource.state() == State::kReplaced) throw Busy();
  if (resource.state() == State::kClosed) {
    throw Error(GPB_ERROR_CLOSED, text(batch.name(resource), " was closed"));
  }
}

void require_not_computing(const Batch& batch, const Resource& resource) {
  require_open(batch, resource);
  if (resource.state() == State::kComputing) {
    throw Error(GPB_ERROR_HELD, text(batch.name(resource), " is already acquired by compute"),
                "release it first");
  }
}

void require_not_submitting(const Batch& batch, const Resource& resource) {
  if (resource.state() == State::kSubmitting) {
    throw Error(GPB_ERROR_HELD, text(batch.name(resource), " is in an open Vulkan submission"),
                "confirm or cancel the submission first");
  }
}

void require_unheld(const Batch& batch) {
  for (const Resource* resource : batch.all()) {
    require_not_computing(batch, *resource);
    require_not_submitting(batch, *resource);
    if (resource->state() == State::kDrawing) {
      throw Error(GPB_ERROR_HELD, text(batch.name(*resource), " is in use by graphics"),
                  "end graphics' turn first");
    }
  }
}

void require_state(const Batch& batch, State state, const char* complaint) {
  for (const Resource* resource : batch.all()) {
    require_open(batch, *resource);
    if (resource->state() != state) {
      throw Error(GPB_ERROR_NOT_HELD, text(batch.name(*resource), complaint));
    }
  }
}

void require_computing(const Batch& batch) {
  require_state(batch, State::kComputing, " is not acquired");
  for (const Resource* resource : batch.all()) {
    if (resource->streams_thread != std::thread::id() &&
        resource->streams_thread != std::this_thread::get_id()) {
      throw Error(
          GPB_ERROR_HELD,
          text(batch.name(*resource), " is held on another thread's per-thread default stream"),
          "end its turn on that thread");
    }
  }
}

void require_of(Graphics& graphics, const Batch& batch) {
  for (const Group group : batch.groups()) {
    if (handoff_of(group).graphics() != &graphics) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT,
                  text(batch.name(*group.front()), " does not belong to this graphics object"));
    }
  }
  graphics.require_context();
}

}  // namespace gpb::turns
