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

/** Makes a ring of 2 or more buffers or images of one graphics object, and retains them. From then
 * on, begin and end their turns through the ring. GL: slots that it may be using are
 * handed over if the context is current; else their first gpb_ring_acquire() needs it. */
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

/** Describes a ring. */
GPB_API gpb_status gpb_ring_get_info(gpb_ring ring, gpb_ring_info* info);

/** A new reference to the object in a slot. A process's end of a ring that was sent stays open
 * until the slots are closed too. */
GPB_API gpb_status gpb_ring_get_slot(gpb_ring ring, uint32_t slot, gpb_object* object);

/** gpb_acquire() of a slot that graphics is done with, which holds some earlier frame. Blocks for
 * up to `timeout_ns` until there is one. Only the registered route needs the GL context. */
GPB_API gpb_status gpb_ring_acquire(gpb_ring ring, uint64_t timeout_ns, gpb_stream stream,
                                    uint32_t* slot);

/** gpb_ring_acquire() on the first of `streams`, and gpb_join() of each of the others. */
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

/** gpb_release() of that slot, which becomes the next frame. */
GPB_API gpb_status gpb_ring_release(gpb_ring ring, uint32_t flags);

/** gpb_ring_release() that also covers `streams`, which need not have been in the turn. */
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

/** gpb_begin() of the next frame. Blocks for up to `timeout_ns` until there is one; after that it
 * gives the last frame again, if the ring still has it. GL: needs the context current. */
GPB_API gpb_status gpb_ring_begin(gpb_ring ring, uint32_t flags, uint64_t timeout_ns,
                                  gpb_frame* frame);

/** gpb_end() of that frame. */
GPB_API gpb_status gpb_ring_end(gpb_ring ring);

#ifdef __cplusplus
}
#endif

#endif
