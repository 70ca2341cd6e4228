/** @file
 * Order between streams, events and the end of an object. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_STREAMS_H
#define GPUBATON_STREAMS_H

#include "objects.h"

#ifdef __cplusplus
extern "C" {
#endif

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
