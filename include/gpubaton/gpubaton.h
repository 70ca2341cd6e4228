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
