// Any array into a buffer or an image, and back.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/array.hpp"
#include "core/device.hpp"
#include "core/staging.hpp"

namespace gpb {

/// Calls `work` with the caller's array, the way by which `device` reaches it, and the resolved
/// stream. Takes over the array's callback on success.
void with_array(Device& device, const gpb_array& given, bool written, Stream stream,
                const std::function<void(const Array&, Staging&, Stream)>& work);

/// Implements gpb_write and gpb_read.
void transfer(const std::shared_ptr<Object>& object, const gpb_array& given,
              const gpb_transfer_desc& desc, bool writes_object, Stream stream);

/// Implements gpb_min_max.
void min_max(Device& device, const gpb_array& given, bool only_finite, std::span<Bounds> bounds,
             Stream stream);

}  // namespace gpb
