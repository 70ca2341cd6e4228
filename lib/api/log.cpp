// The log.
#include "core/base/log.hpp"

#include "api/call.hpp"

using namespace gpb;

gpb_status gpb_set_log_callback(gpb_log_level level, gpb_log_callback callback, void* user) {
  return api::call(__func__, [&] {
    if (level > GPB_LOG_DEBUG) {
      throw Error(GPB_ERROR_INVALID_ARGUMENT, text(level, " is not a gpb_log_level"));
    }
    log::set_callback(level, callback, user);
  });
}
