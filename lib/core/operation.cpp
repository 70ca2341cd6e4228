#include "core/operation.hpp"

#include "core/buffer.hpp"
#include "core/plain.hpp"
#include "core/turns.hpp"

namespace gpb {
namespace {

Device& device_of(Object& operand) {
  Resource* resource = operand.as_resource();
  return resource != nullptr ? resource->link().device() : operand.as_linear()->device();
}

Extent extent_within_operation(Object& operand) {
  return operand.as_resource() != nullptr ? static_cast<Buffer&>(operand).extent_while_locked()
                                          : operand.as_linear()->extent();
}

std::byte* writable(const Extent& extent) {
  if ((extent.flags & GPB_MEMORY_IS_READ_ONLY) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the destination is read-only");
  }
  return extent.require_compute().get();
}

/// A graph runs when it is launched, so it is the launch that belongs in a turn.
void capture(std::span<const std::shared_ptr<Object>> operands, Device& device, Stream stream,
             const std::function<void(Device&, Stream)>& work) {
  for (const std::shared_ptr<Object>& operand : operands) {
    if (const Resource* resource = operand->as_resource();
        resource && !resource->has_lasting_address()) {
      device.refuse_capture(stream, "work on an object whose address changes between turns");
    }
  }
  work(device, stream);
  for (const std::shared_ptr<Object>& operand : operands) {
    device.keep_until_done(extent_within_operation(*operand).compute, stream);
  }
}

}  // namespace

void run_operation(std::span<const std::shared_ptr<Object>> operands, Stream stream,
                   const std::function<void(Device&, Stream)>& work) {
  Device& device = device_of(*operands.front());
  Scratch<Resource*, 4> shared;
  Scratch<Plain*, 4> plain;
  for (const std::shared_ptr<Object>& operand : operands) {
    if (const Device& other = device_of(*operand); &other != &device) {
      throw Error(GPB_ERROR_DEVICE_MISMATCH,
                  text("one side belongs to ", device.label(), ", the other to ", other.label()));
    }
    Resource* resource = operand->as_resource();
    resource != nullptr ? shared.push_back(resource)
                        : plain.push_back(static_cast<Plain*>(operand.get()));
  }
  stream = device.resolve(stream);
  for (Plain* operand : plain) operand->admit(stream);

  const Batch batch(shared);
  if (device.capturing(stream)) {
    capture(operands, device, stream, work);
    return;
  }
  turns::within_turn(batch, stream, [&] {
    work(device, stream);
    if (plain.empty()) return;
    const std::shared_ptr<Fence> fence = device.fence(stream);
    for (Plain* operand : plain) operand->used_until(fence);
  });
}

void copy(const std::shared_ptr<Object>& destination, const std::shared_ptr<Object>& source,
          Stream stream) {
  if (destination == source) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
  }
  run_operation(std::array{destination, source}, stream, [&](Device& device, Stream resolved) {
    const Extent to = extent_within_operation(*destination);
    const Extent from = extent_within_operation(*source);
    const uint64_t bytes = from.layout.bytes();
    if (to.layout.bytes() != bytes) {
      throw Error(GPB_ERROR_OUT_OF_RANGE,
                  text("the source is ", describe(from.layout), " (", bytes,
                       " bytes), but the destination is ", describe(to.layout), " (",
                       to.layout.bytes(), " bytes)"));
    }
    std::byte* into = writable(to);
    const std::byte* out_of = from.require_compute().get();
    if (into < out_of + bytes && out_of < into + bytes) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
    }
    device.copy(into, out_of, bytes, resolved);
    (device.is_host() || to.host || from.host ? stats::host_bytes : stats::device_bytes).add(bytes);
  });
}

void fill(const std::shared_ptr<Object>& destination, std::span<const std::byte> element,
          Stream stream) {
  run_operation({&destination, 1}, stream, [&](Device& device, Stream resolved) {
    const Extent to = extent_within_operation(*destination);
    if (element.size() != 1 && element.size() != to.layout.type().size) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT,
                  text("the value has ", element.size(),
                       " bytes, which is neither one byte nor one ", to.layout.type().name));
    }
    device.fill({writable(to), to.layout.bytes()}, element, resolved);
  });
}

}  // namespace gpb
