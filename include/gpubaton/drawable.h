/** @file
 * Drawing arrays where they lie. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_DRAWABLE_H
#define GPUBATON_DRAWABLE_H

#include "arrays.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Allocates device memory that gpb_borrow() need not copy, aligned to 512 bytes, with undefined
 * contents. It needs Vulkan, but makes no GL call. As with `cudaFree`, freeing it waits for the
 * whole device, so put a pool on top. A NULL `device` is the default device. */
GPB_API gpb_status gpb_drawable_allocate(gpb_device device, const gpb_layout* layout,
                                         gpb_allocation* allocation);

/** The same, with the signature of PyTorch's pluggable allocator. It gives NULL on failure. */
GPB_API void* gpb_drawable_malloc(size_t size, int device_index, gpb_stream stream);

/** Frees what gpb_drawable_malloc() gave, and ignores any other address. Blocks. */
GPB_API void gpb_drawable_free(void* memory, size_t size, int device_index, gpb_stream stream);

/** Sets `drawable` to 1 if the array is contiguous and in the device's drawable memory, else to 0.
 * Its `release` is not used. A NULL `device` is the default device. */
GPB_API gpb_status gpb_is_drawable(gpb_device device, const gpb_array* array, uint32_t* drawable);

/** Flags of gpb_borrow(). */
enum {
  GPB_BORROW_NO_COPY = 1, /**< Refuse with GPB_ERROR_UNSUPPORTED rather than copy. */
  GPB_BORROW_BEGIN = 2    /**< Also begin graphics' turn on the buffer. */
};

/** Makes a buffer of an array, as it is after the work that is queued on `stream`. A contiguous
 * array in drawable memory is used where it lies, and any other is copied once.
 * gpb_get_share_info() says which, and gives the offset to draw from.
 *
 * Draw between gpb_begin() and gpb_end(), and give the array back with gpb_close_on_stream(): later
 * work on that stream may overwrite it. Its `release` is called once graphics has finished.
 *
 * GL: needs the context current. Blocks to import a block for the first time, and to copy off the
 * shared route. */
GPB_API gpb_status gpb_borrow(gpb_graphics graphics, const gpb_array* array, uint32_t flags,
                              gpb_stream stream, gpb_buffer* buffer);

/** Gives a borrowed array back. It ends graphics' turn if that is open, and makes each of `streams`
 * wait for the draw, so that later work there may overwrite the array. Close the buffer next, which
 * on the shared route then does not block. GL: needs the context current if the turn is open. */
GPB_API gpb_status gpb_end_borrow(gpb_buffer buffer, const gpb_stream* streams,
                                  uint32_t stream_count);

#ifdef __cplusplus
}
#endif

#endif
