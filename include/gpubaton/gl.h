/** @file
 * gpubaton for desktop OpenGL and OpenGL ES, under EGL or GLX. Includes no GL header.
 *
 * "The context" is the one that was attached, or any other of its share group and API. It needs GL
 * 4.5, or the extensions for direct state access, buffer storage and debug labels, or ES 3.1. What
 * an ES context cannot do gives GPB_ERROR_UNSUPPORTED, and the message names what it lacks.
 * Bindings and pixel-store state stay as they were. End conditional rendering before a call that
 * moves pixels. Calls that create or copy an object clear a pending `glGetError`.
 *
 * The rules at the top of gpubaton.h, on ownership, threads, blocking and contexts, hold here too.
 */
#ifndef GPUBATON_GL_H
#define GPUBATON_GL_H

#include "gpubaton.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Attaches to this thread's current GL context, which stays the caller's. `desc` may be NULL.
 *
 * Needs that context current. May block, to start CUDA and Vulkan. */
GPB_API gpb_status gpb_gl_attach(const gpb_graphics_desc* desc, gpb_graphics* graphics);

/** Makes an EGL context with no window, on the device's own GPU if it can, and makes it current on
 * this thread. It is desktop GL, or OpenGL ES where the GPU has no usable desktop GL. It lasts
 * until its last object is closed. `desc` may be NULL.
 *
 * Blocks, to start the drivers. Needs no GL context beforehand. */
GPB_API gpb_status gpb_gl_create_headless(const gpb_graphics_desc* desc, gpb_graphics* graphics);

/** Makes a context from gpb_gl_create_headless() current on this thread. With `current` zero it
 * takes it off this thread instead, so that another can have it.
 *
 * The context must not be current on another thread. May block in the driver, which flushes the
 * context that was current. */
GPB_API gpb_status gpb_gl_make_current(gpb_graphics graphics, uint32_t current);

/** Sets `current` to 1 if this thread has the GL context of `graphics` current, or another of its
 * share group, else to 0.
 *
 * Does not block. Needs no GL context. */
GPB_API gpb_status gpb_gl_is_current(gpb_graphics graphics, uint32_t* current);

/** Wraps a range of a GL buffer that the caller made and still owns. `offset` is in bytes, a
 * multiple of the element's size. A layout of rank 0 means all elements from there to the end,
 * however the buffer is resized later.
 *
 * Needs the GL context current. May block. */
GPB_API gpb_status gpb_gl_wrap_buffer(gpb_graphics graphics, uint32_t name,
                                      const gpb_layout* layout, uint64_t offset,
                                      gpb_buffer* buffer);

/** Wraps a texture that the caller made and still owns: 2D, rectangle, 3D, 2D array or cube. Its
 * size and real format are queried now and before each turn.
 *
 * Needs the GL context current. May block. */
GPB_API gpb_status gpb_gl_wrap_texture(gpb_graphics graphics, uint32_t name, gpb_image* image);

/** Wraps a colour renderbuffer with one sample, which the caller made and still owns. Its size and
 * real format are queried now and before each turn.
 *
 * Needs the GL context current. May block. */
GPB_API gpb_status gpb_gl_wrap_renderbuffer(gpb_graphics graphics, uint32_t name, gpb_image* image);

/** Flags of gpb_gl_wrap_image(). */
enum {
  GPB_GL_WRAP_RENDERBUFFER = 1, /**< The name is a renderbuffer's, not a texture's. */
  /** The caller will not respecify it, nor add mip levels, until the wrapper is closed. It then
   * stays registered with CUDA, which saves a copy. A broken promise gives an error from NVIDIA's
   * GL, or else GPB_ERROR_STORAGE_CHANGED. */
  GPB_GL_WRAP_FIXED = 2
};

/** gpb_gl_wrap_texture() or gpb_gl_wrap_renderbuffer(), with GPB_GL_WRAP_ flags.
 *
 * Needs the GL context current. May block. */
GPB_API gpb_status gpb_gl_wrap_image(gpb_graphics graphics, uint32_t name, uint32_t flags,
                                     gpb_image* image);

/** Takes up a wrapped object's storage anew, for a driver on which a buffer that was respecified
 * with the same size goes stale. A new size or format is noticed without this. It does nothing to
 * an object that we allocated.
 *
 * Neither side may hold the object. Needs the GL context current. May block. */
GPB_API gpb_status gpb_gl_refresh(gpb_object object);

/** In place of the number of a colour attachment. */
enum { GPB_GL_DEPTH = -1 /**< The depth attachment, as one channel of float32. */ };

/** Describes an attachment of a framebuffer of the current context. Framebuffer 0, the window, is
 * taken to end where the viewport does.
 *
 * Needs the GL context current. Does not block. */
GPB_API gpb_status gpb_gl_describe_framebuffer(gpb_graphics graphics, uint32_t framebuffer,
                                               int32_t attachment, gpb_image_desc* desc);

/** Copies an attachment of a framebuffer of the current context into an array, on `stream`, after
 * what GL has been given so far. It resolves samples, and converts the type and layout. The pixels
 * go through a staging buffer of ours, in a hand-off of its own. An array on the device must last
 * until the copy has run.
 *
 * Within a batch the pixels are taken now, but the array is filled by gpb_gl_batch_end(). The
 * array, wherever it is, and `stream` must last until then. So must the turn, if the array is over
 * a buffer.
 *
 * Needs the GL context current. Blocks if the array is on the CPU, on the host and staged routes,
 * to allocate the staging buffer, to load our kernels and shaders once, and at the limit of
 * gpb_set_backlog_limit(). Outside a batch, `stream` need only live through this call. Cannot be
 * captured in a CUDA graph. */
GPB_API gpb_status gpb_gl_read_framebuffer(gpb_graphics graphics, uint32_t framebuffer,
                                           int32_t attachment, const gpb_array* array,
                                           const gpb_transfer_desc* desc, gpb_stream stream);

/** Reads of framebuffers that share one hand-off. */
typedef struct gpb_gl_batch_handle* gpb_gl_batch;

/** Begins a batch. Each gpb_gl_read_framebuffer() on `graphics` in the
 * current context joins it, with any draws between them. Closing a batch that has not ended drops
 * its reads, and leaves their arrays as they were. A batch within another has its own hand-off.
 *
 * Needs the GL context current. Does not block. */
GPB_API gpb_status gpb_gl_batch_begin(gpb_graphics graphics, gpb_gl_batch* batch);

/** Fills the arrays of the batch's reads, in one hand-off on `stream`. The copies come after the
 * work on the streams of those reads, which then wait for them. Close the batch afterwards.
 *
 * Needs the GL context current in which it began. Blocks where a read outside a batch does.
 * `stream` need only live through this call. Cannot be captured in a CUDA graph. */
GPB_API gpb_status gpb_gl_batch_end(gpb_gl_batch batch, gpb_stream stream);

/** Gives the GL name of an object. One that we made is ours to delete, and cannot be respecified or
 * mapped. Read a buffer of ours back with gpb_buffer_download(): on the shared route, NVIDIA's
 * `glGetBufferSubData` repeats its first answer, though draws and copies see every turn.
 *
 * Does not block. Needs no GL context, and either side may hold the object. */
GPB_API gpb_status gpb_gl_get_name(gpb_object object, uint32_t* name);

#ifdef __cplusplus
}
#endif

#endif
