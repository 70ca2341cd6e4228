#include "vulkan/image.hpp"

#include <cstring>

#include "core/arrays/converter.hpp"
#include "vulkan/error.hpp"

namespace gpb::vulkan {
namespace {

constexpr vk::ImageSubresourceRange kWhole{vk::ImageAspectFlagBits::eColor, 0,
                                           VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
constexpr auto kGeneral = vk::ImageLayout::eGeneral;
constexpr auto kExports = vk::ExternalMemoryFeatureFlagBits::eExportable;
constexpr auto kImports = vk::ExternalMemoryFeatureFlagBits::eImportable;

vk::Format format_of(const ImageShape& shape) {
  using enum vk::Format;
  if (shape.has(GPB_IMAGE_BGRA)) return shape.has(GPB_IMAGE_SRGB) ? eB8G8R8A8Srgb : eB8G8R8A8Unorm;
  if (shape.has(GPB_IMAGE_SRGB)) return eR8G8B8A8Srgb;
  const auto pick = [&](vk::Format one, vk::Format two, vk::Format four) {
    return std::array{one, two, four, four}.at(shape->channels - 1);
  };
  const bool normalized = shape.has(GPB_IMAGE_NORMALIZED);
  switch (shape->dtype) {
    case GPB_UINT8:
      return normalized ? pick(eR8Unorm, eR8G8Unorm, eR8G8B8A8Unorm)
                        : pick(eR8Uint, eR8G8Uint, eR8G8B8A8Uint);
    case GPB_INT8:
      return normalized ? pick(eR8Snorm, eR8G8Snorm, eR8G8B8A8Snorm)
                        : pick(eR8Sint, eR8G8Sint, eR8G8B8A8Sint);
    case GPB_UINT16:
      return normalized ? pick(eR16Unorm, eR16G16Unorm, eR16G16B16A16Unorm)
                        : pick(eR16Uint, eR16G16Uint, eR16G16B16A16Uint);
    case GPB_INT16:
      return normalized ? pick(eR16Snorm, eR16G16Snorm, eR16G16B16A16Snorm)
                        : pick(eR16Sint, eR16G16Sint, eR16G16B16A16Sint);
    case GPB_UINT32:
      return pick(eR32Uint, eR32G32Uint, eR32G32B32A32Uint);
    case GPB_INT32:
      return pick(eR32Sint, eR32G32Sint, eR32G32B32A32Sint);
    case GPB_FLOAT16:
      return pick(eR16Sfloat, eR16G16Sfloat, eR16G16B16A16Sfloat);
    default:
      return pick(eR32Sfloat, eR32G32Sfloat, eR32G32B32A32Sfloat);
  }
}

vk::ImageUsageFlags usage_of(const Gpu& gpu, vk::Format format, uint32_t requested) {
  using enum vk::ImageUsageFlagBits;
  using Feature = vk::FormatFeatureFlagBits;
  vk::ImageUsageFlags usage = eTransferSrc | eTransferDst | vk::ImageUsageFlags(requested);
  if (requested != 0) return usage;
  const vk::FormatFeatureFlags features =
      gpu.physical.getFormatProperties(format).optimalTilingFeatures;
  if (features & Feature::eSampledImage) usage |= eSampled;
  if (features & Feature::eStorageImage) usage |= eStorage;
  if (features & Feature::eColorAttachment) usage |= eColorAttachment;
  return usage;
}

/// The limits of such an image, if the GPU has any; with `role`, of one that is exported or
/// imported.
std::optional<vk::ImageFormatProperties> limits_of(const Gpu& gpu, const vk::ImageCreateInfo& info,
                                                   vk::ExternalMemoryFeatureFlags role) {
  const vk::PhysicalDeviceExternalImageFormatInfo external{.handleType = kOpaqueMemory};
  try {
    const auto found = gpu.physical.getImageFormatProperties2<vk::ImageFormatProperties2,
                                                              vk::ExternalImageFormatProperties>(
        {.pNext = role ? &external : nullptr,
         .format = info.format,
         .type = info.imageType,
         .tiling = info.tiling,
         .usage = info.usage,
         .flags = info.flags});
    const auto& sharing = found.get<vk::ExternalImageFormatProperties>().externalMemoryProperties;
    if ((sharing.externalMemoryFeatures & role) != role) return std::nullopt;
    return found.get<vk::ImageFormatProperties2>().imageFormatProperties;
  } catch (const vk::FormatNotSupportedError&) {
    return std::nullopt;
  }
}

void check_size(const Gpu& gpu, const vk::ImageCreateInfo& info,
                const vk::ImageFormatProperties& most, const ImageShape& shape) {
  if (info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height ||
      info.extent.depth > most.maxExtent.depth || info.arrayLayers > most.maxArrayLayers) {
    throw Error(
        GPB_ERROR_OUT_OF_RANGE,
        text(describe(shape.layout(0)), " is a larger image than ", gpu.name, " allows"),
        text("use a smaller one, of at most ", most.maxExtent.width, " by ", most.maxExtent.height,
             " by ", most.maxExtent.depth, " texels, and ", most.maxArrayLayers, " layers"));
  }
}

}  // namespace

void check_image(const ImageShape& shape) {
  if (shape->kind == GPB_IMAGE_RECTANGLE || shape->kind == GPB_IMAGE_RENDERBUFFER) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "rectangles and renderbuffers are GL's");
  }
  if (shape->vulkan_layout == VK_IMAGE_LAYOUT_PREINITIALIZED) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "an image cannot change to the preinitialised layout");
  }
}

