/** @file
 * gpubaton: one allocation, owned in turn by compute (CUDA) and graphics (OpenGL, Vulkan).
 *
 * These rules hold for every function, unless its own text says otherwise.
 *
 * - **Errors.** A call that fails returns a status other than GPB_OK, and sets the handle that it
 *   would have returned to NULL. gpb_error_message() says why. If it was refused, for its arguments
 *   or for the state of its objects, those are as they were. If it failed on the way, as when a
 *   driver fails, memory runs out or a wait is interrupted, it may have written a part of its
 *   destination, and a call that ends a turn, a submission or a handle may have ended it.
 *   gpb_get_share_info() then says who holds an object.
 * - **Ownership.** A handle that a call returns is one reference, which the caller drops with
 *   gpb_close(). An object keeps its parents alive, so any order of closing is right. A closed
 *   handle is recognised, and gives GPB_ERROR_CLOSED. No pointer argument is kept after the call.
 * - **Threads.** Any function may be called on any thread, at the same time as any other.
 * - **Blocking.** Calls that create or close an object may block. Others say so where they do.
 * - **Contexts.** No CUDA context needs to be current, and the current one stays current. A call
 *   that needs the GL context current says so.
 * - **Fork.** In a child that was forked after the first handle was made or CUDA was started, every
 *   call gives GPB_ERROR_FORKED, and closing does nothing. Once NVIDIA's GL or Vulkan has started,
 *   the child's `exit` may skip the handlers from before the fork, as theirs would harm the parent.
 * - **Structs.** Set `struct_size` to `sizeof` the struct, also in one that the call fills. Zero
 *   is the default of every other field. Structs grow only at the end.
 */
#ifndef GPUBATON_GPUBATON_H
#define GPUBATON_GPUBATON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__) && !defined(SWIG)
#define GPB_API __attribute__((visibility("default")))
#else
/** Marks an exported function. */
#define GPB_API
#endif

#define GPB_VERSION_MAJOR 1 /**< Changes with the soname. */
#define GPB_VERSION_MINOR 1 /**< Grows when functions or fields are added. */
#define GPB_VERSION_PATCH 0 /**< Grows with fixes. */

/** The version of the loaded library, as "major.minor.patch". The string is static. */
GPB_API const char* gpb_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

/** The result of a call. */
typedef int32_t gpb_status;
/** Values of gpb_status. */
enum {
  GPB_OK = 0,                      /**< Success. */
  GPB_ERROR_INVALID_ARGUMENT = 1,  /**< An argument makes no sense on its own. */
  GPB_ERROR_INVALID_HANDLE = 2,    /**< A handle is NULL, of the wrong kind, or not ours. */
  GPB_ERROR_CLOSED = 3,            /**< The handle was closed. */
  GPB_ERROR_OUT_OF_RANGE = 4,      /**< A size or offset overflows, or passes the end. */
  GPB_ERROR_INVALID_OS_HANDLE = 5, /**< A descriptor is not what it was said to be. */
  GPB_ERROR_HELD = 6,              /**< A side holds the object already. */
  GPB_ERROR_NOT_HELD = 7,          /**< The call ends or needs a turn that was not begun. */
  GPB_ERROR_CONTEXT = 8,           /**< No GL context is current, or the wrong one. */
  GPB_ERROR_DEVICE_MISMATCH = 9,   /**< Two things belong to different devices. */
  GPB_ERROR_STORAGE_CHANGED = 10,  /**< A GL object was deleted or respecified behind our back. */
  GPB_ERROR_CAPTURING = 11,        /**< The call cannot be captured; the capture is intact. */
  GPB_ERROR_TIMEOUT = 12,          /**< A host wait ran out of time. */
  GPB_ERROR_OUT_OF_MEMORY = 13,    /**< Host or device memory ran out. */
  GPB_ERROR_UNAVAILABLE = 14,      /**< A driver, loader or device is not on this machine. */
  GPB_ERROR_UNSUPPORTED = 15,      /**< The driver, route or object cannot do this. */
  GPB_ERROR_DEVICE_LOST = 16,      /**< The GPU faulted or was reset. */
  GPB_ERROR_DRIVER = 17,           /**< Any other failure of a driver. */
  GPB_ERROR_INTERNAL = 18,         /**< A bug in gpubaton. */
  GPB_ERROR_PEER_LOST = 19,        /**< The other process has closed its end, or ended. */
  GPB_ERROR_FORKED = 20,     /**< The process was forked from one that had used the library. */
  GPB_ERROR_INTERRUPTED = 21 /**< The gpb_wait_hook ended a wait. */
};

/** The parts of an error. The strings are never NULL, and last as gpb_error_message()'s does. */
typedef struct gpb_error_info {
  uint32_t struct_size;  /**< `sizeof(gpb_error_info)`. */
  gpb_status status;     /**< What the call returned. */
  const char* operation; /**< The function that failed. */
  const char* cause;     /**< What was wrong. */
  const char* remedy;    /**< What to do about it, or "". */
  const char* driver;    /**< "CUDA", "Vulkan", "GL" or "EGL" if a driver refused, or "". */
  int64_t driver_code;   /**< That driver's own code. */
} gpb_error_info;

