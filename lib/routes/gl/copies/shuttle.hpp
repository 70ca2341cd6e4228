// Carries bytes between a CUDA device and GL, through host memory that both copy to and from by
// themselves. It goes in pieces, so that one side fills a piece while the other empties the last.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/compute/pins.hpp"
#include "gl/buffer.hpp"

namespace gpb::routes {

/// Its calls need the context current. They block until CUDA has done its part, and all of a move
/// to the device. GL's part of the other direction may be left queued.
class Shuttle : Immovable {
 public:
  /// For fewer bytes GL's plain calls are as quick, and spare the shuttle's memory.
  static constexpr uint64_t kLeast = uint64_t{256} << 10;

  Shuttle(std::shared_ptr<gl::Context> context, Device& device)
      : context_(std::move(context)), device_(device) {}
  ~Shuttle();

  /// Between `on_device` and as many bytes at `offset` of a GL buffer.
  void move(std::span<std::byte> on_device, GLuint buffer, uint64_t offset, bool to_gl,
            Stream stream);
  /// Runs the plan. `in_gl` moves a box between the image and an offset of a GL buffer.
  void move(const PixelPlan& plan, Stream stream,
            const std::function<void(const PixelPlan&, GLuint, uint64_t)>& in_gl);

 private:
  static constexpr size_t kSlots = 8;
  static constexpr uint64_t kSlotBytes = uint64_t{4} << 20;
  static constexpr uint64_t kBytes = kSlots * kSlotBytes;

  struct Piece {
    std::span<std::byte> on_device;
    /// Queues GL's copy to or from that offset of the shuttle's buffer.
    std::function<void(uint64_t)> in_gl;
  };
  /// Each fence ends the last copy that its side made to or from the slot.
  struct Slot {
    GLsync in_gl = nullptr;
    std::shared_ptr<Fence> in_cuda;
  };

  static uint64_t piece_size(uint64_t bytes);
  // These need the lock.
  void prepare();
  void carry(std::span<const Piece> pieces, bool to_gl, Stream stream);
  void copy_in_gl(const Piece& piece, size_t slot);
  void copy_in_cuda(const Piece& piece, size_t slot, bool to_gl, Stream stream);
  void await(size_t slot);
  void await_all();

  std::shared_ptr<gl::Context> context_;
  Device& device_;
  waiting::Mutex mutex_;
  gl::HostBuffer host_;
  std::optional<Pin> pin_;
  /// On the device, so that no kernel has to run between the pieces.
  Memory texels_;
  std::array<Slot, kSlots> slots_;
  size_t next_slot_ = 0;
  uint64_t last_context_ = 0;
};

}  // namespace gpb::routes
