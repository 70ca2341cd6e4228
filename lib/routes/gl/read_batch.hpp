// Reads of framebuffers that share a hand-off. GL packs each one when it is asked for, and the
// arrays are filled at the end.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "core/base/release_callback.hpp"
#include "core/turns/pending_writes.hpp"
#include "routes/gl/read_copies.hpp"

namespace gpb::routes {

class GlGraphics;

class ReadBatch final : public Object {
 public:
  static constexpr const char* kNoun = "a batch of framebuffer reads";
  const char* noun() const override { return kNoun; }
  gpb_kind kind() const override { return GPB_KIND_GL_BATCH; }

  /// Those of a graphics object, the innermost last.
  struct Open {
    std::mutex mutex;
    std::vector<std::weak_ptr<ReadBatch>> batches;
  };

  explicit ReadBatch(std::shared_ptr<GlGraphics> graphics) : graphics_(std::move(graphics)) {}

  /// Makes one that the current context's reads on `graphics` join, until it ends.
  static std::shared_ptr<ReadBatch> begin(const std::shared_ptr<GlGraphics>& graphics);
  /// Implements gpb_gl_read_framebuffer.
  static void read(const std::shared_ptr<GlGraphics>& graphics, GLuint framebuffer,
                   int32_t attachment, const gpb_array& array, const gpb_transfer_desc& desc,
                   Stream stream);

  Device& device() const;
  void end(Stream stream);

 private:
  /// Gives the array's callback, which is yet to be armed.
  ReleaseCallback& add(GLuint framebuffer, int32_t attachment, const gpb_array& array,
                       const gpb_transfer_desc& desc, Stream stream);
  void fill_arrays(const std::vector<PackedRead>& reads, PixelArena& arena, Stream stream) const;

  std::shared_ptr<GlGraphics> graphics_;
  waiting::Mutex mutex_;
  bool ended_ = false;
  /// The context of the group that it began in, which alone has its framebuffers and its order.
  uint64_t context_ = gl::Context::current_id();
  std::unique_ptr<PixelArena> arena_;
  std::vector<PackedRead> reads_;
  PendingWrites arrays_;
  std::vector<gpb_stream> streams_;
  /// The thread whose own default stream is among them, if any.
  std::optional<std::thread::id> streams_thread_;
  std::shared_ptr<std::deque<ReleaseCallback>> releases_ =
      std::make_shared<std::deque<ReleaseCallback>>();
  uint64_t held_bytes_ = 0;
  uint64_t landing_bytes_ = 0;
};

}  // namespace gpb::routes
