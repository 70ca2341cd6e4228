/** @file
 * Turns: compute and graphics own a buffer or an image one after the other. The rules in gpubaton.h
 * hold here.
 */
#ifndef GPUBATON_TURNS_H
#define GPUBATON_TURNS_H

#include "devices.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Begins compute's turn on `count` objects of one device, in one hand-off. Work queued on `stream`
 * from now on runs after all that the last owner did. The stream must live until gpb_release().
 *
 * With the objects' GL context current this also does graphics' half, so gpb_begin() and
 * gpb_end() are not needed, and GL may draw from each gpb_release() on, until the objects are
 * acquired again or given to gpb_end(). Without it, they must be new or have been handed over by
 * gpb_end(), and not be on the registered route.
 *
 * Blocks only on the host and staged routes. */
GPB_API gpb_status gpb_acquire(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** gpb_acquire() on the first of `streams`, and gpb_join() of each of the others. If any of it
 * fails, no object is acquired. */
GPB_API gpb_status gpb_acquire_on_streams(const gpb_object* objects, uint32_t count,
                                          const gpb_stream* streams, uint32_t stream_count);

/** Adds a stream to the turn of objects that compute holds. It waits for what the turn's other
 * streams have queued so far, and gpb_release() covers it. It must live until then. */
GPB_API gpb_status gpb_join(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** As gpb_join(), and `stream` becomes the turn's only one, so the others may be destroyed. */
GPB_API gpb_status gpb_join_only(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** Ends compute's turn: the next owner runs after all that is queued on the turn's streams. The
 * objects need not be those of one gpb_acquire(). Needs the GL context if gpb_acquire() had it.
 *
 * Blocks only on the host and staged routes, and for imported memory without semaphores. */
GPB_API gpb_status gpb_release(const gpb_object* objects, uint32_t count);

/** gpb_release() that also covers `streams`, which need not have been in the turn. */
GPB_API gpb_status gpb_release_on_streams(const gpb_object* objects, uint32_t count,
                                          const gpb_stream* streams, uint32_t stream_count);

/** Begins graphics' turn on objects of `graphics`, in one hand-off. GL: needs the context current.
 * Vulkan: submits a wait to the queue, so that all that is submitted later runs after compute;
 * gpb_vulkan_begin() does without that submit. Blocks only on the host and staged routes. */
GPB_API gpb_status gpb_begin(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** Ends graphics' turn: compute may acquire the objects on any thread, and runs after what graphics
 * has been given so far. Context and blocking as for gpb_begin(). */
GPB_API gpb_status gpb_end(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** Blocks until the work of each object's last finished turn has run, for a reader on the CPU.
 * Compute must not hold them. The registered route needs the GL context current. For pinned memory
 * and allocations it waits for our copies and fills, and for gpb_record_stream()'s work so far. */
GPB_API gpb_status gpb_wait(const gpb_object* objects, uint32_t count, uint64_t timeout_ns);

/** Who holds an object. */
typedef uint32_t gpb_owner;
/** Values of gpb_owner. */
enum {
  GPB_OWNER_NONE = 0,    /**< Neither side is in a turn. */
  GPB_OWNER_COMPUTE = 1, /**< Between gpb_acquire() and gpb_release(). */
  GPB_OWNER_GRAPHICS = 2 /**< Between gpb_begin() and gpb_end(), or in an open submission. */
};

/** Flags of gpb_share_info. */
enum {
  GPB_SHARE_IS_COPY = 1, /**< gpb_borrow() had to copy the array. */
  GPB_SHARE_IS_SENT = 2  /**< Another process may have it too. */
};

/** Describes how an object is shared. */
typedef struct gpb_share_info {
  uint32_t struct_size; /**< `sizeof(gpb_share_info)`. */
  gpb_route route;      /**< Its route. */
  gpb_owner owner;      /**< Who holds it now. */
  uint32_t flags;       /**< GPB_SHARE_IS_ flags. */
  uint64_t offset;      /**< Where a buffer starts in its GL or Vulkan buffer, in bytes. */
  int32_t device_index; /**< The device that computes on it. */
  uint32_t reserved;    /**< Zero. */
} gpb_share_info;

/** Describes how a buffer or image is shared. */
GPB_API gpb_status gpb_get_share_info(gpb_object object, gpb_share_info* info);

#ifdef __cplusplus
}
#endif

#endif
