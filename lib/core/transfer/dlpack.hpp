// Exports memory as a DLPack tensor.
#pragma once

#include "core/arrays/dlpack_abi.hpp"
#include "core/compute/addressable.hpp"

namespace gpb::dlpack {

/// Implements gpb_export_dlpack.
void* export_tensor(Addressable& source, uint32_t flags, Stream stream);

/// Implements gpb_describe_dlpack.
gpb_dlpack_info describe_tensor(const void* tensor, bool versioned);

}  // namespace gpb::dlpack
