#include "routes/gl/unsent_writes.hpp"

#include "core/arrays/converter.hpp"

namespace gpb::routes {

void UnsentWrites::add(const ImageShape& shape, const PixelPlan& box, std::byte* packed) {
  if (!levels_.contains(box.level)) {
    const Layout layout = shape.layout(box.level);
    const Memory texels = os::allocate_host_memory(layout.bytes());
    gpb_transfer_desc whole{};
    whole.level = box.level;
    whole.flags = GPB_TRANSFER_CHANNELS_LAST;
    PixelPlan plan = shape.plan(Array(texels.get(), layout), whole, true);
    plan.stored_channels = shape->channels;
    levels_[box.level] = {texels, plan};
  }
  const Box added{box.level,     box.offset[0], box.offset[1], box.offset[2],
                  box.extent[0], box.extent[1], box.extent[2]};
  boxes_.insert(added);
  cpu_converter().run(plan_of(added, false), packed, nullptr);
}

// All of them come from the latest texels, so their order does not matter.
void UnsentWrites::send(const Move& write) {
  for (; !boxes_.empty(); boxes_.erase(boxes_.begin())) {
    const PixelPlan box = plan_of(*boxes_.begin(), true);
    const uint32_t* whole = levels_.at(box.level).plan.extent;
    if (box.extent[0] == whole[0] && (box.extent[1] == whole[1] || box.extent[2] == 1)) {
      write(box, reinterpret_cast<std::byte*>(box.array));
      continue;
    }
    const Memory packed = os::allocate_host_memory(packed_bytes(box));
    cpu_converter().run(box, packed.get(), nullptr);
    write(box, packed.get());
  }
}

PixelPlan UnsentWrites::plan_of(const Box& box, bool writes_image) const {
  PixelPlan plan = levels_.at(box[0]).plan;
  plan.writes_image = writes_image;
  std::copy_n(&box[1], 3, plan.offset);
  std::copy_n(&box[4], 3, plan.extent);
  plan.array = pixel_at(plan, box[1], box[2], box[3]);
  return plan;
}

}  // namespace gpb::routes
