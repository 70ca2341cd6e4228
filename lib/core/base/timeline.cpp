#include "core/base/timeline.hpp"

#include "core/base/error.hpp"

namespace gpb {

void Timeline::require(uint64_t value, const Deadline& deadline) {
  if (!wait(value, deadline)) {
    throw Error(GPB_ERROR_TIMEOUT, text("timed out waiting for value ", value,
                                        "; the timeline has reached ", reached()));
  }
}

}  // namespace gpb
