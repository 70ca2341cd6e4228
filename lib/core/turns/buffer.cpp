#include "core/turns/buffer.hpp"

#include "core/base/error.hpp"
#include "core/turns/turns.hpp"

namespace gpb {

const Memory& MemoryView::require_compute() const {
  if (!compute) {
    throw Error(GPB_ERROR_NOT_HELD, "a wrapped GL buffer has an address only while it is acquired",
                "acquire it, and ask again in every turn");
  }
  return compute;
}

MemoryView Buffer::view() {
  const std::scoped_lock lock(mutex);
  turns::notice_storage(*this);
  return view_while_locked();
}

MemoryView Buffer::view_while_locked() const {
  if (transient_ && state() != State::kComputing) return {layout_, nullptr, nullptr};
  return {layout_, turn_memory(), mapping_};
}

void Buffer::reshape(const Layout& layout) {
  if (!allocated_here()) {
    throw Error(GPB_ERROR_UNSUPPORTED, "only a buffer that gpubaton allocated can be reshaped",
                "wrap or map the memory again, with the new shape");
  }
  layout.check_within(0, Layout(desc.layout).bytes(), "the buffer's storage");
  const std::scoped_lock lock(mutex);
  require_unsent();
  layout_ = layout;
}

void Buffer::admit(Stream stream) {
  SyncPoint last;
  {
    const Batch batch(*this);
    // A graph runs when it is launched, so it is the launch that belongs in a turn.
    if (stream.capturing) return;
    if (state() == State::kComputing) {
      turns::join(batch, stream);
      return;
    }
    last = sync_point;
  }
  last.wait(Deadline::interruptible());
  device().require_not_lost();
}

void Buffer::enter_compute(Stream stream) {
  if (mirror_ && access != Access::kOverwrite) copy(mirror_, storage_, stream);
}

void Buffer::leave_compute(Stream stream) {
  if (mirror_ && access == Access::kAny) copy(storage_, mirror_, stream);
}

void Buffer::copy(const Memory& destination, const Memory& source, Stream stream) {
  if (layout_.empty()) return;
  device().copy(destination.get(), source.get(), layout_.bytes(), stream);
  (handoff().route() == GPB_ROUTE_STAGED ? stats::host_bytes : stats::device_bytes)
      .add(layout_.bytes());
}

}  // namespace gpb
