/** @file
 * gpubaton: one allocation, owned in turn by compute (CUDA) and graphics (OpenGL, Vulkan).
 *
 * While a side owns a buffer or an image, it "holds" it and has its "turn". Passing it on is a
 * "hand-off": the new owner waits on the GPU for the old one, and the CPU goes on. Start with
 * turns.h. For GL add gl.h, and for Vulkan vulkan.h.
 *
 * ## Example
 *
 * With a GL context current, and without the checks of each status:
 *
 * @code
 * gpb_graphics gl;
 * gpb_gl_attach(NULL, &gl);
 * gpb_buffer_desc desc = {.struct_size = sizeof desc, .layout = {GPB_FLOAT32, 2, {1000, 3}}};
 * gpb_buffer buffer;
 * gpb_buffer_create(gl, &desc, &buffer);
 * uint32_t name;
 * gpb_gl_get_name(buffer, &name);
 * void* points;
 * gpb_get_pointer(buffer, &points);
 *
 * gpb_object objects[] = {buffer};
 * for (int frame = 0; frame < 100; ++frame) {
 *   gpb_acquire(objects, 1, stream);
 *   simulate(points, stream);  // the caller's kernels
 *   gpb_release(objects, 1);
 *   draw(name);  // the caller's GL calls
 * }
 * gpb_close(buffer);
 * gpb_close(gl);
 * @endcode
 *
 * ## The states of a buffer or an image
 *
 * | State            | Who may use it | Entered by                                               |
 * |------------------|----------------|----------------------------------------------------------|
 * | New              | Nobody yet     | Allocating it                                            |
 * | Held by compute  | CUDA           | gpb_acquire()                                            |
 * | Left with GL     | GL, at will    | Wrapping it; gpb_release() if acquired with the context  |
 * | Held by graphics | Graphics       | gpb_begin(), gpb_vulkan_begin()                          |
 * | Handed over      | Nobody         | gpb_end(), gpb_vulkan_confirm(); any other gpb_release() |
 *
 * Either side can begin a turn on an object that is not held. One that is held gives
 * GPB_ERROR_HELD at once. One that is left with GL can be acquired only with its context current.
 *
 * ## Rules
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
 * - **Blocking.** A call "blocks" if it waits for the GPU, another process or a slow driver call.
 *   Each function says when it does. Besides that, any call may wait for another thread's call on
 *   the same object, start CUDA if it is the first to need it, or free memory that was kept for
 *   queued work.
 * - **Contexts.** No CUDA context needs to be current, and the current one stays current. Each
 *   function says whether it needs the GL context current; those of vulkan.h never do.
 * - **Streams.** A stream need only live through the call that it is given to.
 * - **Fork.** In a child that was forked after the first handle was made or CUDA was started, every
 *   call gives GPB_ERROR_FORKED, and closing does nothing. Once NVIDIA's GL or Vulkan has started,
 *   the child's `exit` may skip the handlers from before the fork, as theirs would harm the parent.
 * - **Structs.** Set `struct_size` to `sizeof` the struct, also in one that the call fills. Zero
 *   is the default of every other field. Structs grow only at the end.
 */
#ifndef GPUBATON_GPUBATON_H
#define GPUBATON_GPUBATON_H

#define GPB_VERSION_MAJOR 1 /**< Changes with the soname. */
#define GPB_VERSION_MINOR 1 /**< Grows when functions or fields are added. */
#define GPB_VERSION_PATCH 0 /**< Grows with fixes. */

/* clang-format off */
#include "turns.h"
#include "buffers.h"
#include "images.h"
#include "arrays.h"
#include "dlpack.h"
#include "rings.h"
#include "drawable.h"
#include "memory.h"
#include "streams.h"
#include "external.h"
#include "parcels.h"
#include "devices.h"
#include "objects.h"
#include "layouts.h"
#include "errors.h"
#include "log.h"
/* clang-format on */

#endif
