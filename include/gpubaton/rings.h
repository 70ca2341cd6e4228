/** @file
 * Rings of slots, so that compute and graphics can work at once. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_RINGS_H
#define GPUBATON_RINGS_H

#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Which frames graphics gets. */
typedef uint32_t gpb_ring_mode;

/** Values of gpb_ring_mode. */
enum {
  GPB_RING_EVERY = 0, /**< All, in order. Compute waits when the ring is full. */
  GPB_RING_NEWEST = 1 /**< The newest. Compute never waits for graphics, on the host or the GPU. */
};

#define GPB_MAX_SLOTS 16        /**< The most slots that a ring can have. */
#define GPB_NO_SLOT 0xFFFFFFFFU /**< In place of a slot's index. */

/** Makes a ring of 2 to 16 buffers or images of one graphics object, and retains them. From then
 * on, begin and end their turns through the ring. None may have been sent to another process.
 *
 * Needs no GL context. If that is current, slots that GL may be using are handed over, which blocks
 * on the host and staged routes. If not, the first gpb_ring_acquire() of each such slot needs
 * it. */
GPB_API gpb_status gpb_ring_create(const gpb_object* objects, uint32_t count, gpb_ring_mode mode,
                                   gpb_ring* ring);

/** Describes a ring. Frames count from 1. */
typedef struct gpb_ring_info {
  uint32_t struct_size; /**< `sizeof(gpb_ring_info)`. */
  gpb_ring_mode mode;   /**< Its mode. */
  uint32_t slot_count;  /**< Its slots. */
  uint32_t reserved;    /**< Zero. */
  uint64_t published;   /**< The last frame that compute released. */
  uint64_t taken;       /**< The last frame that graphics was given. */
} gpb_ring_info;

/** Describes a ring.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_ring_get_info(gpb_ring ring, gpb_ring_info* info);

/** Gives a new reference to the object in a slot. A process's end of a ring that was sent stays
 * open until the slots are closed too.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_ring_get_slot(gpb_ring ring, uint32_t slot, gpb_object* object);

/** Begins compute's turn on a slot that graphics is done with. Work queued on `stream` from now on
 * may write it. The slot holds some earlier frame, so write all of it.
 *
 * Blocks for up to `timeout_ns` until there is such a slot, and then gives GPB_ERROR_TIMEOUT. On
 * the host and staged routes it also blocks for the hand-off. Needs the GL context current on the
 * registered route, and for a slot that GL may still be using. Compute must not be in a turn on the
 * ring. `stream` must live until gpb_ring_release(). Cannot be captured in a CUDA graph. */
GPB_API gpb_status gpb_ring_acquire(gpb_ring ring, uint64_t timeout_ns, gpb_stream stream,
                                    uint32_t* slot);

/** Begins compute's turn on a slot that graphics is done with, on one or more streams. Work queued
 * on any of `streams` from now on may write it. The slot holds some earlier frame, so write all of
 * it.
 *
 * Blocks for up to `timeout_ns` until there is such a slot, and then gives GPB_ERROR_TIMEOUT. On
 * the host and staged routes it also blocks for the hand-off. Needs the GL context current on the
 * registered route, and for a slot that GL may still be using. Compute must not be in a turn on the
 * ring. The streams must live until gpb_ring_release(). Cannot be captured in a CUDA graph. */
GPB_API gpb_status gpb_ring_acquire_on_streams(gpb_ring ring, uint64_t timeout_ns,
                                               const gpb_stream* streams, uint32_t stream_count,
                                               uint32_t* slot);

/** Flags of gpb_ring_release() and gpb_ring_begin(). */
enum {
  GPB_RING_DISCARD = 1, /**< Release: the slot is not a frame, and graphics never gets it. */
  /** Begin: only choose the slot. The caller makes the turn on it, with gpb_begin() or
   * gpb_vulkan_begin(), and ends that before gpb_ring_end(). */
  GPB_RING_OWN_TURN = 2
};

/** Ends compute's turn on the slot, which becomes the next frame. Graphics draws it after all that
 * is queued on the turn's streams.
 *
 * Compute must be in a turn on the ring. Blocks on the host and staged routes, for a wrapped image
 * that gpb_image_get_cuda() registered for this turn, and for a slot that reaches another process
 * through host memory. Needs the GL context current if acquiring the slot did. A turn on the
 * per-thread default stream must end on the thread that began it. Cannot be captured in a CUDA
 * graph. */
GPB_API gpb_status gpb_ring_release(gpb_ring ring, uint32_t flags);

/** Ends compute's turn on the slot, which becomes the next frame. Graphics draws it after all that
 * is queued on the turn's streams and on `streams`. Those need not have been in the turn, and need
 * only live through this call.
 *
 * Compute must be in a turn on the ring. Blocks on the host and staged routes, for a wrapped image
 * that gpb_image_get_cuda() registered for this turn, and for a slot that reaches another process
 * through host memory. Needs the GL context current if acquiring the slot did. A turn on the
 * per-thread default stream must end on the thread that began it. Cannot be captured in a CUDA
 * graph. */
GPB_API gpb_status gpb_ring_release_on_streams(gpb_ring ring, uint32_t flags,
                                               const gpb_stream* streams, uint32_t stream_count);

/** Flags of gpb_frame. */
enum {
  GPB_FRAME_IS_NEW = 1 /**< Graphics has not had it before. */
};

/** What graphics is to draw. */
typedef struct gpb_frame {
  uint32_t struct_size; /**< `sizeof(gpb_frame)`. */
  uint32_t slot;        /**< GPB_NO_SLOT if there is nothing to draw; no turn was then begun. */
  uint64_t number;      /**< It counts from 1. */
  uint32_t flags;       /**< GPB_FRAME_IS_ flags. */
  uint32_t reserved;    /**< Zero. */
} gpb_frame;

/** Begins graphics' turn on the next frame. If none comes in time, it gives the last frame again if
 * the ring still has it, and otherwise GPB_NO_SLOT.
 *
 * Blocks for up to `timeout_ns` until there is a new frame. It also blocks for the hand-off on the
 * host and staged routes, and for a frame that comes from another process through host memory.
 * Graphics must not be in a turn on the ring. GL: needs the context current. Vulkan, without
 * GPB_RING_OWN_TURN: submits to the queue, so it blocks while another thread has that locked. */
GPB_API gpb_status gpb_ring_begin(gpb_ring ring, uint32_t flags, uint64_t timeout_ns,
                                  gpb_frame* frame);

/** Ends graphics' turn on the frame. Compute may reuse the slot once the draw has run.
 *
 * Graphics must be in a turn on the ring. GL: needs the context current, and blocks on the host and
 * staged routes. Vulkan: submits to the queue, so it blocks while another thread has that locked.
 * After GPB_RING_OWN_TURN it does not block and needs no context, but the caller's own turn on the
 * slot must have ended. */
GPB_API gpb_status gpb_ring_end(gpb_ring ring);

#ifdef __cplusplus
}
#endif

#endif