/** The name of a status, such as "GPB_ERROR_CLOSED". The string is static. */
GPB_API const char* gpb_status_name(gpb_status status);

/** This thread's last failure in one line, or "". Valid until this thread's next failure. */
GPB_API const char* gpb_error_message(void);

/** This thread's last failure in parts. */
GPB_API gpb_status gpb_get_error_info(gpb_error_info* info);

/* ---- Handles --------------------------------------------------------------------------------- */

/** Any handle. Every handle converts to it without a cast, and its kind is checked on use. */
typedef void* gpb_object;
/** The compute side: a CUDA device through its primary context, or the host. */
typedef struct gpb_device_handle* gpb_device;
/** The drawing side: a GL context (gpubaton/gl.h) or a Vulkan device (gpubaton/vulkan.h). */
typedef struct gpb_graphics_handle* gpb_graphics;
/** A mapped buffer: a range that compute and graphics both address, in turns. */
typedef struct gpb_buffer_handle* gpb_buffer;
/** A GL texture or renderbuffer, or a Vulkan image. */
typedef struct gpb_image_handle* gpb_image;
/** An allocation that another API or process exported. */
typedef struct gpb_external_memory_handle* gpb_external_memory;
/** An external semaphore, timeline or binary. */
typedef struct gpb_semaphore_handle* gpb_semaphore;
/** Page-locked host memory, which kernels and copy engines address directly. */
typedef struct gpb_pinned_handle* gpb_pinned;
/** Plain device memory. */
typedef struct gpb_allocation_handle* gpb_allocation;
/** Slots that compute and graphics go through, so that both can work at once. */
typedef struct gpb_ring_handle* gpb_ring;

/** A function that we call with the pointer that was given beside it. */
typedef void (*gpb_callback)(void* user);
/** A `CUevent` or `cudaEvent_t`. */
typedef struct CUevent_st* gpb_event;
/** A `CUmemoryPool` or `cudaMemPool_t`. */
typedef struct CUmemPoolHandle_st* gpb_memory_pool;
/** A `CUstream` or `cudaStream_t`. NULL is the legacy default stream. The host ignores it. */
typedef struct CUstream_st* gpb_stream;

/** Adds a reference to a handle. */
GPB_API gpb_status gpb_retain(gpb_object object);

/** Drops a reference; NULL is allowed. The last one ends a turn that is still open, and closes the
 * handle. Memory is freed once queued work on it has ended and no exported array uses it. Without
 * its context current, a GL name is deleted by the next call on that context. */
GPB_API gpb_status gpb_close(gpb_object object);

/** For a garbage collector: counts the handle's references and whatever else keeps its object
 * alive, such as exported tensors, graphs and calls on other threads. At 1, gpb_close() ends it. */
GPB_API gpb_status gpb_get_use_count(gpb_object object, uint32_t* count);

/** The kind of a handle. */
typedef uint32_t gpb_kind;

/** Values of gpb_kind, one for each type of handle. */
enum {
  GPB_KIND_DEVICE = 1,          /**< gpb_device. */
  GPB_KIND_GRAPHICS = 2,        /**< gpb_graphics. */
  GPB_KIND_BUFFER = 3,          /**< gpb_buffer. */
  GPB_KIND_IMAGE = 4,           /**< gpb_image. */
  GPB_KIND_RING = 5,            /**< gpb_ring. */
  GPB_KIND_EXTERNAL_MEMORY = 6, /**< gpb_external_memory. */
  GPB_KIND_SEMAPHORE = 7,       /**< gpb_semaphore. */
  GPB_KIND_PINNED = 8,          /**< gpb_pinned. */
  GPB_KIND_ALLOCATION = 9,      /**< gpb_allocation. */
  GPB_KIND_SUBMISSION = 10      /**< gpb_submission. */
};

/** The kind of a handle, such as one from gpb_parcel_open(). */
GPB_API gpb_status gpb_get_kind(gpb_object object, gpb_kind* kind);

/** What is alive in this process, and what has moved. */
typedef struct gpb_stats {
  uint32_t struct_size;         /**< `sizeof(gpb_stats)`. */
  uint32_t reserved;            /**< Zero. */
  uint64_t graphics;            /**< Live graphics objects. */
  uint64_t buffers;             /**< Live mapped buffers. */
  uint64_t images;              /**< Live images. */
  uint64_t external_memories;   /**< Live imported allocations. */
  uint64_t semaphores;          /**< Live semaphores that the caller made or imported. */
  uint64_t pinned;              /**< Live pinned allocations and registrations. */
  uint64_t allocations;         /**< Live device allocations and wrapped pointers. */
  uint64_t rings;               /**< Live rings. */
  uint64_t drawable_bytes;      /**< The size of all blocks of drawable memory. */
  uint64_t exports;             /**< Exported DLPack tensors that are not yet deleted. */
  uint64_t handoffs;            /**< Turns of compute, also those that calls take for themselves. */
  uint64_t device_bytes_copied; /**< Bytes that we copied within a GPU. */
  uint64_t host_bytes_copied;   /**< Bytes that we copied to, from or within host memory. */
} gpb_stats;

