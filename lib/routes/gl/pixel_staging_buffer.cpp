#include "routes/gl/pixel_staging_buffer.hpp"

#include "core/arrays/pieces.hpp"
#include "core/transfer/operation.hpp"
#include "routes/gl/buffer.hpp"

namespace gpb::routes {

void PixelStagingBuffer::move(const PixelPlan& plan, Stream stream,
                              const std::function<void(const PixelPlan&, GLuint)>& in_gl) {
  const std::scoped_lock lock(mutex_);
  const uint64_t bytes = std::min(packed_bytes(plan), kGraphicsPiece);
  const uint64_t room = buffer_ ? buffer_->view().layout.bytes() : 0;
  if (room < bytes || room / 16 > bytes) {
    buffer_.reset();
    buffer_ = create_(Layout::of_bytes(bytes));
    buffer_->hide_from_stats();
  }
  const GLuint name = downcast<GlBuffer>(*buffer_).name();
  in_pieces(plan, bytes / texel_bytes(plan), [&](const PixelPlan& box) {
    if (!box.writes_image) in_gl(box, name);
    {
      Operation operation({buffer_}, stream);
      operation.begin();
      Device& device = operation.device();
      device.converter().run(box, buffer_->view_while_locked().compute.get(), stream);
      (device.is_host() ? stats::host_bytes : stats::device_bytes).add(2 * packed_bytes(box));
      operation.end();
    }
    if (box.writes_image) in_gl(box, name);
  });
}

}  // namespace gpb::routes
