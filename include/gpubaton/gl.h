/** @file
 * gpubaton for desktop OpenGL, under EGL or GLX. Includes no GL header.
 *
 * "The context" is the one that was attached, or any other of its share group. It needs GL 4.5, or
 * the extensions for direct state access, buffer storage and debug labels. Bindings and pixel-store
 * state stay as they were. Calls that create or copy an object clear a pending `glGetError`.
 */
#ifndef GPUBATON_GL_H
#define GPUBATON_GL_H

#include "gpubaton.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Attaches to this thread's current context, which stays the caller's. `desc` may be NULL. */
GPB_API gpb_status gpb_gl_attach(const gpb_graphics_desc* desc, gpb_graphics* graphics);

/** Makes an EGL context with no window, on the device's own GPU if it can, and makes it current on
 * this thread. It lasts until its last object is closed. `desc` may be NULL. */
GPB_API gpb_status gpb_gl_create_headless(const gpb_graphics_desc* desc, gpb_graphics* graphics);

/** Makes a context from gpb_gl_create_headless() current on this thread. With `current` zero it
 * takes it off this thread instead, so that another can have it. */
GPB_API gpb_status gpb_gl_make_current(gpb_graphics graphics, uint32_t current);

/** Wraps a range of a buffer that the caller made and still owns. `offset` is in bytes, a multiple
 * of the element's size. A layout of rank 0 means all elements from there to the end, however the
 * buffer is resized later. Needs the context current. */
GPB_API gpb_status gpb_gl_wrap_buffer(gpb_graphics graphics, uint32_t name,
                                      const gpb_layout* layout, uint64_t offset,
                                      gpb_buffer* buffer);

/** The GL name of an object. One that we made is ours to delete, and cannot be respecified or
 * mapped. Read a buffer of ours back with gpb_download(): on the shared route, NVIDIA's
 * `glGetBufferSubData` repeats its first answer, though draws and copies see every turn. */
GPB_API gpb_status gpb_gl_get_name(gpb_object object, uint32_t* name);

#ifdef __cplusplus
}
#endif

#endif