Image::Image(std::shared_ptr<Context> context, const ImageShape& shape, bool must_share,
             vk::ExternalMemoryFeatureFlagBits role)
    : context_(std::move(context)),
      volume_(shape->kind == GPB_IMAGE_3D),
      format_(format_of(shape)),
      usage_(usage_of(context_->gpu(), format_, shape->vulkan_usage)) {
  vk::ImageCreateInfo info{.flags = vk::ImageCreateFlagBits::eMutableFormat,
                           .imageType = volume_ ? vk::ImageType::e3D : vk::ImageType::e2D,
                           .format = format_,
                           .extent = {shape->width, shape->height, volume_ ? shape->depth : 1},
                           .mipLevels = shape.exported_levels(),
                           .arrayLayers = volume_ ? 1 : shape->depth,
                           .usage = usage_};
  if (shape->kind == GPB_IMAGE_CUBE) info.flags |= vk::ImageCreateFlagBits::eCubeCompatible;
  const Gpu& gpu = context_->gpu();
  auto most = context_->memory_fd() ? limits_of(gpu, info, role) : std::nullopt;
  if (!most && !must_share) {
    is_external_ = false;
    most = limits_of(gpu, info, {});
  }
  if (!most) {
    const char* verb = role == kExports ? "export" : "import";
    throw BeyondLimit(GPB_ERROR_UNSUPPORTED,
                      text(gpu.name, " cannot ", is_external_ ? verb : "make", " a ",
                           vk::to_string(info.imageType), " image of format ",
                           vk::to_string(format_), " with usage ", vk::to_string(usage_)),
                      "use another format or usage");
  }
  check_size(gpu, info, *most, shape);
  const vk::ExternalMemoryImageCreateInfo external{.handleTypes = kOpaqueMemory};
  if (is_external_) info.pNext = &external;
  image_ = context_->device().createImage(info);
}