/** Reads the counters. */
GPB_API gpb_status gpb_get_stats(gpb_stats* stats);

/* ---- Devices --------------------------------------------------------------------------------- */

/** Device indices other than CUDA's own, which count from 0. */
enum {
  GPB_DEVICE_HOST = -1,   /**< Host memory; needs no GPU. */
  GPB_DEVICE_DEFAULT = -2 /**< The current CUDA context's device, else CUDA 0, else the host. */
};

#define GPB_UUID_SIZE 16 /**< Bytes in a UUID. */

/** Describes a device. */
typedef struct gpb_device_info {
  uint32_t struct_size;        /**< `sizeof(gpb_device_info)`. */
  int32_t index;               /**< The CUDA ordinal, or GPB_DEVICE_HOST. */
  const char* name;            /**< Valid while the handle is open. */
  uint8_t uuid[GPB_UUID_SIZE]; /**< Zero for the host. */
} gpb_device_info;

/** Counts the CUDA devices: 0 where there is no driver. Starts the driver, so it may block. */
GPB_API gpb_status gpb_device_count(uint32_t* count);

/** Opens a device. Its primary context is retained until the process ends. */
GPB_API gpb_status gpb_device_open(int32_t index, gpb_device* device);

/** Describes a device. */
GPB_API gpb_status gpb_device_get_info(gpb_device device, gpb_device_info* info);

/* ---- Graphics -------------------------------------------------------------------------------- */

/** How an object gets from one side to the other. */
typedef uint32_t gpb_route;
/** Values of gpb_route. */
enum {
  GPB_ROUTE_AUTO = 0,       /**< In a request: the best that works. */
  GPB_ROUTE_SHARED = 1,     /**< One allocation, imported by each side. No copy, no host wait. */
  GPB_ROUTE_REGISTERED = 2, /**< A GL object that CUDA maps for each turn. No host wait. */
  GPB_ROUTE_STAGED = 3,     /**< The sides cannot share: each turn copies through the host. */
  GPB_ROUTE_HOST = 4        /**< The device is the host. */
};

/** "shared", "registered", "staged", "host" or "auto". The string is static. */
GPB_API const char* gpb_route_name(gpb_route route);

/** Flags of gpb_graphics_desc. */
enum {
  GPB_GRAPHICS_STRICT = 1, /**< Refuse with GPB_ERROR_DEVICE_MISMATCH rather than stage. */
  GPB_GRAPHICS_QUIET = 2   /**< Do not print gpb_graphics_info::warning to stderr. */
};

/** How graphics is paired with a device. A NULL pointer to it means all defaults. */
typedef struct gpb_graphics_desc {
  uint32_t struct_size; /**< `sizeof(gpb_graphics_desc)`. */
  uint32_t flags;       /**< GPB_GRAPHICS_ flags. */
  gpb_device device;    /**< NULL: the CUDA device with graphics' UUID, else the default device. */
  gpb_route route;      /**< Insists on this route for the objects that we allocate. */
  uint32_t reserved;    /**< Zero. */
} gpb_graphics_desc;

/** Describes a graphics object. The strings are valid while the handle is open. */
typedef struct gpb_graphics_info {
  uint32_t struct_size;        /**< `sizeof(gpb_graphics_info)`. */
  gpb_route route;             /**< The route of the objects that we allocate. */
  int32_t device_index;        /**< The paired device, for gpb_device_open(). */
  uint32_t reserved;           /**< Zero. */
  const char* name;            /**< The GL renderer, or the Vulkan device's name. */
  const char* warning;         /**< Why it fell back to staging, and the remedy; or "". */
  uint8_t uuid[GPB_UUID_SIZE]; /**< Zero if the driver gives none. */
} gpb_graphics_info;

/** Describes a graphics object. */
GPB_API gpb_status gpb_graphics_get_info(gpb_graphics graphics, gpb_graphics_info* info);

/** What gpb_doctor() found. The strings last until this thread calls it again. */
typedef struct gpb_diagnosis {
  uint32_t struct_size;    /**< `sizeof(gpb_diagnosis)`. */
  uint32_t working_routes; /**< Bit `1 << route` is set if that route worked on some device. */
  const char* text;        /**< For a person: devices, pairs, routes, causes and remedies. */
  const char* json;        /**< The same for a program. */
} gpb_diagnosis;

/** Lists the CUDA, GL and Vulkan devices, and tries each route on each with a write and a read. It
 * includes the current GL context, if there is one. Blocks for some seconds. */
GPB_API gpb_status gpb_doctor(gpb_diagnosis* diagnosis);

/* ---- Buffers --------------------------------------------------------------------------------- */

