/** @file
 * Pinned and device memory, and copies and fills. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_MEMORY_H
#define GPUBATON_MEMORY_H

#include "layouts.h"
#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Flags of gpb_pinned_allocate() and gpb_pinned_register(). */
enum {
  GPB_PINNED_WRITE_COMBINED = 1, /**< Allocate: fast for the CPU to write, very slow to read. */
  GPB_PINNED_ONLY_CACHED = 2,    /**< Allocate: never block; give NULL and GPB_OK on a pool miss. */
  GPB_PINNED_READ_ONLY = 4 /**< Register: nothing will write it, and its pages may forbid that. */
};

/** Takes pinned memory from the device's pool, aligned to 256 bytes, with whatever it last held. It
 * is mapped into the device and portable between contexts. On the host device it is ordinary
 * memory. A NULL `device` is the default device, which costs a few driver calls to find.
 *
 * Blocks only if the pool has to pin more. Needs no GL context. */
GPB_API gpb_status gpb_pinned_allocate(gpb_device device, const gpb_layout* layout, uint32_t flags,
                                       gpb_pinned* pinned);

/** Pins the caller's memory. A range inside one that is pinned already shares that registration;
 * any other overlap gives GPB_ERROR_HELD. Another library's registration is never undone. A NULL
 * `device` is the default device.
 *
 * The memory must last until the handle is closed and every tensor or graph over it is gone. Then
 * we wait for our own work on it, unpin it, and call `release` (if not NULL) on that thread, where
 * it must not call gpubaton. If this call fails, `release` is never called.
 *
 * Blocks while the driver pins the pages. Needs no GL context. */
GPB_API gpb_status gpb_pinned_register(gpb_device device, const gpb_layout* layout, uint32_t flags,
                                       void* memory, gpb_callback release, void* user,
                                       gpb_pinned* pinned);

/** Describes a device's pool of pinned memory. Sizes are those of whole blocks. */
typedef struct gpb_pinned_pool_stats {
  uint32_t struct_size; /**< `sizeof(gpb_pinned_pool_stats)`. */
  uint32_t reserved;    /**< Zero. */
  uint64_t limit;       /**< The cap on `used_bytes` plus `idle_bytes`. */
  uint64_t used_bytes;  /**< Lent out, or closed with work still in flight. */
  uint64_t idle_bytes;  /**< Kept for reuse. */
  uint64_t hits;        /**< Requests that got an idle block. */
  uint64_t misses;      /**< Requests that went to the driver. */
} gpb_pinned_pool_stats;

/** Caps the pool; 0 restores the default, half of the machine's memory. Idle blocks are freed to
 * stay under it. Past that, allocating gives GPB_ERROR_OUT_OF_MEMORY. Transfers work in pieces
 * under any cap, and pass it by at most 512 KiB each. A NULL `device` is the default device.
 *
 * Blocks if it frees a block. Needs no GL context. */
GPB_API gpb_status gpb_pinned_pool_set_limit(gpb_device device, uint64_t bytes);

/** Frees idle blocks until at most `keep_bytes` of them are left. A NULL `device` is the default
 * device.
 *
 * Blocks if it frees a block. Needs no GL context. */
GPB_API gpb_status gpb_pinned_pool_trim(gpb_device device, uint64_t keep_bytes);

/** Describes the pool. A NULL `device` is the default device.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_pinned_pool_get_stats(gpb_device device, gpb_pinned_pool_stats* stats);

/** Allocates device memory in the order of `stream`, with undefined contents. A NULL `device` is
 * the default device, and a NULL `pool` is the device's current one.
 *
 * Does not block. Needs no GL context. `stream` need only live through this call. Cannot be
 * captured in a CUDA graph. */
GPB_API gpb_status gpb_allocation_create(gpb_device device, const gpb_layout* layout,
                                         gpb_memory_pool pool, gpb_stream stream,
                                         gpb_allocation* allocation);

/** Wraps a device pointer from CUDA's runtime or driver, which stays the caller's. A NULL `device`
 * is the default device.
 *
 * The memory must last until the handle is closed and every tensor or graph over it is gone. Then
 * we wait for our own work on it, and call `release` (if not NULL) on that thread, where it must
 * not call gpubaton. If this call fails, `release` is never called.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_allocation_wrap(gpb_device device, const gpb_layout* layout, void* memory,
                                       gpb_callback release, void* user,
                                       gpb_allocation* allocation);

/** Copies all bytes of one object to another of the same size and device. Each is pinned memory, an
 * allocation or a buffer. It runs on `stream`, after our earlier work on both on any stream.
 *
 * If compute holds a buffer, `stream` joins that turn and must live until it ends. Otherwise the
 * call takes a turn of its own. Graphics must then not hold the buffer, and the GL context must be
 * current on the registered route or if GL may be using the buffer. That turn blocks on the host
 * and staged routes, when a wrapped buffer has new storage, and for up to ten seconds while another
 * process has its turn. CUDA also blocks in a copy between two pinned ranges. Nothing else blocks.
 *
 * It can be captured in a CUDA graph, except on a wrapped GL buffer. The graph then keeps the
 * memory alive, and the call blocks until our earlier work on pinned memory or an allocation has
 * run. A captured call takes no turn, so launch the graph inside one. */
GPB_API gpb_status gpb_copy(gpb_object destination, gpb_object source, gpb_stream stream);

/** Sets every element of pinned memory, an allocation or a buffer to `value`, or with a
 * `value_size` of 1 every byte. It runs on `stream`, after our earlier work on the object on any
 * stream.
 *
 * If compute holds a buffer, `stream` joins that turn and must live until it ends. Otherwise the
 * call takes a turn of its own. Graphics must then not hold the buffer, and the GL context must be
 * current on the registered route or if GL may be using the buffer. That turn blocks on the host
 * and staged routes, when a wrapped buffer has new storage, and for up to ten seconds while another
 * process has its turn. Nothing else blocks.
 *
 * It can be captured in a CUDA graph, except on a wrapped GL buffer. The graph then keeps the
 * memory alive, and the call blocks until our earlier work on pinned memory or an allocation has
 * run. A captured call takes no turn, so launch the graph inside one. */
GPB_API gpb_status gpb_fill(gpb_object destination, const void* value, uint32_t value_size,
                            gpb_stream stream);

#ifdef __cplusplus
}
#endif

#endif
