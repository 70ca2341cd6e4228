// Registered GL objects. Each mapping is a copy, at a new address, which both sides order by a
// timeline. That keeps CUDA's documented promises, and has none of NVIDIA's own habits.
#include <algorithm>
#include <span>

#include "cuda/gl_copy.hpp"

// These are in cudaGLTypedefs.h, which would need another GL header.
using PFN_cuGraphicsGLRegisterBuffer_v3000 = CUresult (*)(CUgraphicsResource*, GLuint, unsigned);
using PFN_cuGraphicsGLRegisterImage_v3000 = CUresult (*)(CUgraphicsResource*, GLuint, GLenum,
                                                         unsigned);

namespace simulated::cuda {
namespace {

/// All registrations of one buffer have the same, since they may be mapped at once.
struct Twin {
  GlCopy copy;
  std::shared_ptr<Semaphore> timeline = Semaphore::in(copy.timeline);
  /// The last value that either side has queued a signal of.
  uint64_t turn = 0;
  int mappings = 0;
};

struct Registration {
  static constexpr const char* kNoun = "graphics resource";
  std::shared_ptr<Twin> twin;
  bool mapped = false;
  std::shared_ptr<Memory> bytes{};
  CUmipmappedArray arrays = nullptr;
};
using Registrations = Handles<Registration>;

template <class Call>
auto in_gl(Call call) {
  lock().unlock();
  const std::unique_ptr<std::mutex, void (*)(std::mutex*)> again(
      &lock(), [](std::mutex* mutex) { mutex->lock(); });
  return call();
}

void register_image(CUgraphicsResource* handle, GLuint name, GLenum target, unsigned flags) {
  refuse_during_capture();
  require(!lacks(Capability::kGlInterop), CUDA_ERROR_NOT_SUPPORTED);
  GlCopy copy = in_gl([=, gpu = current_device().gpu] { return GlCopy(name, target, gpu); });
  if ((flags & CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST) != 0)
    copy.desc.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
  const auto made = std::make_shared<Registration>();
  std::vector<std::pair<GlCopy, std::weak_ptr<Twin>>> others;
  for (const auto& [key, other] : Registrations::all())
    others.emplace_back(other->twin->copy, other->twin);
  const auto same = in_gl([&] {
    return std::ranges::find_if(
        others, [&](const auto& other) { return other.first.is_of_the_same_buffer(copy); });
  });
  if (same != others.end()) made->twin = same->second.lock();
  if (made->twin) {
    in_gl([&] { copy.destroy(); });
  } else {
    made->twin = std::make_shared<Twin>(Twin{copy});
  }
  if (copy.is_image()) made->arrays = MipmappedArray::open(copy.desc, copy.placement, copy.memory);
  Registrations::open(handle, made);
}

void register_buffer(CUgraphicsResource* handle, GLuint name, unsigned flags) {
  register_image(handle, name, 0, flags);
}

void unregister(CUgraphicsResource handle) {
  refuse_during_capture();
  const auto gone = Registrations::close(handle);
  const Point unmapped{gone->twin->timeline, gone->twin->turn};
  if (gone->bytes) gone->bytes->remove("cuGraphicsUnregisterResource", unmapped);
  if (gone->arrays != nullptr)
    MipmappedArray::close(gone->arrays, "cuGraphicsUnregisterResource", unmapped);
  if (gone->mapped) --gone->twin->mappings;
  const bool last = gone->twin.use_count() == 1;
  in_gl([&] {
    GlCopy::require_context();
    if (last) gone->twin->copy.destroy();
  });
}

std::vector<std::shared_ptr<Registration>> all_of(std::span<CUgraphicsResource> handles,
                                                  bool mapped) {
  in_gl(GlCopy::require_context);
  std::vector<std::shared_ptr<Registration>> found;
  for (CUgraphicsResource handle : handles) {
    require(std::ranges::count(handles, handle) == 1, CUDA_ERROR_INVALID_HANDLE);
    found.push_back(Registrations::get(handle));
    require(found.back()->mapped == mapped,
            mapped ? CUDA_ERROR_NOT_MAPPED : CUDA_ERROR_ALREADY_MAPPED);
  }
  return found;
}

void map(unsigned count, CUgraphicsResource* handles, CUstream on) {
  const auto stream = Stream::of(on);
  for (const auto& one : all_of({handles, count}, false)) {
    Twin& twin = *one->twin;
    if (twin.mappings++ == 0) in_gl([&] { twin.copy.give(++twin.turn); });
    stream->mark({{twin.timeline, twin.turn}});
    one->mapped = true;
    const std::shared_ptr<SharedFile>& file = twin.copy.memory;
    if (!twin.copy.is_image())
      one->bytes = Memory::on_device(Memory::kMapped, {file, file->bytes()}, file->header().size);
  }
}

void unmap(unsigned count, CUgraphicsResource* handles, CUstream on) {
  const auto stream = Stream::of(on);
  for (const auto& one : all_of({handles, count}, true)) {
    Twin& twin = *one->twin;
    const Point unmapped =
        stream->mark({{twin.timeline, twin.turn}}, {{twin.timeline, twin.turn + 1}});
    one->mapped = false;
    --twin.mappings;
    if (one->bytes)
      std::exchange(one->bytes, nullptr)->remove("cuGraphicsUnmapResources", unmapped);
    in_gl([&] { twin.copy.take_back(++twin.turn); });
  }
}

const Registration& mapped(CUgraphicsResource handle) {
  const Registration& one = *Registrations::get(handle);
  require(one.mapped, CUDA_ERROR_NOT_MAPPED);
  return one;
}

void get_pointer(CUdeviceptr* address, size_t* size, CUgraphicsResource handle) {
  const std::shared_ptr<Memory>& bytes = mapped(handle).bytes;
  require(bytes != nullptr, CUDA_ERROR_NOT_MAPPED_AS_POINTER);
  *address = bytes->address;
  *size = bytes->size;
}

void get_levels(CUmipmappedArray* arrays, CUgraphicsResource handle) {
  *arrays = mapped(handle).arrays;
  require(*arrays != nullptr, CUDA_ERROR_NOT_MAPPED_AS_ARRAY);
}

void get_array(CUarray* array, CUgraphicsResource handle, unsigned layer, unsigned level) {
  CUmipmappedArray arrays = nullptr;
  get_levels(&arrays, handle);
  if (layer != 0 ||
      (mapped(handle).twin->copy.desc.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0)
    not_modelled("one layer of a registered image");
  const std::vector<CUarray>& levels = Handles<MipmappedArray>::get(arrays)->levels;
  require(level < levels.size());
  *array = levels[level];
}

const Models models{
    MODEL(GraphicsGLRegisterBuffer, 3000, register_buffer),
    MODEL(GraphicsGLRegisterImage, 3000, register_image),
    MODEL(GraphicsUnregisterResource, 3000, unregister),
    MODEL(GraphicsMapResources, 3000, map),
    MODEL(GraphicsUnmapResources, 3000, unmap),
    MODEL(GraphicsResourceGetMappedPointer, 3020, get_pointer),
    MODEL(GraphicsResourceGetMappedMipmappedArray, 5000, get_levels),
    MODEL(GraphicsSubResourceGetMappedArray, 3000, get_array),
};

}  // namespace
}  // namespace simulated::cuda
