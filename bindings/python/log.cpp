// The library logs on any thread, at times under its locks. So a message is only noted then, and
// Python's main thread passes it on.
#include <mutex>
#include <string>

#include "support.hpp"

namespace gpb::python {
namespace {

/// The main thread may not come by for a long time.
constexpr size_t kMostMessages = 1000;

struct Messages {
  std::mutex mutex;
  std::vector<std::pair<gpb_log_level, std::string>> waiting;
  bool call_pending = false;
  PyObject* receiver = nullptr;
};

int pass_on(void* user) {
  auto& messages = *static_cast<Messages*>(user);
  std::unique_lock lock(messages.mutex);
  const auto waiting = std::exchange(messages.waiting, {});
  messages.call_pending = false;
  lock.unlock();
  for (const auto& [level, message] : waiting) {
    PyObject* done = PyObject_CallFunction(messages.receiver, "Iy", level, message.c_str());
    if (done == nullptr) return -1;
    Py_DECREF(done);
  }
  return 0;
}

void note(gpb_log_level level, const char* message, void* user) try {
  if (Py_IsInitialized() == 0) return;
  auto& messages = *static_cast<Messages*>(user);
  const std::scoped_lock lock(messages.mutex);
  if (messages.waiting.size() < kMostMessages) messages.waiting.emplace_back(level, message);
  if (!messages.call_pending) messages.call_pending = Py_AddPendingCall(pass_on, user) == 0;
} catch (const std::bad_alloc&) {
  return;
}

}  // namespace

void set_log_receiver(PyObject* receiver) {
  static auto* const never_destroyed = new Messages;
  Py_XDECREF(std::exchange(never_destroyed->receiver, Py_NewRef(receiver)));
  gpb_set_log_callback(GPB_LOG_DEBUG, note, never_destroyed);
}

}  // namespace gpb::python
