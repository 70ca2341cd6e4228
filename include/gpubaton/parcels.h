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

/** A buffer, image or ring on its way to another process of the same machine. Send the description
 * as bytes, and the descriptors in their order, for instance with `SCM_RIGHTS`. */
typedef struct gpb_parcel {
  uint32_t struct_size;                          /**< `sizeof(gpb_parcel)`. */
  uint32_t handle_count;                         /**< How many of `handles` it has. */
  gpb_os_handle handles[GPB_MAX_PARCEL_HANDLES]; /**< Memory and semaphores. */
  uint8_t description[GPB_DESCRIPTION_SIZE];     /**< Opaque, with a version of its own. */
} gpb_parcel;

/** Packs a buffer, image or ring that we allocated. The descriptors are the caller's to close. The
 * first time, it must be in no turn, and GL needs the context current. Off the shared route only
 * buffers can be sent, and each turn copies them through host memory.
 *
 * From then on graphics must mark its turns, with gpb_begin() or gpb_vulkan_begin(), and the object
 * keeps its shape. A turn first blocks until the other process's last turn has run: for a ring as
 * its timeout says, and otherwise for up to ten seconds. If that process has gone instead, the call
 * gives GPB_ERROR_PEER_LOST. gpb_vulkan_begin() and gpb_vulkan_confirm() submit to the queue. */
GPB_API gpb_status gpb_parcel_create(gpb_object object, gpb_parcel* parcel);

/** Checks a parcel, and makes its buffer, image or ring on `graphics`. A process that only computes
 * passes NULL, and gets a headless Vulkan device of its own. One receiver at a time can have a
 * parcel open. GL: needs the context current. */
GPB_API gpb_status gpb_parcel_open(gpb_graphics graphics, const gpb_parcel* parcel,
                                   gpb_object* object);

#ifdef __cplusplus
}
#endif

#endif
