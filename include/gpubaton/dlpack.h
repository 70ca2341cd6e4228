/** @file
 * DLPack tensors, which the array libraries exchange. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_DLPACK_H
#define GPUBATON_DLPACK_H

#include "arrays.h"
#include "devices.h"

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
   * reused before the work that is queued there, as well as that on the legacy stream, has run.
   * It has no effect with the per-thread default stream. */
  GPB_DLPACK_LASTING_STREAM = 32
};

/** Exports a buffer, pinned memory or an allocation as a DLPack tensor, for a consumer that works
 * on `stream`. The caller calls the tensor's deleter once, on any thread. Until then memory that we
 * allocated or imported stays alive, also after gpb_close().
 *
 * If compute holds a buffer, `stream` joins the turn and must live until that ends. A wrapped GL
 * buffer can be exported only then. For pinned memory or an allocation, `stream` waits for our
 * earlier work on it. With GPB_DLPACK_UNORDERED or GPB_DLPACK_HOST_VIEW, `stream` is ignored.
 *
 * Blocks for a copy; for a host view of pinned memory, until our work on it has run; and for a
 * buffer that compute does not hold, until its last turn has run, unless `stream` is ignored. Needs
 * no GL context. While `stream` is being captured it joins no turn, a copy is refused, and the call
 * blocks for our earlier work on pinned memory or an allocation. */
GPB_API gpb_status gpb_export_dlpack(gpb_object object, uint32_t flags, gpb_stream stream,
                                     void** tensor);

/** A DLPack tensor, in the terms of a gpb_array. */
typedef struct gpb_dlpack_info {
  uint32_t struct_size;          /**< `sizeof(gpb_dlpack_info)`. */
  uint32_t flags;                /**< GPB_ARRAY_ flags. */
  void* data;                    /**< The element whose indices are all 0. */
  gpb_layout layout;             /**< Its shape and type. A scalar has one axis of length 1. */
  int64_t strides[GPB_MAX_RANK]; /**< In bytes, for each axis. */
  /** Deletes the tensor that it is given. As gpb_array::release, with the tensor as `user`, it has
   * the call take the tensor over; the tensor must then not be one of gpb_export_dlpack(). */
  gpb_callback deleter;
  int32_t device_index; /**< The CUDA ordinal, or GPB_DEVICE_HOST for the CPU's memory. */
  uint32_t reserved;    /**< Zero. */
} gpb_dlpack_info;

/** Describes a DLPack tensor in the terms of a gpb_array. `tensor` is a `DLManagedTensor`, or with
 * the flag GPB_DLPACK_VERSIONED a `DLManagedTensorVersioned`, and stays the caller's. A type or a
 * kind of device that gpubaton does not have is refused.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_describe_dlpack(const void* tensor, uint32_t flags, gpb_dlpack_info* info);

#ifdef __cplusplus
}
#endif

#endif
