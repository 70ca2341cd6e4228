// Images.
#include "api/arguments.hpp"
#include "core/turns/image.hpp"
#include "core/turns/turns.hpp"

using namespace gpb;

namespace {

void copy_level(gpb_image handle, uint32_t level, void* host, uint64_t size, bool writes_image) {
  const auto image = handles::get<Image>(handle);
  api::require(static_cast<std::byte*>(host), "the host memory");
  turns::copy_through_graphics(
      *image, size, [&] { return image->shape().layout(level).bytes(); },
      [&] { image->copy_level(level, host, writes_image); });
}

}  // namespace

gpb_status gpb_image_create(gpb_graphics graphics, const gpb_image_desc* desc, gpb_image* image) {
  return api::create(__func__, image, [&] {
    return handles::get<Graphics>(graphics)->create_image(api::read_shape(desc));
  });
}

gpb_status gpb_image_get_desc(gpb_image image, gpb_image_desc* desc) {
  return api::fill(__func__, desc, [&] {
    const auto found = handles::get<Image>(image);
    const std::scoped_lock lock(found->mutex);
    turns::notice_storage(*found);
    return found->shape().c();
  });
}

gpb_status gpb_image_get_cuda(gpb_image image, uint32_t level, gpb_image_cuda* cuda) {
  return api::fill(__func__, cuda, [&] {
    const auto found = handles::get<Image>(image);
    const std::scoped_lock lock(found->mutex);
    if (found->state() != State::kComputing)
      throw Error(GPB_ERROR_NOT_HELD, "the image is not acquired");
    found->shape().extent(level);
    return found->cuda_handles(level);
  });
}

gpb_status gpb_image_download(gpb_image image, uint32_t level, void* destination, uint64_t size) {
  return api::call(__func__, [&] { copy_level(image, level, destination, size, false); });
}

gpb_status gpb_image_upload(gpb_image image, uint32_t level, const void* source, uint64_t size) {
  return api::call(__func__,
                   [&] { copy_level(image, level, const_cast<void*>(source), size, true); });
}

gpb_status gpb_image_resize(gpb_image image, uint32_t width, uint32_t height, uint32_t depth) {
  return api::call(__func__, [&] {
    const auto old = handles::get<Image>(image);
    turns::replace(image, *old, [&](Graphics& graphics) {
      gpb_image_desc desc = old->shape().c();
      desc.width = width;
      desc.height = height;
      desc.depth = depth;
      desc.levels = std::min<uint32_t>(
          desc.levels,
          std::bit_width(std::max({width, height, desc.kind == GPB_IMAGE_3D ? depth : 0})));
      return graphics.create_image(ImageShape(desc));
    });
  });
}
