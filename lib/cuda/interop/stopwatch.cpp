#include "cuda/interop/stopwatch.hpp"

#include <algorithm>

namespace gpb::cuda {

EventStopwatch::~EventStopwatch() {
  for (CUevent event : {start_, stop_}) {
    if (event == nullptr) continue;
    best_effort("destroy a stopwatch's event", [&] {
      const RelaxedScope scope(device_);
      GPB_CU(EventDestroy, event);
    });
  }
}

void EventStopwatch::record(CUevent& event, gpb_stream stream) {
  const RelaxedScope scope(device_);
  if (event == nullptr) {
    CUevent made = nullptr;
    GPB_CU(EventCreate, &made, CU_EVENT_DEFAULT);
    event = made;
  }
  GPB_CU(EventRecord, event, stream);
}

std::optional<uint64_t> EventStopwatch::elapsed_ns() {
  const RelaxedScope scope(device_);
  float milliseconds = 0;
  if (!ready(driver().EventElapsedTime(&milliseconds, start_, stop_), "cuEventElapsedTime"))
    return std::nullopt;
  return static_cast<uint64_t>(std::max(milliseconds, 0.0F) * 1e6);  // two streams have no order
}

}  // namespace gpb::cuda
