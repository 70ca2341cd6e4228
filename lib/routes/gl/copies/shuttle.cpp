#include "routes/gl/copies/shuttle.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/arrays/pieces.hpp"
#include "core/base/stats.hpp"

namespace gpb::routes {

Shuttle::~Shuttle() {
  pin_.reset();  // before GL unmaps the memory
  host_.name.reset();
  for (const Slot& slot : slots_) {
    if (slot.in_gl != nullptr) context_->delete_soon([fence = slot.in_gl] { glDeleteSync(fence); });
  }
}

// Each piece costs some calls, and the first and the last overlap with nothing.
uint64_t Shuttle::piece_size(uint64_t bytes) {
  return std::clamp(std::bit_floor(bytes / kSlots), kSlotBytes / 4, kSlotBytes);
}

void Shuttle::move(std::span<std::byte> on_device, GLuint buffer, uint64_t offset, bool to_gl,
                   Stream stream) {
  const gl::Context::Postponed no_last_turns;  // delivering one would take our callers' locks again
  const std::scoped_lock lock(mutex_);
  prepare();
  const GLuint ours = host_.name->get();
  std::vector<Piece> pieces;
  for (uint64_t at = 0, step = piece_size(on_device.size()); at < on_device.size(); at += step) {
    const uint64_t bytes = std::min(step, on_device.size() - at);
    pieces.push_back({on_device.subspan(at, bytes), [=](uint64_t in_ours) {
                        to_gl ? gl::copy_buffer(ours, in_ours, buffer, offset + at, bytes)
                              : gl::copy_buffer(buffer, offset + at, ours, in_ours, bytes);
                      }});
  }
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  carry(pieces, to_gl, stream);
}

void Shuttle::move(const PixelPlan& plan, Stream stream,
                   const std::function<void(const PixelPlan&, GLuint, uint64_t)>& in_gl) {
  const gl::Context::Postponed no_last_turns;
  const std::scoped_lock lock(mutex_);
  prepare();
  if (!texels_) texels_ = device_.allocate(kBytes);
  const GLuint ours = host_.name->get();
  in_pieces(plan, kBytes / texel_bytes(plan), [&](const PixelPlan& part) {
    std::vector<Piece> pieces;
    std::byte* next = texels_.get();
    in_pieces(part, piece_size(packed_bytes(part)) / texel_bytes(part), [&](const PixelPlan& box) {
      pieces.push_back({{next, packed_bytes(box)}, std::bind_front(std::cref(in_gl), box, ours)});
      next += packed_bytes(box);
    });
    if (plan.writes_image) device_.converter().run(part, texels_.get(), stream);
    carry(pieces, plan.writes_image, stream);
    if (plan.writes_image) return;
    device_.converter().run(part, texels_.get(), stream);
    device_.synchronize(stream);
  });
}

void Shuttle::prepare() {
  // GL orders our copies within one context only.
  if (const uint64_t context = gl::Context::current_id(); context != last_context_) {
    await_all();
    last_context_ = context;
  }
  if (host_.memory) return;
  host_ = gl::create_host_buffer(context_, kBytes);
  // A name that is never deleted, since its context went first, must not hold our memory for good.
  host_.name->keep(nullptr);
  // Unpinned, CUDA copies through memory of its own.
  if_possible("pin the host memory that GL copies through", [&] {
    // GL's mapping ends with its context, and the caller may destroy theirs at any time. CUDA would
    // then take whatever came to that address next for the old pages. So this refuses theirs.
    if (host_.is_mapping) context_->headless();
    pin_.emplace(device_, std::span(host_.memory.get(), kBytes), false);
  });
}

void Shuttle::carry(std::span<const Piece> pieces, bool to_gl, Stream stream) {
  const size_t first = std::exchange(next_slot_, (next_slot_ + pieces.size()) % kSlots);
  const auto copy = [&](size_t index, bool in_gl) {
    const size_t slot = (first + index) % kSlots;
    await(slot);
    in_gl ? copy_in_gl(pieces[index], slot) : copy_in_cuda(pieces[index], slot, to_gl, stream);
  };
  // Half of the slots are being filled while the others are emptied. An unpinned copy to the host
  // blocks, so starting it early would only keep GL waiting.
  const size_t ahead = to_gl && !pin_ ? 1 : kSlots / 2;
  try {
    for (size_t filled = 0, emptied = 0; emptied < pieces.size(); ++emptied) {
      while (filled < std::min(emptied + ahead, pieces.size())) copy(filled++, !to_gl);
      copy(emptied, to_gl);
    }
    if (!to_gl) device_.synchronize(stream);
    // Memory of ours may be freed with no context current, and so with no way to wait for GL.
    if (!host_.is_mapping) await_all();
  } catch (...) {
    best_effort("wait for CUDA's part of a failed move", [&] { device_.synchronize(stream); });
    best_effort("wait for GL's part of a failed move", [] { gl::finish(Deadline()); });
    throw;
  }
}

void Shuttle::copy_in_gl(const Piece& piece, size_t slot) {
  piece.in_gl(slot * kSlotBytes);
  if (!host_.is_mapping) glMemoryBarrier(GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT);
  GLsync& fence = slots_.at(slot).in_gl;
  fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glFlush();
  if (fence == nullptr) gl::finish(Deadline());
  stats::host_bytes.add(piece.on_device.size());
}

void Shuttle::copy_in_cuda(const Piece& piece, size_t slot, bool to_gl, Stream stream) {
  std::byte* on_host = host_.memory.get() + (slot * kSlotBytes);
  std::byte* on_device = piece.on_device.data();
  device_.copy(to_gl ? on_host : on_device, to_gl ? on_device : on_host, piece.on_device.size(),
               stream);
  slots_.at(slot).in_cuda = device_.fence(stream);
  stats::host_bytes.add(piece.on_device.size());
}

void Shuttle::await(size_t slot) {
  auto& [in_gl, in_cuda] = slots_.at(slot);
  if (in_cuda) in_cuda->wait();
  in_cuda.reset();
  if (in_gl == nullptr) return;
  GLenum result = GL_TIMEOUT_EXPIRED;
  while (result == GL_TIMEOUT_EXPIRED) result = glClientWaitSync(in_gl, 0, Deadline::kStepNs);
  if (result == GL_WAIT_FAILED) gl::check("glClientWaitSync");
  glDeleteSync(std::exchange(in_gl, nullptr));
}

void Shuttle::await_all() {
  for (size_t slot = 0; slot < kSlots; ++slot) await(slot);
}

}  // namespace gpb::routes
