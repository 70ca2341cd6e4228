// One piece of work that we queue on a stream, ordered against all else that its operands take part
// in. A shared operand that compute does not hold gets a turn of its own.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/device.hpp"
#include "core/linear.hpp"

namespace gpb {

Device& device_of(Object& operand);
/// Of a linear operand, in `check` and `work`.
Extent extent_within_operation(Object& operand);
void require_writable(const Extent& extent);

/// Calls `check`, so that a refusal costs no turn, and then `work`, with compute holding the shared
/// operands and with the resolved stream. Those operands are locked during both.
void run_operation(std::span<const std::shared_ptr<Object>> operands, Stream stream,
                   const std::function<void()>& check,
                   const std::function<void(Device&, Stream)>& work);

/// Implements gpb_copy.
void copy(const std::shared_ptr<Object>& destination, const std::shared_ptr<Object>& source,
          Stream stream);
/// Implements gpb_fill.
void fill(const std::shared_ptr<Object>& destination, std::span<const std::byte> element,
          Stream stream);

}  // namespace gpb
