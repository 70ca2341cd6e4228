#include "core/transfer.hpp"

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "core/buffer.hpp"
#include "core/graphics.hpp"
#include "core/image.hpp"
#include "core/operation.hpp"
#include "core/plain_index.hpp"

namespace gpb {
namespace {

using Work = std::function<void(const Array&, Staging&, Stream)>;

/// A kernel cannot load elements that are not aligned, such as a field of packed records.
void through_aligned_copy(Device& device, const Array& array, bool written, Stream stream,
                          const Work& work) {
  stream.for_work();
  const uint64_t bytes = array.layout.bytes();
  const Memory room(device.allocate_on(stream, bytes, nullptr), [&](std::byte* memory) {
    best_effort("free an aligned copy", [&] { device.free_on(stream, memory); });
  });
  const Array aligned(room.get(), array.layout);
  device.converter().run(plan_bytes(array, aligned), stream);  // a read may skip channels
  Staging none;
  work(aligned, none, stream);
  if (written) device.converter().run(plan_bytes(aligned, array), stream);
  stats::device_bytes.add(written ? 2 * bytes : bytes);
}

/// Orders `work` as a copy of those objects of ours that the array lies in.
void in_order_with(const plain_index::Found& ours, Device& device, const Array& array, bool written,
                   Stream stream, const Work& work) {
  for (const std::shared_ptr<Plain>& memory : ours) {
    &memory->device() == &device ? memory->admit(stream) : memory->wait(Deadline::interruptible());
  }
  Staging none;
  array.aligned() ? work(array, none, stream)
                  : through_aligned_copy(device, array, written, stream, work);
  for (const std::shared_ptr<Plain>& memory : ours) {
    if (&memory->device() == &device) {
      memory->record(stream, false);
    } else if (!stream.capturing) {
      device.synchronize(stream);  // pinned for another device, whose fences are its own
    }
  }
}

bool same_elements(const Layout& array, const Layout& buffer) {
  const auto real = std::views::filter([](int64_t length) { return length != 1; });
  const bool same_count = array.bytes() / array.type().size == buffer.bytes() / buffer.type().size;
  return (same_count && buffer.shape().size() == 1) ||
         std::ranges::equal(array.shape() | real, buffer.shape() | real);
}

void check_elements(const Extent& extent, const Array& array, const gpb_transfer_desc& desc,
                    bool writes) {
  const Layout& buffer = extent.layout;
  if (writes) require_writable(extent);
  if ((desc.flags & ~uint32_t{GPB_TRANSFER_CAST}) != 0 || desc.channel_order != nullptr ||
      desc.low != desc.high ||
      (desc.level | desc.x | desc.y | desc.z | desc.width | desc.height | desc.depth) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                "levels, regions, flips, limits and channels are for images");
  }
  if (!same_elements(array.layout, buffer)) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("the array is ", describe(array.layout), " and the buffer is ",
                     describe(buffer), ": the shapes do not match"));
  }
  const Numbers ours{buffer.c().dtype};
  const Numbers theirs{array.layout.c().dtype};
  choose_conversion(writes ? theirs : ours, writes ? ours : theirs,
                    (desc.flags & GPB_TRANSFER_CAST) != 0);
}

void move_elements(Object& target, const Array& array, Staging& staging,
                   const gpb_transfer_desc& desc, bool writes, Stream stream) {
  if (array.layout.empty()) return;
  const Extent extent = extent_within_operation(target);
  Device& device = device_of(target);
  if (extent.host && overlap(array.bytes(), {extent.host.get(), extent.layout.bytes()}))
    staging.keep_whole();
  staging.move(array, [&](const Array& piece, int64_t first) {
    gpb_layout reshaped = piece.layout.c();
    reshaped.dtype = extent.layout.c().dtype;
    const Array ours(extent.require_compute().get() + (first * extent.layout.type().size),
                     Layout(reshaped));
    const Array& from = writes ? piece : ours;
    const Array& to = writes ? ours : piece;
    const ElementPlan plan = plan_elements(from, to, (desc.flags & GPB_TRANSFER_CAST) != 0);
    if (overlap(from.bytes(), to.bytes())) {
      if (is_plain_copy(plan) && from.data == to.data) return;
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "the array overlaps the buffer", "copy it first");
    }
    if (is_plain_copy(plan)) {
      device.copy(to.data, from.data, to.layout.bytes(), stream);
    } else {
      device.converter().run(plan, stream);
    }
    (device.is_host() || extent.host ? stats::host_bytes : stats::device_bytes)
        .add(ours.layout.bytes());
  });
}

}  // namespace

