// A caller's array as a buffer: the same bytes if they are in the arena, and otherwise a copy.
#pragma once

#include "core/turns/batch.hpp"
#include "core/turns/buffer.hpp"
#include "core/turns/graphics.hpp"

namespace gpb::routes {

bool is_drawable(const Device& device, const gpb_array& given);

/// Implements gpb_borrow, apart from graphics' turn. `release` is held for as long as the array is.
std::shared_ptr<Buffer> borrow(Graphics& graphics, const gpb_array& given, uint32_t flags,
                               const std::shared_ptr<ReleaseCallback>& release, Stream stream);

/// Implements gpb_lend.
void lend(const Batch& batch, Stream stream);

/// Implements gpb_end_borrow.
void end_borrow(const std::shared_ptr<Buffer>& buffer, std::span<const Stream> streams);

}  // namespace gpb::routes
