#include "core/operation.hpp"

#include "core/buffer.hpp"
#include "core/plain.hpp"
#include "core/turns.hpp"

namespace gpb {
namespace {

[[noreturn]] void refuse_overlap() {
  throw Error(GPB_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
}

void check_copy(const Extent& to, const Extent& from) {
  const uint64_t bytes = from.layout.bytes();
  require_writable(to);
  if (to.layout.bytes() != bytes) {
    throw Error(GPB_ERROR_OUT_OF_RANGE,
                text("the source is ", describe(from.layout), " (", bytes,
                     " bytes), but the destination is ", describe(to.layout), " (",
                     to.layout.bytes(), " bytes)"));
  }
  if (to.compute && from.compute &&
      overlap({to.compute.get(), bytes}, {from.compute.get(), bytes})) {
    refuse_overlap();
  }
}

/// A graph runs when it is launched, so it is the launch that belongs in a turn.
void capture(std::span<const std::shared_ptr<Object>> operands, Device& device, Stream stream,
             const std::function<void(Device&, Stream)>& work) {
  for (const std::shared_ptr<Object>& operand : operands) {
    if (const Resource* resource = operand->as_resource();
        resource && !resource->has_lasting_address()) {
      stream.refuse_capture("work on an object whose address changes between turns");
    }
  }
  work(device, stream);
  for (const std::shared_ptr<Object>& operand : operands) {
    std::shared_ptr<void> memory = operand;
    if (operand->as_linear() != nullptr) memory = extent_within_operation(*operand).compute;
    device.keep_until_done(std::move(memory), stream);
  }
}

}  // namespace

Device& device_of(Object& operand) {
  Resource* resource = operand.as_resource();
  return resource != nullptr ? resource->link().device() : operand.as_linear()->device();
}

Extent extent_within_operation(Object& operand) {
  return operand.as_resource() != nullptr ? static_cast<Buffer&>(operand).extent_while_locked()
                                          : operand.as_linear()->extent();
}

void require_writable(const Extent& extent) {
  if ((extent.flags & GPB_MEMORY_IS_READ_ONLY) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the destination is read-only");
  }
}

void run_operation(std::span<const std::shared_ptr<Object>> operands, Stream stream,
                   const std::function<void()>& check,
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
  stream.for_work();
  for (Plain* operand : plain) operand->admit(stream);

  const Batch batch(shared);
  for (Resource* resource : shared) turns::notice_storage(*resource);
  check();
  if (stream.capturing) {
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
  if (destination == source) refuse_overlap();
  const auto check = [&] {
    check_copy(extent_within_operation(*destination), extent_within_operation(*source));
    if (destination->as_resource() != nullptr && source->as_resource() != nullptr &&
        static_cast<Buffer&>(*destination).aliases(static_cast<Buffer&>(*source))) {
      refuse_overlap();
    }
  };
  run_operation(
      std::array{destination, source}, stream, check, [&](Device& device, Stream resolved) {
        const Extent to = extent_within_operation(*destination);
        const Extent from = extent_within_operation(*source);

        const uint64_t bytes = from.layout.bytes();
        if (bytes == 0) return;
        device.copy(to.require_compute().get(), from.require_compute().get(), bytes, resolved);
        (device.is_host() || to.host || from.host ? stats::host_bytes : stats::device_bytes)
            .add(bytes);
      });
}

void fill(const std::shared_ptr<Object>& destination, std::span<const std::byte> element,
          Stream stream) {
  const auto check = [&] {
    const Extent to = extent_within_operation(*destination);
    require_writable(to);
    if (element.size() != 1 && element.size() != to.layout.type().size) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT,
                  text("the value has ", element.size(),
                       " bytes, which is neither one byte nor one ", to.layout.type().name));
    }
  };
  run_operation({&destination, 1}, stream, check, [&](Device& device, Stream resolved) {
    const Extent to = extent_within_operation(*destination);
    if (to.layout.empty()) return;
    device.fill({to.require_compute().get(), to.layout.bytes()}, element, resolved);
  });
}

}  // namespace gpb
