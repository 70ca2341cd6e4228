/** @file
 * DLPack tensors, which the array libraries exchange. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_DLPACK_H
#define GPUBATON_DLPACK_H

#include "arrays.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Flags of gpb_export_dlpack(). */
enum {
  GPB_DLPACK_VERSIONED = 1,     /**< A `DLManagedTensorVersioned`, not a `DLManagedTensor`. */
  GPB_DLPACK_UNORDERED = 2,     /**< Ignore `stream`: the consumer does its own ordering. */
  GPB_DLPACK_HOST_VIEW = 4,     /**< Export gpb_memory_info::host_pointer, as CPU memory. */
  GPB_DLPACK_COPY = 8,          /**< Export a copy on the same device. */
  GPB_DLPACK_COPY_TO_HOST = 16, /**< Export a copy in host memory. Blocks. */
  /** `stream` will live until the deleter is called. Pinned memory or an allocation is then not
   * reused before the work that is queued there, as well as that on the legacy stream, has run. */
  GPB_DLPACK_LASTING_STREAM = 32
};

/** Exports an object's memory as a DLPack tensor, and joins the consumer's `stream` to the turn as
 * gpb_join() does. The caller calls the tensor's deleter once, on any thread. Until then memory
 * that we allocated or imported stays alive, also after gpb_close(). Blocks for a copy, for a host
 * view of pinned memory as gpb_wait() does, and outside a buffer's turn until the last one has run.
 */
GPB_API gpb_status gpb_export_dlpack(gpb_object object, uint32_t flags, gpb_stream stream,
                                     void** tensor);

#ifdef __cplusplus
}
#endif

#endif
