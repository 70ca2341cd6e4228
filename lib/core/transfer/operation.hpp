// One piece of work that we queue on a stream, ordered against all else that its operands take part
// in. A buffer or an image that compute does not hold gets a turn of its own.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>

#include "core/compute/addressable.hpp"
#include "core/turns/buffer.hpp"
#include "core/turns/turns.hpp"

namespace gpb {

Device& device_of(Object& operand);
/// Of an addressable operand, while an Operation has it.
MemoryView view_within_operation(Object& operand);
void require_writable(const MemoryView& view);

/// Make one, check the arguments, `begin`, queue the work, and `end`. So a refusal costs no turn.
class Operation : Immovable {
 public:
  /// Locks the buffers and images among `operands`, for as long as it lives.
  Operation(std::initializer_list<std::shared_ptr<Object>> operands, Stream stream);

  ~Operation();

  Device& device() const { return device_; }
  /// Before `begin`: the work only reads the operand, or writes all of it and reads none.
  void promise(Object& operand, Buffer::Access access);
  void begin();
  void end();

 private:
  /// Checks the operands, orders the stream after the work on their memory, and gives the rest.
  Group admit(std::initializer_list<std::shared_ptr<Object>> operands);

  Device& device_;
  Stream stream_;
  SmallVector<std::shared_ptr<Object>, 2> operands_;
  SmallVector<Resource*, 2> unlocked_;
  Batch resources_;
  SmallVector<Buffer*, 2> promised_;
  std::optional<turns::WorkingTurn> turn_;
};

/// Implements gpb_copy.
void copy(const std::shared_ptr<Object>& destination, const std::shared_ptr<Object>& source,
          Stream stream);
/// Implements gpb_fill.
void fill(const std::shared_ptr<Object>& destination, std::span<const std::byte> element,
          Stream stream);

}  // namespace gpb
