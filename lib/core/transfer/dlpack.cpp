#include "core/transfer/dlpack.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/stats.hpp"
#include "core/compute/compute_memory.hpp"
#include "core/os/fork_guard.hpp"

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
  ComputeMemory* reusable = nullptr;
  /// The consumer's, if it has promised that this outlives the tensor.
  gpb_stream lasting = nullptr;

  // Arrays are dropped with kernels in flight. No other stream is sure to exist by then.
  ~Export() {
    if (reusable == nullptr) return;
    if (lasting != nullptr)
      best_effort("order a dropped tensor after its consumer's stream",
                  [&] { reusable->record(reusable->device().inspect(lasting), false); });
    best_effort("order a dropped tensor after the legacy stream", [&] {
      const Stream legacy = reusable->device().inspect(nullptr);
      if (!legacy.capturing) reusable->record(legacy, false);
    });
  }
};

template <class Header>
void delete_export(Header* header) {
  if (!os::forked()) delete static_cast<Export*>(header->context);
}

Memory copy_of(Device& device, const Memory& source, uint64_t bytes, bool to_host, Stream stream) {
  stream.refuse_capture("exporting a copy");
  device.await(stream);
  Memory copy = to_host ? os::allocate_host_memory(bytes) : device.allocate(bytes);
  device.copy(copy.get(), source.get(), bytes, stream);
  // The consumer's stream may be unknown, and the source may be closed before the copy has run.
  device.synchronize(stream);
  (to_host ? stats::host_bytes : stats::device_bytes).add(bytes);
  return copy;
}

gpb_dtype dtype_of(const Tensor& tensor) {
  const auto found = std::ranges::find_if(dtypes(), [&](const DtypeInfo& type) {
    return static_cast<uint8_t>(type.kind) == tensor.type_code && type.size * 8 == tensor.type_bits;
  });
  if (found == dtypes().end() || tensor.type_lanes != 1) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the array's type is not supported");
  }
  return found - dtypes().begin();
}

bool is_on_cuda(const Tensor& tensor) {
  const int32_t type = tensor.device_type;
  if (type == kCuda || type == kCudaManaged) return true;
  if (type == kCpu || type == kCudaHost || type == kRocmHost) return false;
  throw Error(
      GPB_ERROR_DEVICE_MISMATCH,
      text("the array is on DLPack's device type ", type, ", which is neither CUDA nor the CPU"),
      "copy it to one of those");
}

template <class Header>
gpb_dlpack_info describe_managed(const Header& header) {
  const Tensor& tensor = header.tensor;
  gpb_layout layout{dtype_of(tensor), 1, {1}};
  if (tensor.rank < 0 || tensor.rank > GPB_MAX_RANK) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text("an array has at most ", GPB_MAX_RANK, " axes"));
  }
  layout.rank = std::max(tensor.rank, 1);
  std::copy_n(tensor.shape, tensor.rank, layout.shape);

  gpb_dlpack_info info{};
  info.layout = Layout(layout).c();
  const uint64_t size = dtype_info(layout.dtype).size;
  uint64_t dense = size;
  for (uint32_t axis = layout.rank; axis-- > 0; dense *= layout.shape[axis]) {
    const bool given = tensor.strides != nullptr && tensor.rank != 0;
    // Some producers divide a negative stride as if it had no sign; wrapping around undoes that.
    info.strides[axis] =
        static_cast<int64_t>(given ? static_cast<uint64_t>(tensor.strides[axis]) * size : dense);
  }
  info.data = std::bit_cast<void*>(std::bit_cast<uintptr_t>(tensor.data) + tensor.byte_offset);
  const bool on_cuda = is_on_cuda(tensor);
  info.flags = on_cuda ? GPB_ARRAY_ON_STREAM : GPB_ARRAY_ON_CPU;
  info.device_index = on_cuda ? tensor.device_id : GPB_DEVICE_HOST;
  info.deleter = [](void* given) {
    if (auto* managed = static_cast<Header*>(given); managed->deleter) managed->deleter(managed);
  };
  return info;
}

}  // namespace

gpb_dlpack_info describe_tensor(const void* tensor, bool versioned) {
  if (!versioned) return describe_managed(*static_cast<const Managed*>(tensor));
  const auto& header = *static_cast<const ManagedVersioned*>(tensor);
  if (header.major != 1) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, "the array's DLPack version is not 1");
  }
  gpb_dlpack_info info = describe_managed(header);
  if ((header.flags & kReadOnly) != 0) info.flags |= GPB_ARRAY_READ_ONLY;
  return info;
}

void* export_tensor(Addressable& source, uint32_t flags, Stream stream) {
  Device& device = source.device();
  const MemoryView view = source.view();
  const bool host_view = (flags & GPB_DLPACK_HOST_VIEW) != 0;
  const bool copied = (flags & (GPB_DLPACK_COPY | GPB_DLPACK_COPY_TO_HOST)) != 0;
  const bool on_host = host_view || device.is_host() || (flags & GPB_DLPACK_COPY_TO_HOST) != 0;
  const bool unordered = (flags & GPB_DLPACK_UNORDERED) != 0;
  if (host_view && !view.host) {
    throw Error(GPB_ERROR_UNSUPPORTED, "the CPU cannot address this memory",
                "export a copy in host memory, or make a Vulkan buffer host-visible");
  }

  auto made = std::make_unique<Export>();
  made->memory = host_view ? view.host : view.require_compute();
  if (!host_view && (copied || !unordered)) source.admit(stream);
  if (host_view && view.compute_memory != nullptr)
    view.compute_memory->wait(Deadline::interruptible());
  if (!on_host && !copied) made->reusable = view.compute_memory;
  if ((flags & GPB_DLPACK_LASTING_STREAM) != 0 && !stream.is_per_thread) made->lasting = stream;
  const bool empty = view.layout.empty();
  if (copied && !empty)
    made->memory = copy_of(device, made->memory, view.layout.bytes(), on_host, stream);

  const auto shape = view.layout.shape();
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    made->shape.at(axis) = shape[axis];
    made->strides.at(axis) = stride;
  }
  const Tensor tensor{.data = empty ? nullptr : made->memory.get(),
                      .device_type = on_host ? kCpu : kCuda,
                      .device_id = on_host ? 0 : device.index(),
                      .rank = static_cast<int32_t>(shape.size()),
                      .type_code = static_cast<uint8_t>(view.layout.type().kind),
                      .type_bits = static_cast<uint8_t>(view.layout.type().size * 8),
                      .type_lanes = 1,
                      .shape = made->shape.data(),
                      .strides = made->strides.data(),
                      .byte_offset = 0};
  made->legacy = {tensor, made.get(), delete_export<Managed>};
  const bool read_only = (view.flags & GPB_MEMORY_IS_READ_ONLY) != 0;
  const uint64_t kept_flags = read_only ? kReadOnly : 0;
  made->versioned = {
      1, 0, made.get(), delete_export<ManagedVersioned>, copied ? kIsCopied : kept_flags, tensor};
  Export* given = made.release();
  if ((flags & GPB_DLPACK_VERSIONED) != 0) return &given->versioned;
  return &given->legacy;
}

}  // namespace gpb::dlpack
