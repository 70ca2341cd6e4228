// GL buffers of ours that pixels wait in, between a texture or framebuffer and an array.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/turns/buffer.hpp"
#include "gl/shaders/texel_shaders.hpp"

namespace gpb::routes {

/// Room for the pixels of one hand-off. It grows by adding buffers, and is one again next time.
class PixelArena : Immovable {
 public:
  /// It makes a buffer that does not keep the graphics object alive.
  using Create = std::function<std::shared_ptr<Buffer>(const Layout&)>;
  struct Place {
    Buffer* buffer;
    gl::Packed packed;
    /// While compute has the buffer.
    std::byte* address() const { return buffer->turn_memory().get() + packed.offset; }
  };

  /// The most that a graphics object keeps for the next time.
  static constexpr uint64_t kMostKept = uint64_t{1} << 30;

  explicit PixelArena(const Create& create) : create_(create) {}

  static uint64_t aligned(uint64_t bytes) {
    return (bytes + gl::Packed::kAlignment - 1) / gl::Packed::kAlignment * gl::Packed::kAlignment;
  }

  /// Plain device memory, which is kept for the next time too.
  std::byte* landing(Device& device, uint64_t bytes);
  /// Needs the context current.
  Place reserve(uint64_t bytes);
  /// Forgets every place. Compute must not have the buffers.
  void rewind();

  Group buffers() const { return buffers_; }
  uint64_t used() const { return used_; }
  uint64_t allocated() const { return allocated_ + landing_room_; }

 private:
  void free_buffers();

  const Create& create_;
  std::vector<std::shared_ptr<Buffer>> owners_;
  std::vector<Resource*> buffers_;
  uint64_t allocated_ = 0;
  Memory landing_;
  uint64_t landing_room_ = 0;
  /// Of the last buffer.
  uint64_t room_ = 0;
  uint64_t next_ = 0;
  /// Since the last rewind.
  uint64_t used_ = 0;
  /// The size for the next first buffer.
  uint64_t wanted_ = 0;
  /// When a use last filled a good part of it.
  std::chrono::steady_clock::time_point last_needed_;
};

/// The arenas of a graphics object. One stays with its context, since GL orders no two of those.
class PixelArenas : Immovable {
 public:
  explicit PixelArenas(PixelArena::Create create) : create_(std::move(create)) {}

  /// Both need the context current.
  std::unique_ptr<PixelArena> take();
  /// Once GL has been given all of its work on the arena, and compute no longer has it.
  void give_back(std::unique_ptr<PixelArena> arena);

 private:
  struct Idle {
    uint64_t context;
    std::unique_ptr<PixelArena> arena;
  };

  PixelArena::Create create_;
  std::mutex mutex_;
  /// The latest first.
  std::list<Idle> idle_;
};

}  // namespace gpb::routes
