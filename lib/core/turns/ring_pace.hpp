// Decides whether a ring's compute should wait for the draw of the frame before.
//
// While CUDA and graphics both have work, the GPU switches between them every few milliseconds,
// and each switch costs more than a hand-off. So a ring that runs freely saves switches on short
// frames, but adds them to long ones, which do better in step. Not all do: a copy, or the CPU's
// work, can overlap a draw. So the pace is timed both ways, by the GPU's clock, since the host may
// be any number of frames ahead.
#pragma once

#include <memory>

#include "core/base/timeline.hpp"
#include "core/compute/interop.hpp"

namespace gpb {

/// For one thread at a time. It never blocks.
class RingPace : Immovable {
 public:
  explicit RingPace(Interop& interop) : interop_(interop) {}

  bool in_step() const { return in_step_; }
  /// Compute has just ended a frame on `stream`. `last_draw` is the end of the latest draw.
  void count_frame(gpb_stream stream, const SyncPoint& last_draw) noexcept;

 private:
  enum class Stage : uint8_t { kIdle, kStarted, kStopped };
  static constexpr uint64_t kFirstHoldOff = 128;

  void measure(gpb_stream stream, const SyncPoint& last_draw);
  void judge(uint64_t frame_ns);
  /// Runs freely, and for longer each time before it tries again.
  void hold_off();

  Interop& interop_;
  std::unique_ptr<Stopwatch> stopwatch_;
  Stage stage_ = Stage::kIdle;
  bool in_step_ = false;
  /// A frame's time when the ring last ran freely.
  uint64_t free_ns_ = 0;
  uint64_t frames_timed_ = 0;
  uint64_t timings_in_step_ = 0;
  /// How often the GPU has run out of work since the last whole timing.
  uint64_t gaps_ = 0;
  // These count frames.
  uint64_t rest_ = 0;
  uint64_t next_hold_off_ = kFirstHoldOff;
};

}  // namespace gpb