/** The type of an element. */
typedef uint32_t gpb_dtype;
/** Values of gpb_dtype. */
enum {
  GPB_UINT8 = 0,      /**< The default: plain bytes. */
  GPB_INT8 = 1,       /**< `int8_t`. */
  GPB_UINT16 = 2,     /**< `uint16_t`. */
  GPB_INT16 = 3,      /**< `int16_t`. */
  GPB_UINT32 = 4,     /**< `uint32_t`. */
  GPB_INT32 = 5,      /**< `int32_t`. */
  GPB_UINT64 = 6,     /**< `uint64_t`. */
  GPB_INT64 = 7,      /**< `int64_t`. */
  GPB_FLOAT16 = 8,    /**< IEEE half precision. */
  GPB_BFLOAT16 = 9,   /**< The upper half of a `float`. */
  GPB_FLOAT32 = 10,   /**< `float`. */
  GPB_FLOAT64 = 11,   /**< `double`. */
  GPB_BOOL = 12,      /**< One byte, 0 or 1. */
  GPB_COMPLEX64 = 13, /**< Two `float`s. */
  GPB_COMPLEX128 = 14 /**< Two `double`s. */
};

/** NumPy's name of a type, such as "float32", or NULL for no type. The string is static. */
GPB_API const char* gpb_dtype_name(gpb_dtype dtype);

#define GPB_MAX_RANK 8 /**< The most axes that an array can have. */

/** A dense array in C order. This struct never grows. */
typedef struct gpb_layout {
  gpb_dtype dtype;             /**< The type of an element. */
  uint32_t rank;               /**< 1 to GPB_MAX_RANK. */
  int64_t shape[GPB_MAX_RANK]; /**< Elements along each axis; 0 makes it empty. */
} gpb_layout;

/** Flags of gpb_buffer_desc. */
enum {
  GPB_BUFFER_HOST_VISIBLE = 1 /**< Vulkan: in host memory, with a lasting mapping. */
};

/** A buffer to allocate. */
typedef struct gpb_buffer_desc {
  uint32_t struct_size;  /**< `sizeof(gpb_buffer_desc)`. */
  uint32_t flags;        /**< GPB_BUFFER_ flags. */
  gpb_layout layout;     /**< Its shape and type. */
  uint32_t vulkan_usage; /**< `VkBufferUsageFlags`, to which transfers are added. 0: also vertex,
                              index, uniform, storage and indirect. */
  uint32_t reserved;     /**< Zero. */
} gpb_buffer_desc;

/** Allocates a buffer of zeros, whose pointer never changes. GL: needs the context current. */
GPB_API gpb_status gpb_buffer_create(gpb_graphics graphics, const gpb_buffer_desc* desc,
                                     gpb_buffer* buffer);

/** Gives a buffer that we allocated new storage of zeros, with a new pointer and new GL or Vulkan
 * names. Neither side may hold it. Old arrays keep the old memory. GL: needs the context current.
 */
GPB_API gpb_status gpb_buffer_resize(gpb_buffer buffer, const gpb_layout* layout);

/** Gives a buffer that we allocated another shape or type, of at most the bytes that it was
 * allocated with. Its storage, pointer and names stay, and so does a turn that is open. Bytes past
 * the old size are undefined. */
GPB_API gpb_status gpb_buffer_reshape(gpb_buffer buffer, const gpb_layout* layout);

/** Flags of gpb_memory_info. */
enum {
  GPB_MEMORY_IS_PINNED = 1,   /**< Page-locked by CUDA. Never set on the host device. */
  GPB_MEMORY_IS_READ_ONLY = 2 /**< Registered read-only. */
};

/** Describes an object's memory. */
typedef struct gpb_memory_info {
  uint32_t struct_size; /**< `sizeof(gpb_memory_info)`. */
  int32_t device_index; /**< The device that `pointer` belongs to. */
  gpb_layout layout;    /**< Its shape and type. */
  uint64_t size;        /**< Bytes. */
  void* pointer;        /**< What compute addresses; NULL for a wrapped buffer outside a turn. */
  void* host_pointer;   /**< Of pinned memory or a host-visible Vulkan buffer, else NULL. */
  uint32_t flags;       /**< GPB_MEMORY_IS_ flags. */
  uint32_t reserved;    /**< Zero. */
} gpb_memory_info;

/** Describes a buffer, pinned memory or an allocation. */
GPB_API gpb_status gpb_get_memory_info(gpb_object object, gpb_memory_info* info);

/** The address for compute. That of a wrapped GL buffer is good for the present turn only, and is
 * refused outside one. */
GPB_API gpb_status gpb_get_pointer(gpb_object object, void** pointer);

/** Reads a whole buffer through the graphics API into `size` bytes of host memory. Blocks.
 * Compute must not hold it. GL: needs the context current. */
GPB_API gpb_status gpb_buffer_download(gpb_buffer buffer, void* destination, uint64_t size);

/** Writes a whole buffer through the graphics API; otherwise as gpb_buffer_download(). */
GPB_API gpb_status gpb_buffer_upload(gpb_buffer buffer, const void* source, uint64_t size);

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

/* ---- Images ---------------------------------------------------------------------------------- */

