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

/** Allocates a buffer of zeros, whose pointer is the same in every turn.
 *
 * May block. GL: needs the context current. */
GPB_API gpb_status gpb_buffer_create(gpb_graphics graphics, const gpb_buffer_desc* desc,
                                     gpb_buffer* buffer);

/** Gives a buffer that we allocated new storage of zeros, with a new pointer and new GL or Vulkan
 * names. Old arrays keep the old memory.
 *
 * Blocks, also until its last turn has run. Neither side may hold it, and it must not have been
 * sent to another process. GL: needs the context current. Vulkan: takes the queue's lock. */
GPB_API gpb_status gpb_buffer_resize(gpb_buffer buffer, const gpb_layout* layout);

/** Gives a buffer that we allocated another shape or type, of at most the bytes that it was
 * allocated with. Its storage, pointer and names stay, and so does a turn that is open. Bytes past
 * the old size are undefined.
 *
 * Does not block. Needs no GL context. Either side may hold the buffer, but it must not have been
 * sent to another process. */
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

/** Describes a buffer, pinned memory or an allocation.
 *
 * Needs no GL context, and either side may hold the object. Blocks only to take up a wrapped
 * buffer's new storage, which it looks for if the context is current. */
GPB_API gpb_status gpb_get_memory_info(gpb_object object, gpb_memory_info* info);

/** Gives the address at which compute reaches a buffer, pinned memory or an allocation.
 *
 * Compute must hold a wrapped GL buffer, whose address is good for that turn only. Either side may
 * hold any other. Does not block. Needs no GL context. */
GPB_API gpb_status gpb_get_pointer(gpb_object object, void** pointer);

/** Reads a whole buffer through the graphics API into host memory. `size` must be the buffer's, in
 * bytes. Imported memory has no graphics side, and is refused.
 *
 * Blocks until the last turn and the copy have run, and for up to ten seconds while another process
 * that shares the buffer has its turn. Compute must not hold it, nor may an open Vulkan submission.
 * GL: needs the context current. Vulkan: submits to the queue. */
GPB_API gpb_status gpb_buffer_download(gpb_buffer buffer, void* destination, uint64_t size);

/** Writes a whole buffer through the graphics API from host memory. `size` must be the buffer's, in
 * bytes. Imported memory has no graphics side, and is refused.
 *
 * Blocks until the last turn has run and `source` has been read, and for up to ten seconds while
 * another process that shares the buffer has its turn. Compute must not hold it, nor may an open
 * Vulkan submission. GL: needs the context current. Vulkan: submits to the queue. */
GPB_API gpb_status gpb_buffer_upload(gpb_buffer buffer, const void* source, uint64_t size);

#ifdef __cplusplus
}
#endif

#endif
