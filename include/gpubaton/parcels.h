/** @file
 * Sending a buffer, an image or a ring to another process. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_PARCELS_H
#define GPUBATON_PARCELS_H

#include "external.h"
#include "rings.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GPB_MAX_PARCEL_HANDLES 33 /**< The most descriptors that a parcel has. */
#define GPB_DESCRIPTION_SIZE 256  /**< Bytes in a parcel's description. */
#define GPB_MAX_NAME_SIZE 80      /**< The most bytes in a published name, without its NUL. */

/** A buffer, image or ring on its way to another process of the same machine. Send the description
 * as bytes, and the descriptors in their order, for instance with `SCM_RIGHTS`. */
typedef struct gpb_parcel {
  uint32_t struct_size;                          /**< `sizeof(gpb_parcel)`. */
  uint32_t handle_count;                         /**< How many of `handles` it has. */
  gpb_os_handle handles[GPB_MAX_PARCEL_HANDLES]; /**< Memory and semaphores. */
  uint8_t description[GPB_DESCRIPTION_SIZE];     /**< Opaque, with a version of its own. */
} gpb_parcel;

/** Packs a buffer, image or ring that we allocated, for another process. The descriptors are the
 * caller's to close. Off the shared route only buffers can be sent. Each turn copies those, and
 * host-visible Vulkan buffers, through host memory.
 *
 * From then on graphics must mark its turns, with gpb_begin() or gpb_vulkan_begin(), and the object
 * keeps its shape. A turn first blocks until the other process's last turn has run: for a ring as
 * its timeout says, and otherwise for up to ten seconds. If that process has gone instead, the turn
 * gives GPB_ERROR_PEER_LOST.
 *
 * The first time that an object is packed, the call may block, neither side may hold the object, GL
 * needs the context current, and Vulkan submits to the queue. Later calls need none of that, and
 * block only for the lock of Vulkan's queue. */
GPB_API gpb_status gpb_parcel_create(gpb_object object, gpb_parcel* parcel);

/** Checks a parcel, and makes its buffer, image or ring on `graphics`. A process that only computes
 * passes NULL, and gets a headless Vulkan device of its own. One receiver at a time can have a
 * parcel open.
 *
 * May block. GL: needs the context current. Vulkan: may submit to the queue. */
GPB_API gpb_status gpb_parcel_open(gpb_graphics graphics, const gpb_parcel* parcel,
                                   gpb_object* object);

/** Packs a buffer, image or ring as gpb_parcel_create() does, and hands that parcel to any process
 * of the same user that asks for `name`. A thread of the library answers. The name lasts until this
 * process has closed the object, or a ring and its slots, or has ended.
 *
 * A name is 1 to GPB_MAX_NAME_SIZE bytes with no control characters. One that this process has
 * already moves to `object`, and is never missing meanwhile. One that another process has gives
 * GPB_ERROR_HELD, after a quarter of a second. An object can have several names.
 *
 * Otherwise it blocks, and needs the GL context, when gpb_parcel_create() does. */
GPB_API gpb_status gpb_publish(gpb_object object, const char* name);

/** Gets the parcel that a process of the same user has published, for gpb_parcel_open(). The
 * descriptors are the caller's to close, and are closed on `exec`.
 *
 * Blocks for up to `timeout_ns` for the name to appear. Its process has a second to answer, however
 * short the timeout. The cause of GPB_ERROR_TIMEOUT says whether nobody has the name, or its
 * process does not answer. If that is another user's, the call gives GPB_ERROR_HELD. Needs no GL
 * context. */
GPB_API gpb_status gpb_parcel_find(const char* name, uint64_t timeout_ns, gpb_parcel* parcel);

/** What gpb_list_published() found. The string lasts until this thread calls it again. */
typedef struct gpb_published {
  uint32_t struct_size; /**< `sizeof(gpb_published)`. */
  uint32_t count;       /**< How many names there are. */
  const char* text;     /**< The names, sorted by their bytes, with a newline after each. */
} gpb_published;

/** Lists the names that this user's processes have published. It contacts none of them.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_list_published(gpb_published* published);

#ifdef __cplusplus
}
#endif

#endif
