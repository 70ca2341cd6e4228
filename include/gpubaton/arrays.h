/** @file
 * The caller's arrays: into and out of buffers and images, and their bounds. The rules in
 * gpubaton.h hold here.
 */
#ifndef GPUBATON_ARRAYS_H
#define GPUBATON_ARRAYS_H

#include "layouts.h"
#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Flags of gpb_array. */
enum {
  GPB_ARRAY_ON_CPU = 1, /**< The CPU works on it, not a stream, even if it is pinned. Memory that
                          CUDA does not know is always taken so. */
  /** The stream's kernels may be using it even if CUDA does not know it, as on a GPU that can
   * address all host memory. Before the CPU touches it, the call blocks until they have run. */
  GPB_ARRAY_ON_STREAM = 2,
  GPB_ARRAY_READ_ONLY = 4 /**< A call that would write to it is refused. */
};

/** An array of the caller's, in device or host memory. On a device, elements that are not aligned
 * cost one more copy. */
typedef struct gpb_array {
  uint32_t struct_size;   /**< `sizeof(gpb_array)`. */
  uint32_t flags;         /**< GPB_ARRAY_ flags. */
  void* data;             /**< The element whose indices are all 0. */
  gpb_layout layout;      /**< Its shape and type. */
  const int64_t* strides; /**< In bytes for each axis, of any sign or zero. NULL: C order. */
  /** If not NULL and the call succeeds, called once when we are done with the array: in this or a
   * later call, on any thread. It must not call gpubaton. */
  gpb_callback release;
  void* user; /**< Passed to `release`. */
} gpb_array;

/** Flags of gpb_transfer_desc. */
enum {
  GPB_TRANSFER_CAST = 1, /**< Allow any real conversion: by value, rounding and saturating. */
  GPB_TRANSFER_FLIP = 2, /**< The array's rows run the other way. */
  GPB_TRANSFER_CHANNELS_FIRST = 4, /**< The array's first axis has the channels. */
  GPB_TRANSFER_CHANNELS_LAST = 8   /**< Its last has. With neither, the shape decides. */
};

/** How an array meets an object. All but GPB_TRANSFER_CAST is for images only. A NULL pointer to it
 * means all defaults. */
typedef struct gpb_transfer_desc {
  uint32_t struct_size; /**< `sizeof(gpb_transfer_desc)`. */
  uint32_t flags;       /**< GPB_TRANSFER_ flags. */
  /** The array's channels, such as "bgr"; 'x' skips one. NULL: the image's own, or "rgb" for three
   * against four. A missing alpha is opaque. */
  const char* channel_order;
  uint32_t level;    /**< The mip level. */
  uint32_t x;        /**< The region's first column. */
  uint32_t y;        /**< Its first row. */
  uint32_t z;        /**< Its first slice, layer or face. */
  uint32_t width;    /**< Its size. 0: up to the edge. */
  uint32_t height;   /**< Likewise. */
  uint32_t depth;    /**< Likewise. */
  uint32_t reserved; /**< Zero. */
  double low;        /**< For a write: the array's value that becomes 0. */
  double high;       /**< The one that becomes 1. If it equals `low`, nothing is scaled. */
} gpb_transfer_desc;

/** Copies an array into a buffer, an image, pinned memory or an allocation, converting its type and
 * layout in the same pass. The shapes must match; a one-dimensional buffer takes any shape of its
 * length. Floats go into normalised images as GL has it, clamped to their range. A conversion that
 * is ambiguous or could clip an integer needs GPB_TRANSFER_CAST.
 *
 * It runs on `stream`, within a turn as gpb_copy() does, and blocks no more than that; the first
 * kernel of a process blocks while it loads. An array on the CPU is copied before this returns,
 * through pinned memory. That blocks for the stream if the array is over 128 MiB, if 256 MiB of
 * such copies are queued there, or if the pinned pool is nearly full.
 *
 * If the array lies in pinned memory or an allocation of ours, the call is ordered as a gpb_copy()
 * of that object. So for one on the CPU, it first blocks as gpb_wait() on that whole object does.
 */
GPB_API gpb_status gpb_write(gpb_object object, const gpb_array* array,
                             const gpb_transfer_desc* desc, gpb_stream stream);

/** The reverse of gpb_write(). Blocks if the array is on the CPU. A GL image on the host or staged
 * route needs the context current. */
GPB_API gpb_status gpb_read(gpb_object object, const gpb_array* array,
                            const gpb_transfer_desc* desc, gpb_stream stream);

/** Bounds the bytes spanned by device arrays whose `release` is due, on each stream. gpb_write(),
 * gpb_read() and gpb_borrow() of such an array then block until it fits beside the earlier ones, or
 * those are done with. 0, the default, is no bound. A NULL `device` is the default device. */
GPB_API gpb_status gpb_set_backlog_limit(gpb_device device, uint64_t bytes);

#define GPB_MAX_COLUMNS 4 /**< The most columns that gpb_min_max() takes. */

/** Flags of gpb_min_max(). */
enum {
  GPB_BOUNDS_FINITE = 1 /**< Ignore infinities as well as NaN. */
};

/** The range of each column. All of it is NaN if every value was ignored. */
typedef struct gpb_bounds {
  uint32_t struct_size;         /**< `sizeof(gpb_bounds)`. */
  uint32_t reserved;            /**< Zero. */
  double min[GPB_MAX_COLUMNS];  /**< The least. */
  double max[GPB_MAX_COLUMNS];  /**< The greatest. */
  double mean[GPB_MAX_COLUMNS]; /**< The mean. */
} gpb_bounds;

/** Finds an array's bounds on `stream`, ignoring NaN. `columns` is 1 for the whole array, or the
 * length of its last axis. A NULL `device` is the default device. Blocks. */
GPB_API gpb_status gpb_min_max(gpb_device device, const gpb_array* array, uint32_t columns,
                               uint32_t flags, gpb_stream stream, gpb_bounds* bounds);

#ifdef __cplusplus
}
#endif

#endif
