/** @file
 * The compute side, the drawing side, and the route between them. The rules in gpubaton.h hold
 * here.
 */
#ifndef GPUBATON_DEVICES_H
#define GPUBATON_DEVICES_H

#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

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

/** Counts the CUDA devices: 0 where there is no driver.
 *
 * Blocks the first time, to start the driver. Needs no GL context. */
GPB_API gpb_status gpb_device_count(uint32_t* count);

/** Opens a device. Its primary context is retained until the process ends.
 *
 * Blocks the first time, to start the driver and that context. Needs no GL context. */
GPB_API gpb_status gpb_device_open(int32_t index, gpb_device* device);

/** Describes a device.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_device_get_info(gpb_device device, gpb_device_info* info);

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

/** The name of a route: "shared", "registered", "staged", "host" or "auto". The string is static.
 *
 * Does not block. Needs no GL context. */
GPB_API const char* gpb_route_name(gpb_route route);

/** Flags of gpb_graphics_desc. */
enum {
  GPB_GRAPHICS_STRICT = 1, /**< Refuse with GPB_ERROR_DEVICE_MISMATCH rather than stage. */
  GPB_GRAPHICS_QUIET = 2   /**< Do not print gpb_graphics_info::warning to stderr. */
};

/** How graphics is paired with a device. A NULL pointer to it means all defaults.
 *
 * The first pairing of a driver with a device in a process tries the route, with a write through
 * each side and a read through the other. If that fails, it falls from shared to registered to
 * staged, with a warning. A route that is named never falls back: it gives GPB_ERROR_UNSUPPORTED.
 * The trial blocks for some milliseconds, and for the work that CUDA and the GL context have
 * queued. It changes neither GL's state nor gpb_get_stats(), and never uses the caller's Vulkan
 * queue. */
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
  const char* warning;         /**< Why it fell back from a route, and the remedy; or "". */
  uint8_t uuid[GPB_UUID_SIZE]; /**< Zero if the driver gives none. */
} gpb_graphics_info;

/** Describes a graphics object.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_graphics_get_info(gpb_graphics graphics, gpb_graphics_info* info);

/** What gpb_doctor() found. The strings last until this thread calls it again. */
typedef struct gpb_diagnosis {
  uint32_t struct_size;    /**< `sizeof(gpb_diagnosis)`. */
  uint32_t working_routes; /**< Bit `1 << route` is set if that route worked on some device. */
  const char* text;        /**< For a person: devices, pairs, routes, causes and remedies. */
  const char* json;        /**< The same for a program. */
} gpb_diagnosis;

/** Lists the CUDA, GL and Vulkan devices. Tries each route on each of the last two, with a write
 * and a read, and a kernel on the CUDA devices that they pair with and on the current one.
 *
 * Blocks for some seconds. Needs no GL context, but includes the current one if there is one. */
GPB_API gpb_status gpb_doctor(gpb_diagnosis* diagnosis);

#ifdef __cplusplus
}
#endif

#endif
