/** @file
 * Failures that no call can return, such as one in clean-up. The rules in gpubaton.h hold here.
 *
 * With the environment variable GPUBATON_LOG set to "warning" or "debug" when the library is
 * loaded, messages up to that level also go to stderr.
 */
#ifndef GPUBATON_LOG_H
#define GPUBATON_LOG_H

#include "errors.h"

#ifdef __cplusplus
extern "C" {
#endif

/** How much a message matters. */
typedef uint32_t gpb_log_level;
/** Values of gpb_log_level. */
enum {
  GPB_LOG_OFF = 0,     /**< No message has this level. */
  GPB_LOG_WARNING = 1, /**< Something failed, and was passed over. A healthy run has none. */
  GPB_LOG_DEBUG = 2    /**< Something is not available here, and another way was taken. */
};

/** Gets one line, which lasts until it returns. It runs on any thread, one call at a time and at
 * times under our locks, so it must neither block nor call gpubaton. */
typedef void (*gpb_log_callback)(gpb_log_level level, const char* message, void* user);

/** Sets the process's one callback, for messages up to `level`; NULL takes it away. Importing the
 * Python package sets it.
 *
 * Blocks only while the old callback is running. Needs no GL context. */
GPB_API gpb_status gpb_set_log_callback(gpb_log_level level, gpb_log_callback callback, void* user);

#ifdef __cplusplus
}
#endif

#endif
