#include "core/dlpack.hpp"

#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/plain.hpp"
#include "core/process.hpp"
#include "core/stats.hpp"

namespace gpb::dlpack {
namespace {

/// Everything behind one exported tensor. Deleting it touches no interpreter and needs no context.
struct Export {
  Memory memory;
  std::array<int64_t, GPB_MAX_RANK> shape{};
  std::array<int64_t, GPB_MAX_RANK> strides{};
  Managed legacy{};
  ManagedVersioned versioned{};
  Live<stats::exports> live;
  /// Memory that is reused without a wait for the device, if kernels can reach it through this.
  Plain* reusable = nullptr;
  /// The consumer's, if it has promised that this outlives the tensor.
  Stream lasting = nullptr;

  // Arrays are dropped with kernels in flight. No other stream is sure to exist by then.
  ~Export() {
    if (reusable == nullptr) return;
    if (lasting != nullptr)
      best_effort("order a dropped tensor after its consumer's stream",
                  [&] { reusable->record(lasting, false); });
    best_effort("order a dropped tensor after the legacy stream", [&] {
      Stream legacy = reusable->device().resolve(nullptr);
      if (!reusable->device().capturing(legacy)) reusable->record(legacy, false);
    });
  }
};

template <class Header>
void delete_export(Header* header) {
  if (!process::forked()) delete static_cast<Export*>(header->context);
}

Memory copy_of(Device& device, const Memory& source, uint64_t bytes, bool to_host, Stream stream) {
  stream = device.resolve(stream);
  device.refuse_capture(stream, "exporting a copy");
  device.await(stream);
  Memory copy = to_host ? allocate_host_memory(bytes) : device.allocate(bytes);
  device.copy(copy.get(), source.get(), bytes, stream);
  // The consumer's stream may be unknown, and the source may be closed before the copy has run.
  device.synchronize(stream);
  (to_host ? stats::host_bytes : stats::device_bytes).add(bytes);
  return copy;
}

}  // namespace

void* export_tensor(Linear& source, uint32_t flags, Stream stream) {
  Device& device = source.device();
  const Extent extent = source.extent();
  const bool host_view = (flags & GPB_DLPACK_HOST_VIEW) != 0;
  const bool copied = (flags & (GPB_DLPACK_COPY | GPB_DLPACK_COPY_TO_HOST)) != 0;
  const bool on_host = host_view || device.is_host() || (flags & GPB_DLPACK_COPY_TO_HOST) != 0;
  const bool unordered = (flags & GPB_DLPACK_UNORDERED) != 0;
  if (host_view && !extent.host) {
    throw Error(GPB_ERROR_UNSUPPORTED, "the CPU cannot address this memory",
                "export a copy in host memory, or make a Vulkan buffer host-visible");
  }

  auto made = std::make_unique<Export>();
  made->memory = host_view ? extent.host : extent.require_compute();
  if (unordered) stream = nullptr;
  if (!host_view && (copied || !unordered)) source.admit(stream);
  if (host_view && extent.plain != nullptr) extent.plain->wait(Deadline::interruptible());
  if (!on_host && !copied) made->reusable = extent.plain;
  if ((flags & GPB_DLPACK_LASTING_STREAM) != 0 && !device.per_thread(stream))
    made->lasting = stream;
  const bool empty = extent.layout.empty();
  if (copied && !empty)
    made->memory = copy_of(device, made->memory, extent.layout.bytes(), on_host, stream);

  const auto shape = extent.layout.shape();
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    made->shape.at(axis) = shape[axis];
    made->strides.at(axis) = stride;
  }
  const Tensor tensor{.data = empty ? nullptr : made->memory.get(),
                      .device_type = on_host ? kCpu : kCuda,
                      .device_id = on_host ? 0 : device.index(),
                      .rank = static_cast<int32_t>(shape.size()),
                      .type_code = static_cast<uint8_t>(extent.layout.type().kind),
                      .type_bits = static_cast<uint8_t>(extent.layout.type().size * 8),
                      .type_lanes = 1,
                      .shape = made->shape.data(),
                      .strides = made->strides.data(),
                      .byte_offset = 0};
  made->legacy = {tensor, made.get(), delete_export<Managed>};
  const bool read_only = (extent.flags & GPB_MEMORY_IS_READ_ONLY) != 0;
  const uint64_t kept_flags = read_only ? kReadOnly : 0;
  made->versioned = {
      1, 0, made.get(), delete_export<ManagedVersioned>, copied ? kIsCopied : kept_flags, tensor};
  Export* given = made.release();
  if ((flags & GPB_DLPACK_VERSIONED) != 0) return &given->versioned;
  return &given->legacy;
}

}  // namespace gpb::dlpack
