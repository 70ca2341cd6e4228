#include "core/image.hpp"

#include "core/pinned.hpp"

namespace gpb {

gpb_image_cuda Image::cuda_handles(uint32_t /*level*/) {
  throw Error(GPB_ERROR_UNSUPPORTED,
              "CUDA cannot address this image, on its route or in its format",
              "use write and read");
}

void Image::move_packed(const PixelPlan& /*box*/, std::byte* /*packed*/) { refuse_transfer(); }

void Image::transfer(uint32_t level, void* host, bool writes_image) {
  gpb_transfer_desc whole{};
  whole.level = level;
  whole.flags = GPB_TRANSFER_CHANNELS_LAST;
  PixelPlan plan = shape_.plan(Array(host, shape_.layout(level)), whole, writes_image);
  plan.stored_channels = packed_channels();
  if (rows_match(plan)) {
    move_packed(plan, static_cast<std::byte*>(host));
    return;
  }
  const Memory packed = allocate_host_memory(packed_bytes(plan));
  if (writes_image) cpu_converter().run(plan, packed.get(), nullptr);
  move_packed(plan, packed.get());
  if (!writes_image) cpu_converter().run(plan, packed.get(), nullptr);
}

Memory Image::packing_space(const PixelPlan& plan) const {
  return PooledPinned::scratch(link().device(), packed_bytes(plan))->extent().host;
}

void Image::convert_packed(const PixelPlan& plan, const Memory& packed, Stream stream) const {
  Device& device = link().device();
  device.converter().run(plan, device.pinner().device_address(packed.get()), stream);
  device.synchronize(stream);
  stats::host_bytes.add(packed_bytes(plan));
}

}  // namespace gpb
