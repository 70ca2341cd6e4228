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
 * contents. Freeing it waits for the whole device, as `cudaFree` does, so put a pool on top. A NULL
 * `device` is the default device.
 *
 * Blocks when it has to allocate a new block. Needs a CUDA device and Vulkan, but no GL context. */
GPB_API gpb_status gpb_drawable_allocate(gpb_device device, const gpb_layout* layout,
                                         gpb_allocation* allocation);

/** Allocates device memory that gpb_borrow() need not copy, with the signature of PyTorch's
 * pluggable allocator. It is aligned to 512 bytes, or NULL on failure. `stream` is ignored.
 *
 * Blocks when it has to allocate a new block. Needs a CUDA device and Vulkan, but no GL context. */
GPB_API void* gpb_drawable_malloc(size_t size, int device_index, gpb_stream stream);

/** Frees what gpb_drawable_malloc() gave, and ignores any other address. Only `memory` is used.
 *
 * Blocks until all work on the device has run. Needs no GL context. */
GPB_API void gpb_drawable_free(void* memory, size_t size, int device_index, gpb_stream stream);

/** Sets `drawable` to 1 if the array is contiguous, aligned and in the device's drawable memory,
 * else to 0. Its `release` is not used. A NULL `device` is the default device.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_is_drawable(gpb_device device, const gpb_array* array, uint32_t* drawable);

/** Flags of gpb_borrow(). */
enum {
  GPB_BORROW_NO_COPY = 1, /**< Refuse with GPB_ERROR_UNSUPPORTED rather than copy. */
  GPB_BORROW_BEGIN = 2,   /**< Also begin graphics' turn on the buffer. */
  /** Make no hand-off: gpb_lend() must come before the draw. It implies GPB_BORROW_NO_COPY, and
   * excludes GPB_BORROW_BEGIN. */
  GPB_BORROW_LATER = 4
};

/** Makes a buffer of an array, as it is after the work that is queued on `stream`. On the shared
 * route, a contiguous array in drawable memory is used where it lies. Any other is copied once.
 * gpb_get_share_info() says which, and gives the offset to draw from.
 *
 * Draw between gpb_begin() and gpb_end(), or pass GPB_BORROW_BEGIN. Then give the array back with
 * gpb_end_borrow() or gpb_close_on_stream(). Its `release` is called once graphics has finished, or
 * for a copy once that has run.
 *
 * GL: needs the context current. Vulkan, with GPB_BORROW_BEGIN: submits to the queue. `stream` need
 * only live through this call, and must not be in a capture. Blocks to import a block of drawable
 * memory for the first time, to allocate room for a copy, to copy off the shared route or from the
 * CPU, to load our kernels once, and at the limit of gpb_set_backlog_limit(). */
GPB_API gpb_status gpb_borrow(gpb_graphics graphics, const gpb_array* array, uint32_t flags,
                              gpb_stream stream, gpb_buffer* buffer);

/** Hands several borrowed arrays to graphics in one hand-off, as they are after the work that is
 * queued on `stream`. Each of `objects` is a buffer that gpb_borrow() made with no copy and that is
 * in no turn, or else any object that compute holds, which is released in the same hand-off.
 *
 * Draw the borrowed ones between gpb_begin() and gpb_end(). After gpb_end_borrow() the arrays may
 * be changed, and lent again.
 *
 * GL: needs the context current wherever gpb_release() would. `stream` need only live through this
 * call, and must not be in a capture. Blocks only as gpb_release() does. */
GPB_API gpb_status gpb_lend(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** Gives the array of a buffer from gpb_borrow() back, and ends graphics' turn if that is open. It
 * refuses a buffer that compute or an open submission holds. Each of `streams` waits for the draw,
 * or off the shared route for the copy, so later work there may overwrite the array. On the shared
 * route, given a stream, closing the buffer next does not block.
 *
 * If the turn is open: GL needs the context current; Vulkan submits to the queue, and blocks while
 * another thread has that locked; and the host and staged routes block. Otherwise it does not
 * block. The streams need only live through this call. Cannot be captured in a CUDA graph. */
GPB_API gpb_status gpb_end_borrow(gpb_buffer buffer, const gpb_stream* streams,
                                  uint32_t stream_count);

#ifdef __cplusplus
}
#endif

#endif
