// Where a failure goes that no call can return.
#pragma once

#include <gpubaton/log.h>

#include <utility>

namespace gpb {
namespace log {

void set_callback(gpb_log_level level, gpb_log_callback callback, void* user);
/// Says what happened, if anyone listens.
void write(gpb_log_level level, const char* message) noexcept;
/// Says that `action` failed with the exception that is being handled.
void failure(gpb_log_level level, const char* action) noexcept;

}  // namespace log

/// Runs work whose failure cannot be reported to the caller, and says whether it worked. `what`
/// completes "failed to".
template <class Action>
bool best_effort(const char* what, Action&& action,
                 gpb_log_level level = GPB_LOG_WARNING) noexcept {
  try {
    std::forward<Action>(action)();
    return true;
  } catch (...) {
    log::failure(level, what);
    return false;
  }
}

/// The same for something that a healthy machine may lack, and that there is a way around.
template <class Action>
bool if_possible(const char* what, Action&& action) noexcept {
  return best_effort(what, std::forward<Action>(action), GPB_LOG_DEBUG);
}

}  // namespace gpb
