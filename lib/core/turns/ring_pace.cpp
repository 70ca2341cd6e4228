#include "core/turns/ring_pace.hpp"

#include <algorithm>

#include "core/base/log.hpp"

namespace gpb {
namespace {

/// On an H200, frames of 2.7 ms were level, and those of 3.4 ms were faster in step.
constexpr uint64_t kLongFrameNs = 2'800'000;
constexpr uint64_t kFramesTimed = 8;
/// What two timings of the same work may differ by.
constexpr uint64_t kNoisePercent = 4;
/// Between two timings of short frames, which must not feel their cost.
constexpr uint64_t kRestNs = 20'000'000;
constexpr uint64_t kMostRest = 256;
/// After these the free pace is timed anew, since the work may have changed.
constexpr uint64_t kMostTimingsInStep = 64;
constexpr uint64_t kMostGapsInStep = 4;
constexpr uint64_t kMostRestAfterGap = 32;
constexpr uint64_t kMostHoldOff = 32'768;

}  // namespace

void RingPace::count_frame(gpb_stream stream, const SyncPoint& last_draw) noexcept {
  if (if_possible("time a ring's frames", [&] { measure(stream, last_draw); })) return;
  stage_ = Stage::kIdle;
  hold_off();
}

void RingPace::measure(gpb_stream stream, const SyncPoint& last_draw) {
  if (stage_ == Stage::kStopped) {
    const std::optional<uint64_t> elapsed_ns = stopwatch_->elapsed_ns();
    if (!elapsed_ns) return;
    stage_ = Stage::kIdle;
    judge(*elapsed_ns / kFramesTimed);
  }
  if (rest_ != 0) {
    --rest_;
  } else if (last_draw.timeline->reached() >= last_draw.value) {
    // The GPU has waited for the host, so the time would not be that of the work.
    stage_ = Stage::kIdle;
    rest_ = std::min(gaps_++, kMostRestAfterGap);
    if (in_step_ && gaps_ >= kMostGapsInStep) hold_off();
  } else if (stage_ == Stage::kIdle) {
    if (!stopwatch_) stopwatch_ = interop_.create_stopwatch();
    stopwatch_->start(stream);
    stage_ = Stage::kStarted;
    frames_timed_ = 0;
  } else if (++frames_timed_ == kFramesTimed) {
    stopwatch_->stop(stream);
    stage_ = Stage::kStopped;
    gaps_ = 0;
  }
}

void RingPace::judge(uint64_t frame_ns) {
  const bool is_long = frame_ns >= kLongFrameNs;
  if (!in_step_) {
    in_step_ = is_long;
    free_ns_ = frame_ns;
    timings_in_step_ = 0;
    // The first frame in step is not timed, since it waits for the draws that lag behind.
    rest_ = is_long ? 1 : std::min(kRestNs / (frame_ns + 1), kMostRest);
  } else if (frame_ns * 100 > free_ns_ * (100 + kNoisePercent)) {
    hold_off();
  } else {
    in_step_ = is_long && ++timings_in_step_ < kMostTimingsInStep;
    next_hold_off_ = kFirstHoldOff;
  }
}

void RingPace::hold_off() {
  in_step_ = false;
  rest_ = next_hold_off_;
  next_hold_off_ = std::min(4 * next_hold_off_, kMostHoldOff);
}

}  // namespace gpb
