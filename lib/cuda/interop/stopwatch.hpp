// Two CUDA events with timing.
#pragma once

#include "cuda/device.hpp"

namespace gpb::cuda {

class EventStopwatch final : public Stopwatch {
 public:
  explicit EventStopwatch(Device& device) : device_(device) {}
  ~EventStopwatch() override;

  void start(gpb_stream stream) override { record(start_, stream); }
  void stop(gpb_stream stream) override { record(stop_, stream); }
  std::optional<uint64_t> elapsed_ns() override;

 private:
  void record(CUevent& event, gpb_stream stream);

  Device& device_;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
};

}  // namespace gpb::cuda
