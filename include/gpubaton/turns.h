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

/** Begins compute's turn on `count` objects of one device, in one hand-off. This is the "map" of
 * CUDA's own interop. Work queued on `stream` from now on runs after all that the last owner did.
 *
 * With the objects' GL context current, it also takes them from GL, and gpb_release() gives them
 * back. GL then needs no gpb_begin() and gpb_end(), and may draw after each gpb_release(). The
 * exception is an object that was sent to another process.
 *
 * Neither side may hold the objects. Needs the GL context current on the registered route, and for
 * an object that GL may be using: one that was just wrapped, or last released with the context
 * current. `stream` must live until gpb_release(). Cannot be captured in a CUDA graph.
 *
 * Blocks on the host and staged routes, when a wrapped object has new storage, and for up to ten
 * seconds while another process that shares an object has its turn. */
GPB_API gpb_status gpb_acquire(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** Begins compute's turn on `count` objects of one device, in one hand-off, on one or more streams.
 * Work queued on any of `streams` from now on runs after all that the last owner did, and after
 * what is queued on the streams before it in the list. If it fails, no object is acquired. With the
 * GL context current, it also takes the objects from GL, and gpb_release() gives them back.
 *
 * Neither side may hold the objects. Needs the GL context current on the registered route, and for
 * an object that GL may be using: one that was just wrapped, or last released with the context
 * current. The streams must live until gpb_release(). Cannot be captured in a CUDA graph.
 *
 * Blocks on the host and staged routes, when a wrapped object has new storage, and for up to ten
 * seconds while another process that shares an object has its turn. */
GPB_API gpb_status gpb_acquire_on_streams(const gpb_object* objects, uint32_t count,
                                          const gpb_stream* streams, uint32_t stream_count);

/** Adds a stream to compute's turn. It waits for what the turn's other streams have queued so far,
 * and the next owner will wait for it too.
 *
 * Compute must hold the objects, and `stream` must live until gpb_release(). Does not block. Needs
 * no GL context. Refused while any of these streams is being captured, unless `stream` is the
 * turn's only one already. */
GPB_API gpb_status gpb_join(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** Moves compute's turn to one stream. It waits for what the turn's other streams have queued so
 * far. Those then leave the turn, and may be destroyed.
 *
 * Compute must hold the objects, and `stream` must live until gpb_release(). Does not block. Needs
 * no GL context. Refused while any of these streams is being captured, unless `stream` is the
 * turn's only one already. */
GPB_API gpb_status gpb_join_only(const gpb_object* objects, uint32_t count, gpb_stream stream);

/** Ends compute's turn: the next owner runs after all that is queued on the turn's streams. This is
 * the "unmap" of CUDA's own interop. The objects need not have been acquired together.
 *
 * Compute must hold the objects. Needs the GL context current if it was current when they were
 * acquired. A turn on the per-thread default stream must end on the thread that began it. Cannot be
 * captured in a CUDA graph.
 *
 * Blocks on the host and staged routes, for imported memory without semaphores, for a wrapped image
 * that gpb_image_get_cuda() registered for this turn, and for a buffer that reaches another process
 * through host memory. */
GPB_API gpb_status gpb_release(const gpb_object* objects, uint32_t count);

/** Ends compute's turn: the next owner runs after all that is queued on the turn's streams and on
 * `streams`. Those need not have been in the turn, and need only live through this call.
 *
 * Compute must hold the objects. Needs the GL context current if it was current when they were
 * acquired. A turn on the per-thread default stream must end on the thread that began it. Cannot be
 * captured in a CUDA graph.
 *
 * Blocks on the host and staged routes, for imported memory without semaphores, for a wrapped image
 * that gpb_image_get_cuda() registered for this turn, and for a buffer that reaches another process
 * through host memory. */
GPB_API gpb_status gpb_release_on_streams(const gpb_object* objects, uint32_t count,
                                          const gpb_stream* streams, uint32_t stream_count);

/** Begins graphics' turn on objects of `graphics`, in one hand-off. What graphics is given from now
 * on runs after all that compute did.
 *
 * Neither side may hold the objects. GL: needs the context current. Vulkan: submits to the queue,
 * so it blocks while another thread has that locked. (gpb_vulkan_begin() saves that submit.) Also
 * blocks on the host and staged routes, when a wrapped object has new storage, and for up to ten
 * seconds while another process that shares an object has its turn. */
GPB_API gpb_status gpb_begin(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** Ends graphics' turn and hands the objects over. Compute may then acquire them on any thread, and
 * runs after what graphics has been given so far. Graphics must leave them alone until its next
 * turn.
 *
 * Graphics must hold the objects, through gpb_begin(). GL: needs the context current. Vulkan:
 * submits to the queue, so it blocks while another thread has that locked. Also blocks on the host
 * and staged routes, when a wrapped object has new storage, and for a buffer that reaches another
 * process through host memory. */
GPB_API gpb_status gpb_end(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** Waits on the CPU until the work of each object's last finished turn has run, and until another
 * process that shares it has ended its turn. For pinned memory and allocations it waits for our
 * copies and fills, and for the work that gpb_record_stream() has recorded so far.
 *
 * Blocks for up to `timeout_ns`, and then gives GPB_ERROR_TIMEOUT. Compute must not hold the
 * objects. Needs the GL context current only on the registered route. */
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

/** Describes how a buffer or image is shared.
 *
 * Does not block. Needs no GL context, and either side may hold the object. */
GPB_API gpb_status gpb_get_share_info(gpb_object object, gpb_share_info* info);

#ifdef __cplusplus
}
#endif

#endif
