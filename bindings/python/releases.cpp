// The library lets go of Python objects on any thread, at times under its locks or after the
// interpreter has gone. So its callback only makes a note, and Python acts on that later.
#include <atomic>
#include <mutex>

#include "support.hpp"

namespace gpb::python {
namespace {

struct Due {
  std::mutex mutex;
  std::vector<PyObject*> objects;
};

std::atomic<bool> any_due = false;
std::atomic<bool> call_pending = false;

Due& due() {
  static auto* const never_destroyed = new Due;
  return *never_destroyed;
}

int pending_call(void* /*unused*/) {
  call_pending = false;
  run_releases();
  return 0;
}

}  // namespace

void release_later(void* object) {
  if (Py_IsInitialized() == 0) return;
  {
    const std::scoped_lock lock(due().mutex);
    due().objects.push_back(static_cast<PyObject*>(object));
    any_due = true;
  }
  if (!call_pending.exchange(true) && Py_AddPendingCall(pending_call, nullptr) != 0) {
    call_pending = false;
  }
}

void run_releases() {
  if (!any_due) return;
  std::unique_lock lock(due().mutex);
  const std::vector<PyObject*> objects = std::exchange(due().objects, {});
  any_due = false;
  lock.unlock();
  for (PyObject* object : objects) Py_DECREF(object);
}

}  // namespace gpb::python
