/** @file
 * Buffers, and what can be asked of any object's memory. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_BUFFERS_H
#define GPUBATON_BUFFERS_H

#include "layouts.h"
#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif

#endif