/** The kind of an image. */
typedef uint32_t gpb_image_kind;
/** Values of gpb_image_kind. */
enum {
  GPB_IMAGE_2D = 0,          /**< Its arrays are (height, width, channels). */
  GPB_IMAGE_3D = 1,          /**< (depth, height, width, channels). */
  GPB_IMAGE_2D_ARRAY = 2,    /**< (layers, height, width, channels). */
  GPB_IMAGE_CUBE = 3,        /**< (6, height, width, channels): +x, -x, +y, -y, +z, -z. */
  GPB_IMAGE_RECTANGLE = 4,   /**< GL only; as 2D. */
  GPB_IMAGE_RENDERBUFFER = 5 /**< GL only; as 2D. */
};

/** Flags of gpb_image_desc. */
enum {
  GPB_IMAGE_NORMALIZED = 1, /**< 8- or 16-bit integers that stand for 0 to 1, or -1 to 1. */
  GPB_IMAGE_SRGB = 2,       /**< Shaders decode it as sRGB. We move the encoded values unchanged. */
  GPB_IMAGE_BGRA = 4,       /**< Vulkan only: stored blue first. Arrays are still red first. */
  /** A note for bindings, which parcels carry: its shape ends in an axis of one channel. */
  GPB_IMAGE_CHANNEL_AXIS = 8
};

/** An image. One that we allocate stores three channels as four, with an opaque alpha. */
typedef struct gpb_image_desc {
  uint32_t struct_size; /**< `sizeof(gpb_image_desc)`. */
  uint32_t flags;       /**< GPB_IMAGE_ flags. */
  gpb_image_kind kind;  /**< Its kind. */
  gpb_dtype dtype;      /**< An 8- to 32-bit integer, GPB_FLOAT16 or GPB_FLOAT32. */
  uint32_t channels;    /**< 1 to 4. */
  uint32_t width;       /**< Of level 0. */
  uint32_t height;      /**< Of level 0. */
  uint32_t depth;       /**< Slices, layers or faces. 0: one, or six for a cube. */
  uint32_t levels; /**< Mip levels. 0: one. With layers and more than one, exported memory has the
                      whole chain. */
  uint32_t vulkan_usage;  /**< `VkImageUsageFlags`, to which transfers are added. 0: also sampled,
                             storage and colour attachment, as far as the format has them. */
  uint32_t vulkan_layout; /**< Its `VkImageLayout` when graphics' turn begins, and when it ends. 0:
                             the general one. */
  uint32_t reserved;      /**< Zero. */
} gpb_image_desc;

/** Allocates an image of zeros. GL: needs the context current. */
GPB_API gpb_status gpb_image_create(gpb_graphics graphics, const gpb_image_desc* desc,
                                    gpb_image* image);

/** Describes an image. With its context current, a wrapped one is first checked for new storage. */
GPB_API gpb_status gpb_image_get_desc(gpb_image image, gpb_image_desc* desc);

/** As gpb_buffer_resize(). Levels that no longer fit are dropped. */
GPB_API gpb_status gpb_image_resize(gpb_image image, uint32_t width, uint32_t height,
                                    uint32_t depth);

/** As gpb_buffer_download(), for one whole level as a dense array with its channels last. */
GPB_API gpb_status gpb_image_download(gpb_image image, uint32_t level, void* destination,
                                      uint64_t size);

/** As gpb_buffer_upload(), for one whole level as a dense array with its channels last. */
GPB_API gpb_status gpb_image_upload(gpb_image image, uint32_t level, const void* source,
                                    uint64_t size);

/** One level of an image, for the caller's own copies and kernels. */
typedef struct gpb_image_cuda {
  uint32_t struct_size; /**< `sizeof(gpb_image_cuda)`. */
  uint32_t channels;    /**< In a texel as it is stored: 1, 2 or 4. */
  void* array;          /**< A `CUarray` or `cudaArray_t`. */
  uint64_t surface;     /**< A `CUsurfObject` or `cudaSurfaceObject_t`. */
} gpb_image_cuda;

/** The handles for the present turn; compute must hold the image. The host and staged routes have
 * none, nor has a wrapped image in a format that CUDA cannot register. */
GPB_API gpb_status gpb_image_get_cuda(gpb_image image, uint32_t level, gpb_image_cuda* cuda);

/* ---- Arrays ---------------------------------------------------------------------------------- */

