// The GIL and Ctrl-C during a call into the library.
#include "support.hpp"

namespace gpb::python {
namespace {

thread_local Call* current = nullptr;
unsigned long main_thread = 0;

}  // namespace

Call::Call(Gil gil) : outer_(std::exchange(current, this)), gil_(gil) {
  if (gil == Gil::kGiveUp) give_up_gil();
}

Call::~Call() noexcept(false) {  // NOLINT(bugprone-unsafe-to-allow-exceptions): see the class
  current = outer_;
  if (state_ == nullptr) return;
  PyEval_RestoreThread(state_);
  if (gil_ == Gil::kUnknown) PyGILState_Release(before_);
}

void Call::give_up_gil() {
  if (state_ != nullptr) return;
  if (gil_ == Gil::kUnknown) {
    if (Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() == nullptr) return;
    before_ = PyGILState_Ensure();
  }
  state_ = PyEval_SaveThread();
}

// The GIL is not taken back before the call ends, or else a thread that has it and waits for one of
// the library's locks would deadlock with this one. Where a wait goes on, no such lock is held.
uint32_t Call::on_wait(gpb_wait_stage stage) {
  Call* call = current;
  if (call == nullptr) return 0;
  call->give_up_gil();
  if (stage != GPB_WAIT_GOES_ON || PyThread_get_thread_ident() != main_thread) return 0;
  current = nullptr;
  PyEval_RestoreThread(call->state_);
  const bool raised = PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
  current = call;
  return raised ? 1 : 0;
}

void watch_waits(uint64_t main_thread_id) {
  main_thread = main_thread_id;
  gpb_set_wait_hook(Call::on_wait);
}

}  // namespace gpb::python
