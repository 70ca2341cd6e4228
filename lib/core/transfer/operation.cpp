#include "core/transfer/operation.hpp"

#include <algorithm>

#include "core/compute/compute_memory.hpp"

namespace gpb {
namespace {

[[noreturn]] void refuse_overlap() {
  throw Error(GPB_ERROR_INVALID_ARGUMENT, "the source and the destination overlap");
}

void check_copy(const MemoryView& to, const MemoryView& from) {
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

void check_fill(const MemoryView& to, std::span<const std::byte> element) {
  require_writable(to);
  if (element.size() != 1 && element.size() != to.layout.type().size) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text("the value has ", element.size(), " bytes, which is neither one byte nor one ",
                     to.layout.type().name));
  }
}

}  // namespace

Device& device_of(Object& operand) {
  Resource* resource = operand.as_resource();
  return resource != nullptr ? resource->handoff().device() : operand.as_addressable()->device();
}

MemoryView view_within_operation(Object& operand) {
  const Buffer* buffer = operand.as_buffer();
  return buffer != nullptr ? buffer->view_while_locked() : operand.as_addressable()->view();
}

void require_writable(const MemoryView& view) {
  if ((view.flags & GPB_MEMORY_IS_READ_ONLY) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the destination is read-only");
  }
}

Operation::Operation(std::initializer_list<std::shared_ptr<Object>> operands, Stream stream)
    : device_(device_of(**operands.begin())),
      stream_(stream.for_work()),
      resources_(admit(operands)) {
  for (Resource* resource : resources_.all()) turns::notice_storage(*resource);
}

Group Operation::admit(std::initializer_list<std::shared_ptr<Object>> operands) {
  operands_.assign(operands);
  for (const std::shared_ptr<Object>& operand : operands_) {
    if (const Device& other = device_of(*operand); &other != &device_) {
      throw Error(GPB_ERROR_DEVICE_MISMATCH,
                  text("one side belongs to ", device_.label(), ", the other to ", other.label()));
    }
    if (Resource* resource = operand->as_resource()) unlocked_.push_back(resource);
  }
  for (const std::shared_ptr<Object>& operand : operands_) {
    if (ComputeMemory* memory = operand->as_compute_memory()) memory->admit(stream_);
  }
  return unlocked_;
}

Operation::~Operation() {
  turn_.reset();
  for (Buffer* buffer : promised_) buffer->access = Buffer::Access::kAny;
}

void Operation::promise(Object& operand, Buffer::Access access) {
  Buffer* buffer = operand.as_buffer();
  // Another process's contents may arrive within the turn.
  if (buffer == nullptr || buffer->in_turn() || buffer->peer_lock) return;
  promised_.push_back(buffer);
  buffer->access = access;
}

void Operation::begin() {
  if (!stream_.capturing) {
    turn_.emplace(resources_, stream_);
    return;
  }
  // A graph runs when it is launched, so it is the launch that belongs in a turn.
  if (!std::ranges::all_of(resources_.all(), &Resource::has_lasting_address))
    stream_.refuse_capture("work on an object whose address changes between turns");
}

void Operation::end() {
  for (Buffer* buffer : promised_) {
    if (buffer->access == Buffer::Access::kOverwrite) buffer->access = Buffer::Access::kAny;
  }
  std::shared_ptr<Fence> fence;
  for (const std::shared_ptr<Object>& operand : operands_) {
    if (stream_.capturing) {
      std::shared_ptr<void> memory = operand;
      if (operand->as_addressable() != nullptr) memory = view_within_operation(*operand).compute;
      device_.keep_until_done(std::move(memory), stream_);
    } else if (ComputeMemory* memory = operand->as_compute_memory()) {
      if (!fence) fence = device_.fence(stream_);
      memory->used_until(fence);
    }
  }
  if (turn_) turn_->end();
}

void copy(const std::shared_ptr<Object>& destination, const std::shared_ptr<Object>& source,
          Stream stream) {
  if (destination == source) refuse_overlap();
  Operation operation({destination, source}, stream);
  check_copy(view_within_operation(*destination), view_within_operation(*source));
  if (destination->as_buffer() != nullptr && source->as_buffer() != nullptr &&
      destination->as_buffer()->aliases(*source->as_buffer())) {
    refuse_overlap();
  }
  operation.promise(*destination, Buffer::Access::kOverwrite);
  operation.promise(*source, Buffer::Access::kRead);
  operation.begin();
  const MemoryView to = view_within_operation(*destination);
  const MemoryView from = view_within_operation(*source);
  if (const uint64_t bytes = from.layout.bytes(); bytes != 0) {
    Device& device = operation.device();
    device.copy(to.require_compute().get(), from.require_compute().get(), bytes, stream);
    (device.is_host() || to.host || from.host ? stats::host_bytes : stats::device_bytes).add(bytes);
  }
  operation.end();
}

void fill(const std::shared_ptr<Object>& destination, std::span<const std::byte> element,
          Stream stream) {
  Operation operation({destination}, stream);
  check_fill(view_within_operation(*destination), element);
  operation.promise(*destination, Buffer::Access::kOverwrite);
  operation.begin();
  if (const MemoryView to = view_within_operation(*destination); !to.layout.empty()) {
    operation.device().fill({to.require_compute().get(), to.layout.bytes()}, element, stream);
  }
  operation.end();
}

}  // namespace gpb