/** Flags of gpb_array. */
enum {
  GPB_ARRAY_ON_CPU = 1, /**< The CPU works on it, not a stream, even if it is pinned. Memory that
                          CUDA does not know is always taken so. */
  /** The stream's kernels may be using it even if CUDA does not know it, as on a GPU that can
   * address all host memory. Before the CPU touches it, the call blocks until they have run. */
  GPB_ARRAY_ON_STREAM = 2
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

/* ---- Turns ----------------------------------------------------------------------------------- */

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

/** Begins graphics' turn on objects of `graphics`, in one hand-off. GL: needs the context current.
 * Vulkan: submits a wait to the queue, so that all that is submitted later runs after compute;
 * gpb_vulkan_begin() does without that submit. Blocks only on the host and staged routes. */
GPB_API gpb_status gpb_begin(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** Ends graphics' turn: compute may acquire the objects on any thread, and runs after what graphics
 * has been given so far. Context and blocking as for gpb_begin(). */
GPB_API gpb_status gpb_end(gpb_graphics graphics, const gpb_object* objects, uint32_t count);

/** A timeout that never runs out. */
#define GPB_FOREVER 0xFFFFFFFFFFFFFFFFULL

/** Blocks until the work of each object's last finished turn has run, for a reader on the CPU.
 * Compute must not hold them. The registered route needs the GL context current. For pinned memory
 * and allocations it waits for our copies and fills, and for gpb_record_stream()'s work so far. */
GPB_API gpb_status gpb_wait(const gpb_object* objects, uint32_t count, uint64_t timeout_ns);

/** Why a gpb_wait_hook is called. */
typedef uint32_t gpb_wait_stage;
/** Values of gpb_wait_stage. */
enum {
  /** The call may block from here on. It may hold locks, so the hook must neither block nor call
   * gpubaton. The result is ignored. This can come many times in one call. */
  GPB_WAIT_BEGINS = 0,
  /** A wait has lasted another tenth of a second. The hook may do anything. If it returns other
   * than 0, the call gives GPB_ERROR_INTERRUPTED. A call that ends a turn or frees memory cannot
   * give up, and never gets here. */
  GPB_WAIT_GOES_ON = 1
};

/** Runs on a thread that waits within a call of ours. */
typedef uint32_t (*gpb_wait_hook)(gpb_wait_stage stage);

/** Sets the process's one hook, or with NULL takes it away. It lets an interpreter give up its lock
 * and act on Ctrl-C. Importing the Python package sets it. */
GPB_API gpb_status gpb_set_wait_hook(gpb_wait_hook hook);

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

/* ---- Rings ----------------------------------------------------------------------------------- */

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

/** Flags of gpb_ring_release() and gpb_ring_begin(). */
enum {
  GPB_RING_DISCARD = 1, /**< Release: the slot is not a frame, and graphics never gets it. */
  /** Begin: only choose the slot. The caller makes the turn on it, with gpb_begin() or
   * gpb_vulkan_begin(), and ends that before gpb_ring_end(). */
  GPB_RING_OWN_TURN = 2
};

/** gpb_release() of that slot, which becomes the next frame. */
GPB_API gpb_status gpb_ring_release(gpb_ring ring, uint32_t flags);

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

/* ---- External memory and semaphores ---------------------------------------------------------- */

/** Types of gpb_os_handle. */
enum {
  GPB_OS_HANDLE_OPAQUE_FD = 1 /**< A POSIX descriptor, as Vulkan's and CUDA's "opaque fd". */
};

/** A handle of the operating system. One that the caller passes stays the caller's, whether the
 * call succeeds or not. One that a call returns is the caller's to close. It never grows. */
typedef struct gpb_os_handle {
  uint64_t type; /**< A GPB_OS_HANDLE_ type. */
  int64_t value; /**< The descriptor. */
} gpb_os_handle;

/** Flags of gpb_external_memory_desc. */
enum {
  GPB_EXTERNAL_MEMORY_DEDICATED = 1 /**< The exporter dedicated it to one buffer or image. */
};

/** An exported allocation.
 *
 * With both semaphores, each gpb_acquire() waits for `acquire_semaphore` and each gpb_release()
 * signals `release_semaphore`. Turn n, counted from 1, uses value n of each timeline; if one
 * timeline serves as both, it waits for 2n - 1 and signals 2n. The exporter must have submitted its
 * signal before gpb_acquire(), because a queued wait cannot be cancelled.
 *
 * Without them, the exporter must be idle at gpb_acquire(), and gpb_release() blocks. */
typedef struct gpb_external_memory_desc {
  uint32_t struct_size;               /**< `sizeof(gpb_external_memory_desc)`. */
  uint32_t flags;                     /**< GPB_EXTERNAL_MEMORY_ flags. */
  gpb_os_handle handle;               /**< The allocation. */
  uint64_t size;                      /**< The whole allocation's: Vulkan's `allocationSize`. */
  uint8_t device_uuid[GPB_UUID_SIZE]; /**< The exporter's; checked unless zero. */
  uint8_t driver_uuid[GPB_UUID_SIZE]; /**< The exporter's; checked on the host unless zero. */
  uint32_t vulkan_memory_type;        /**< Filled on export, for an importer that is Vulkan. */
  uint32_t reserved;                  /**< Zero. */
  gpb_semaphore acquire_semaphore;    /**< What the exporter signals, or NULL. */
  gpb_semaphore release_semaphore;    /**< What the exporter waits for, or NULL. */
} gpb_external_memory_desc;

/** Imports an allocation. A NULL `device` is the one with `desc->device_uuid`, else the default
 * device. The host imports through Vulkan, so the memory must be host-visible there. */
GPB_API gpb_status gpb_external_memory_import(gpb_device device,
                                              const gpb_external_memory_desc* desc,
                                              gpb_external_memory* memory);

/** Makes a buffer of the range at `offset` bytes, a multiple of the element's size. Buffers of one
 * memory share its turn: the first gpb_acquire() waits, and the last gpb_release() signals. */
GPB_API gpb_status gpb_external_memory_map(gpb_external_memory memory, const gpb_layout* layout,
                                           uint64_t offset, gpb_buffer* buffer);

/** Exports the allocation of a Vulkan buffer or image, or of a GL one on the shared route. The
 * object starts at offset 0. `desc->handle` is the caller's to close. Ordering with the importer is
 * the caller's job, for instance with gpb_wait(). */
GPB_API gpb_status gpb_export_memory(gpb_object object, gpb_external_memory_desc* desc);

/** Makes an image of the memory at `offset`. `desc` repeats the exporter's image, which has optimal
 * tiling, and must be in the general layout and released to the external queue family whenever
 * compute has it. Its `vulkan_usage` must be the exporter's. */
GPB_API gpb_status gpb_external_memory_map_image(gpb_external_memory memory,
                                                 const gpb_image_desc* desc, uint64_t offset,
                                                 gpb_image* image);

/** The kind of a semaphore. */
typedef uint32_t gpb_semaphore_type;
/** Values of gpb_semaphore_type. */
enum {
  GPB_SEMAPHORE_TIMELINE = 0, /**< A counter that only grows. */
  GPB_SEMAPHORE_BINARY = 1    /**< Signals and waits pair one to one; values are ignored. */
};

/** Imports a semaphore. A NULL `device` is the default device. */
GPB_API gpb_status gpb_semaphore_import(gpb_device device, gpb_semaphore_type type,
                                        const gpb_os_handle* handle, gpb_semaphore* semaphore);

/** Exports a semaphore. `exported` is the caller's to close. */
GPB_API gpb_status gpb_semaphore_export(gpb_semaphore semaphore, gpb_os_handle* exported);

/** Signals after the work that is queued on `stream`. A timeline's value must increase. One that
 * was made on the staged route blocks until that work has run. */
GPB_API gpb_status gpb_semaphore_signal(gpb_semaphore semaphore, uint64_t value, gpb_stream stream);

/** Makes `stream` wait. Submit the signal first: a queued wait cannot be cancelled. On the host
 * device this blocks, and gives GPB_ERROR_TIMEOUT after ten seconds. */
GPB_API gpb_status gpb_semaphore_wait(gpb_semaphore semaphore, uint64_t value, gpb_stream stream);

/** Blocks until a timeline reaches `value`. Needs the Vulkan loader. */
GPB_API gpb_status gpb_semaphore_host_wait(gpb_semaphore semaphore, uint64_t value,
                                           uint64_t timeout_ns);

/** The value that a timeline has reached. Needs the Vulkan loader. */
GPB_API gpb_status gpb_semaphore_get_value(gpb_semaphore semaphore, uint64_t* value);

/* ---- Other processes ------------------------------------------------------------------------- */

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

/* ---- Drawing arrays where they lie ----------------------------------------------------------- */

/** Allocates device memory that gpb_borrow() need not copy, aligned to 512 bytes, with undefined
 * contents. It needs Vulkan, but makes no GL call. As with `cudaFree`, freeing it waits for the
 * whole device, so put a pool on top. A NULL `device` is the default device. */
GPB_API gpb_status gpb_drawable_allocate(gpb_device device, const gpb_layout* layout,
                                         gpb_allocation* allocation);

/** The same, with the signature of PyTorch's pluggable allocator. It gives NULL on failure. */
GPB_API void* gpb_drawable_malloc(size_t size, int device_index, gpb_stream stream);

/** Frees what gpb_drawable_malloc() gave, and ignores any other address. Blocks. */
GPB_API void gpb_drawable_free(void* memory, size_t size, int device_index, gpb_stream stream);

/** Sets `drawable` to 1 if the array is contiguous and in the device's drawable memory, else to 0.
 * Its `release` is not used. A NULL `device` is the default device. */
GPB_API gpb_status gpb_is_drawable(gpb_device device, const gpb_array* array, uint32_t* drawable);

/** Flags of gpb_borrow(). */
enum {
  GPB_BORROW_NO_COPY = 1 /**< Refuse with GPB_ERROR_UNSUPPORTED rather than copy. */
};

/** Makes a buffer of an array, as it is after the work that is queued on `stream`. A contiguous
 * array in drawable memory is used where it lies, and any other is copied once.
 * gpb_get_share_info() says which, and gives the offset to draw from.
 *
 * Draw between gpb_begin() and gpb_end(), and give the array back with gpb_close_on_stream(): later
 * work on that stream may overwrite it. Its `release` is called once graphics has finished.
 *
 * GL: needs the context current. Blocks to import a block for the first time, and to copy off the
 * shared route. */
GPB_API gpb_status gpb_borrow(gpb_graphics graphics, const gpb_array* array, uint32_t flags,
                              gpb_stream stream, gpb_buffer* buffer);

/* ---- Pinned and device memory ---------------------------------------------------------------- */

/* In this section a NULL `device` is the default device, which costs a few driver calls to find. */

/** Flags of gpb_pinned_allocate() and gpb_pinned_register(). */
enum {
  GPB_PINNED_WRITE_COMBINED = 1, /**< Allocate: fast for the CPU to write, very slow to read. */
  GPB_PINNED_ONLY_CACHED = 2,    /**< Allocate: never block; give NULL and GPB_OK on a pool miss. */
  GPB_PINNED_READ_ONLY = 4 /**< Register: nothing will write it, and its pages may forbid that. */
};

/** Takes pinned memory from the device's pool, aligned to 256 bytes, with whatever it last held. It
 * is mapped into the device and portable between contexts. Blocks only if the pool has to pin more.
 * On the host device it is ordinary memory. */
GPB_API gpb_status gpb_pinned_allocate(gpb_device device, const gpb_layout* layout, uint32_t flags,
                                       gpb_pinned* pinned);

/** Pins the caller's memory. A range inside one that is pinned already shares that registration;
 * any other overlap gives GPB_ERROR_HELD. Another library's registration is never undone.
 *
 * The memory must last until the handle is closed and every tensor or graph over it is gone. Then
 * we wait for our own work on it, unpin it, and call `release` (if not NULL) on that thread, where
 * it must not call gpubaton. If this call fails, `release` is never called. */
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
 * stay under it, which may block. Past that, allocating gives GPB_ERROR_OUT_OF_MEMORY. Transfers
 * work in pieces under any cap, and pass it by at most 512 KiB each. */
GPB_API gpb_status gpb_pinned_pool_set_limit(gpb_device device, uint64_t bytes);

/** Frees idle blocks until at most `keep_bytes` of them are left. May block. */
GPB_API gpb_status gpb_pinned_pool_trim(gpb_device device, uint64_t keep_bytes);

/** Describes the pool. */
GPB_API gpb_status gpb_pinned_pool_get_stats(gpb_device device, gpb_pinned_pool_stats* stats);

/** Allocates device memory in the order of `stream`, with undefined contents. A NULL `pool` is the
 * device's current one. Does not block. */
GPB_API gpb_status gpb_allocation_create(gpb_device device, const gpb_layout* layout,
                                         gpb_memory_pool pool, gpb_stream stream,
                                         gpb_allocation* allocation);

/** Wraps a device pointer from the runtime or the driver, which stays the caller's. Its lifetime
 * and `release` are as for gpb_pinned_register(). */
GPB_API gpb_status gpb_allocation_wrap(gpb_device device, const gpb_layout* layout, void* memory,
                                       gpb_callback release, void* user,
                                       gpb_allocation* allocation);

/** Copies all bytes between two of pinned memory, allocations and buffers, of one size and device.
 * It runs on `stream`, after our earlier copies and fills of both on any stream. A buffer that
 * compute holds has the stream joined to its turn; any other gets a turn of its own, which needs
 * and blocks as gpb_acquire() does. CUDA blocks in a copy between two pinned ranges.
 *
 * It can be captured in a graph, which then keeps the memory alive; that blocks until our earlier
 * work on both has run. A captured copy takes no turn,
 * so launch the graph inside one. A wrapped GL buffer cannot be captured. */
GPB_API gpb_status gpb_copy(gpb_object destination, gpb_object source, gpb_stream stream);

/** Sets every element to `value`, or with a `value_size` of 1 every byte. Else as gpb_copy(). */
GPB_API gpb_status gpb_fill(gpb_object destination, const void* value, uint32_t value_size,
                            gpb_stream stream);

/** Says that the caller's own work on `stream` uses pinned memory or an allocation, so that it is
 * not reused before all that is queued there by gpb_close() has run. The stream must live until
 * then. Our own copies and fills need no such call. */
GPB_API gpb_status gpb_record_stream(gpb_object object, gpb_stream stream);

/** gpb_close() in the order of `stream`. Pinned memory or an allocation is freed after the work
 * that is queued there, and only memory that is the caller's own makes that block; plain
 * gpb_close() frees an allocation after the legacy default stream. For a buffer or image on the
 * shared route, `stream` waits for its last turn, and the host does not. */
GPB_API gpb_status gpb_close_on_stream(gpb_object object, gpb_stream stream);

/** Makes `stream` wait for the caller's event, for instance before a copy or a turn. */
GPB_API gpb_status gpb_stream_wait_event(gpb_device device, gpb_stream stream, gpb_event event);

/** Makes `stream` wait for what is queued on `earlier`. Does nothing if either is being captured.
 */
GPB_API gpb_status gpb_stream_wait_stream(gpb_device device, gpb_stream stream, gpb_stream earlier);

/** Records the caller's event on `stream`. After gpb_release(), one on gpb_acquire()'s stream
 * covers the whole turn. */
GPB_API gpb_status gpb_stream_record_event(gpb_device device, gpb_stream stream, gpb_event event);

#ifdef __cplusplus
}
#endif

#endif