void with_array(Device& device, const gpb_array& given, bool written, Stream stream,
                const Work& work) {
  const Array array(given.data, Layout(given.layout), given.strides);
  if (written && (given.flags & GPB_ARRAY_READ_ONLY) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "cannot read into a read-only array");
  }
  if (written) array.require_distinct();
  const auto borrowed = given.release != nullptr ? std::make_shared<Borrowed>() : nullptr;
  plain_index::Found ours;
  plain_index::find(array.bytes(), ours);
  if (array.layout.empty()) {
    Staging none;
    work(array, none, stream);
  } else if ((given.flags & GPB_ARRAY_ON_CPU) == 0 && device.knows(array.data)) {
    device.check_addressable(array.bytes());
    device.within_backlog(stream, borrowed ? array.bytes().size() : 0,
                          [&] { in_order_with(ours, device, array, written, stream, work); });
    if (borrowed) device.keep_until_done(borrowed, stream);
  } else {
    require_mapped(array.bytes());
    for (const std::shared_ptr<Plain>& memory : ours) memory->wait(Deadline::interruptible());
    Staging staging = device.is_host() ? Staging() : Staging(device, array, written, stream);
    if ((given.flags & GPB_ARRAY_ON_STREAM) != 0) device.await(stream);
    work(array, staging, stream);
    staging.finish();
  }
  if (borrowed) borrowed->arm(given.release, given.user);
}

void transfer(const std::shared_ptr<Object>& object, const gpb_array& given,
              const gpb_transfer_desc& desc, bool writes_object, Stream stream) {
  with_array(
      device_of(*object), given, !writes_object, stream,
      [&](const Array& array, Staging& staging, Stream resolved) {
        if (object->as_linear() != nullptr) {
          run_operation(
              {&object, 1}, resolved,
              [&] { check_elements(extent_within_operation(*object), array, desc, writes_object); },
              [&](Device&, Stream) {
                move_elements(*object, array, staging, desc, writes_object, resolved);
              });
          return;
        }
        const Link& link = object->as_resource()->link();
        // Off the shared route, graphics does the copying.
        const auto queue = lock_queue(link.route() != GPB_ROUTE_SHARED ? link.graphics() : nullptr);
        auto& image = static_cast<Image&>(*object);
        PixelPlan plan{};
        run_operation(
            {&object, 1}, resolved, [&] { plan = image.shape().plan(array, desc, writes_object); },
            [&](Device&, Stream) {
              staging.move(plan, [&](const PixelPlan& piece) { image.move(piece, resolved); });
            });
      });
}

void min_max(Device& device, const gpb_array& given, bool only_finite, std::span<Bounds> bounds,
             Stream stream) {
  with_array(
      device, given, false, stream, [&](const Array& array, Staging& staging, Stream resolved) {
        resolved.refuse_capture("a reduction to the host");
        if (array.layout.type().kind == NumberKind::kComplex) {
          throw Error(GPB_ERROR_INVALID_ARGUMENT, "complex numbers have no order");
        }
        const uint32_t last = array.layout.c().rank - 1;
        if (bounds.size() > 1 && std::cmp_not_equal(bounds.size(), array.layout.shape()[last])) {
          throw Error(GPB_ERROR_INVALID_ARGUMENT,
                      text(describe(array.layout), " does not have ", bounds.size(), " columns"));
        }
        std::ranges::fill(bounds, kNoBounds);
        if (array.layout.empty()) return;
        staging.move(array, [&](const Array& piece, int64_t /*first*/) {
          gpb_layout layout = piece.layout.c();
          if (bounds.size() > 1) layout.shape[last] = 1;
          const Array column(piece.data, Layout(layout), piece.strides.data());
          std::array<Bounds, GPB_MAX_COLUMNS> found{};
          device.converter().reduce({plan_elements(column, column, false), piece.strides.at(last),
                                     only_finite ? DBL_MAX : HUGE_VAL},
                                    std::span(found).first(bounds.size()), resolved);
          for (size_t i = 0; i < bounds.size(); ++i) include(bounds[i], found.at(i));
        });
      });
}

}  // namespace gpb