Image::Image(std::shared_ptr<Context> context, const ImageShape& shape, Commands& commands,
             bool release)
    : Image(std::move(context), shape, release, kExports) {
  allocation_ = std::make_shared<Allocation>(
      context_, Allocation::Request{.requirements = image_.getMemoryRequirements(),
                                    .exportable = is_external_,
                                    .dedicated = {.image = handle()}});
  image_.bindMemory(allocation_->handle(), 0);

  // The fourth channel of a three-channel image is an opaque alpha.
  const bool reads_as_float =
      shape.has(GPB_IMAGE_NORMALIZED) || dtype_info(shape->dtype).kind == NumberKind::kFloat;
  const uint32_t one = reads_as_float ? std::bit_cast<uint32_t>(1.0F) : 1;
  const std::array<uint32_t, 4> colour{0, 0, 0, shape->channels == 3 ? one : 0};
  commands.run([&](const Recorder& recorder) {
    recorder.barrier(barrier(vk::ImageLayout::eUndefined, kGeneral));
    recorder.clear(handle(), colour, kWhole);
    vk::ImageMemoryBarrier after = barrier(kGeneral, kGeneral);
    if (release) set_families(after, context_->queue_family(), false);
    recorder.barrier(after);
  });
}

Image::Image(std::shared_ptr<Context> context, const ImageShape& shape, Commands& commands,
             std::shared_ptr<Allocation> memory, uint64_t offset)
    : Image(std::move(context), shape, true, kImports) {
  const vk::MemoryRequirements needs = image_.getMemoryRequirements();
  if (offset > memory->size() || needs.size > memory->size() - offset ||
      offset % needs.alignment != 0) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("an image of ", needs.size, " bytes at offset ", offset,
                     " is misaligned or passes the end of the external memory"));
  }
  if ((needs.memoryTypeBits >> memory->type() & 1U) == 0) {
    throw Error(GPB_ERROR_UNSUPPORTED,
                text(context_->gpu().name, " keeps no image in host-visible memory"),
                "import it on the CUDA device");
  }
  allocation_ = std::move(memory);
  image_.bindMemory(allocation_->handle(), offset);
  commands.run([&](const Recorder& recorder) {
    vk::ImageMemoryBarrier taken = barrier(kGeneral, kGeneral);
    set_families(taken, context_->queue_family(), true);
    recorder.barrier(taken);
  });
}

Image::Image(std::shared_ptr<Context> context, const ImageShape& shape, const Exported& memory)
    : Image(std::move(context), shape, true, kImports) {
  allocation_ = std::make_shared<Allocation>(
      context_,
      Allocation::Request::importing(memory, image_.getMemoryRequirements(), {.image = handle()}));
  image_.bindMemory(allocation_->handle(), 0);
}

vk::ImageMemoryBarrier Image::barrier(vk::ImageLayout from, vk::ImageLayout to) const {
  using Access = vk::AccessFlagBits;
  return {.srcAccessMask = Access::eMemoryWrite,
          .dstAccessMask = Access::eMemoryRead | Access::eMemoryWrite,
          .oldLayout = from,
          .newLayout = to,
          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
          .image = handle(),
          .subresourceRange = kWhole};
}

void Image::move_packed(Commands& commands, vk::ImageLayout layout, const PixelPlan& box,
                        std::byte* packed) const {
  using enum vk::BufferUsageFlagBits;
  const uint64_t bytes = packed_bytes(box);
  const Buffer staging(context_, bytes, eTransferSrc | eTransferDst, true, false);
  const Memory mapped = staging.allocation().mapping();
  const auto at = [&](int axis) { return static_cast<int32_t>(box.offset[axis]); };
  const vk::BufferImageCopy region{
      .imageSubresource = {vk::ImageAspectFlagBits::eColor, box.level, volume_ ? 0 : box.offset[2],
                           volume_ ? 1 : box.extent[2]},
      .imageOffset = {at(0), at(1), volume_ ? at(2) : 0},
      .imageExtent = {box.extent[0], box.extent[1], volume_ ? box.extent[2] : 1}};
  if (box.writes_image) std::memcpy(mapped.get(), packed, bytes);
  commands.run([&](const Recorder& recorder) {
    recorder.barrier(barrier(layout, kGeneral));
    recorder.copy(staging.handle(), handle(), region, box.writes_image);
    recorder.barrier(barrier(kGeneral, layout));
    recorder.barrier();
  });
  if (!box.writes_image) std::memcpy(packed, mapped.get(), bytes);
}

}  // namespace gpb::vulkan
