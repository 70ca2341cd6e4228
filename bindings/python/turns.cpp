// The plain turn: one object on the current streams, with no event. Most frames are that, and in
// Python it would cost more than the library's part. _turns/compute.py has every other turn.
#include "support.hpp"

namespace gpb::python {
namespace {

using Step = gpb_status (*)(const gpb_object*, uint32_t, const gpb_stream*, uint32_t);

bool hand_off(Step step, const Handle& handle, const CurrentStreams& on) {
  gpb_status status = GPB_OK;
  {
    const Call call;
    status = step(&handle.handle, 1, on.streams.data(), on.count);
  }
  if (status != GPB_OK) raise_last_error();
  return status == GPB_OK;
}

void end(Handle& handle) {
  ++handle.turn;
  handle.plain = false;
  handle.current = {};
  // Both are taken first, since dropping a stream can let another thread begin a turn.
  PyObject* owner = std::exchange(handle.current_owner, nullptr);
  PyObject* streams = std::exchange(handle.streams, nullptr);
  Py_XDECREF(owner);
  Py_XDECREF(streams);
}

}  // namespace

PyObject* begin_plain_turn(PyObject* self, PyObject* index) {
  Handle& handle = as_handle(self);
  PyObject* owner = nullptr;
  CurrentStreams current{};
  const bool begun =
      current.find(index, &owner) && hand_off(gpb_acquire_on_streams, handle, current);
  if (begun) {
    handle.plain = true;
    handle.current = current;
    std::swap(handle.current_owner, owner);
  }
  Py_XDECREF(owner);
  return begun ? Py_NewRef(Py_None) : nullptr;
}

PyObject* end_plain_turn(PyObject* self, PyObject* index) {
  Handle& handle = as_handle(self);
  if (!handle.open || !handle.plain) Py_RETURN_FALSE;
  // The release also covers streams that have become current since the acquire.
  CurrentStreams late{};
  if (!late.find(index)) return nullptr;
  if (late == handle.current) late = {};
  if (!hand_off(gpb_release_on_streams, handle, late)) return nullptr;
  end(handle);
  Py_RETURN_TRUE;
}

PyObject* note_turn(PyObject* self, PyObject* current) {
  as_handle(self).plain = false;
  return as_handle(self).current.read(current) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* forget_turn(PyObject* self, PyObject* /*unused*/) {
  end(as_handle(self));
  Py_RETURN_NONE;
}

// All that giving a kept array again needs, in one call that makes no more than one object.
PyObject* join_turn(PyObject* self, PyObject* stream) {
  gpb_stream given = nullptr;
  if (!to_stream(stream, given)) return nullptr;
  const Handle& handle = as_handle(self);
  gpb_memory_info info{};
  info.struct_size = sizeof info;
  bool joined = false;
  if (handle.open) {
    const Call call;
    joined = gpb_join(&handle.handle, 1, given) == GPB_OK &&
             gpb_get_memory_info(handle.handle, &info) == GPB_OK;
  }
  if (PyErr_Occurred() != nullptr) return nullptr;  // Ctrl-C
  if (!joined) Py_RETURN_NONE;
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(&info), sizeof info);
}

}  // namespace gpb::python
