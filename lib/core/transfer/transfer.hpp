// Any array into a buffer or an image, and back.
#pragma once

#include <memory>
#include <span>

#include "core/transfer/caller_array.hpp"

namespace gpb {

/// Implements gpb_write and gpb_read.
void transfer(const std::shared_ptr<Object>& object, const gpb_array& given,
              const gpb_transfer_desc& desc, bool writes_object, Stream stream);
/// The middle of that, for a buffer, pinned memory or device memory.
void transfer_elements(const std::shared_ptr<Object>& object, CallerArray& theirs,
                       const gpb_transfer_desc& desc, bool writes_object, Stream stream);

/// Implements gpb_min_max.
void min_max(Device& device, const gpb_array& given, bool only_finite, std::span<Bounds> bounds,
             Stream stream);

}  // namespace gpb
