// Drawable memory, and borrowing arrays.
#include <unordered_map>

#include "api/arguments.hpp"
#include "core/turns/turns.hpp"
#include "routes/drawable/arena.hpp"
#include "routes/drawable/borrow.hpp"

using namespace gpb;
using routes::DrawableAllocation;

namespace {

struct Mallocs {
  std::mutex mutex;
  std::unordered_map<void*, std::shared_ptr<DrawableAllocation>> by_address;
};

}  // namespace

gpb_status gpb_drawable_allocate(gpb_device device, const gpb_layout* layout,
                                 gpb_allocation* allocation) {
  return api::create(__func__, allocation, [&] {
    return std::make_shared<DrawableAllocation>(api::device_or_default(device),
                                                Layout(api::require(layout, "layout")));
  });
}

void* gpb_drawable_malloc(size_t size, int device_index, gpb_stream /*stream*/) {
  void* address = nullptr;
  api::call(__func__, [&] {
    auto made = std::make_shared<DrawableAllocation>(
        routes::open_device(device_index), Layout::of_bytes(std::min<size_t>(size, INT64_MAX)));
    void* start = made->view().compute.get();
    auto& mallocs = immortal<Mallocs>();
    const std::scoped_lock lock(mallocs.mutex);
    mallocs.by_address.emplace(start, std::move(made));
    address = start;
  });
  return address;
}

void gpb_drawable_free(void* memory, size_t /*size*/, int /*device_index*/, gpb_stream /*stream*/) {
  api::call(__func__, [&] {
    auto& mallocs = immortal<Mallocs>();
    std::unique_lock lock(mallocs.mutex);
    const auto freed = mallocs.by_address.extract(memory);
    lock.unlock();
  });
}

gpb_status gpb_is_drawable(gpb_device device, const gpb_array* array, uint32_t* drawable) {
  return api::call(__func__, [&] {
    api::require(drawable, "drawable") =
        routes::is_drawable(api::device_or_default(device), api::read_array(array)) ? 1 : 0;
  });
}

gpb_status gpb_borrow(gpb_graphics graphics, const gpb_array* array, uint32_t flags,
                      gpb_stream stream, gpb_buffer* buffer) {
  return api::call(__func__, [&] {
    api::require(buffer, "the pointer for the result") = nullptr;
    api::check_flags(flags, GPB_BORROW_NO_COPY | GPB_BORROW_BEGIN | GPB_BORROW_LATER, "flags");
    if ((flags & GPB_BORROW_BEGIN) != 0 && (flags & GPB_BORROW_LATER) != 0) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, "GPB_BORROW_LATER excludes GPB_BORROW_BEGIN",
                  "call gpb_lend, and then gpb_begin");
    }
    const gpb_array given = api::read_array(array);
    const auto owner = handles::get<Graphics>(graphics);
    const auto release = std::make_shared<ReleaseCallback>();
    const auto made = routes::borrow(*owner, given, flags, release, owner->device().check(stream));
    if ((flags & GPB_BORROW_BEGIN) != 0) {
      const auto queue = lock_queue(owner.get());
      turns::begin(*owner, Batch(*made));
    }
    *buffer = api::open<gpb_buffer>(made);
    release->arm(given.release, given.user);
  });
}

gpb_status gpb_lend(const gpb_object* objects, uint32_t count, gpb_stream stream) {
  return api::call(__func__, [&] {
    const Batch batch(objects, count);
    if (count != 0) routes::lend(batch, turns::device_of(batch).check(stream));
  });
}

gpb_status gpb_end_borrow(gpb_buffer buffer, const gpb_stream* streams, uint32_t stream_count) {
  return api::call(__func__, [&] {
    const auto found = handles::get<Buffer>(buffer);
    routes::end_borrow(found, api::Streams(found->device(), streams, stream_count));
  });
}
