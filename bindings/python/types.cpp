// What a class written in Python cannot do: own a handle without a __del__, offer the buffer
// protocol before Python 3.12, and enter and leave a `with` block whenever Ctrl-C comes.
#include "support.hpp"

#include <structmember.h>

namespace gpb::python {
namespace {

PyTypeObject* handle_type = nullptr;

void forget(Handle& self) {
  self.open = false;
  Py_CLEAR(self.kept);
  Py_CLEAR(self.streams);
  Py_CLEAR(self.current_owner);
  run_releases();
}

void close_in_library(Handle& self) {
  if (!std::exchange(self.open, false)) return;
  const Call call(self.blocks ? Call::Gil::kGiveUp : Call::Gil::kKeep);
  gpb_close(self.handle);
}

void close_handle(Handle& self) {
  close_in_library(self);
  forget(self);
}

/// The collector calls a weak reference back before any finalizer of a cycle. So our work on the
/// memory ends before its owner's `__del__` can free it.
PyObject* on_collected(PyObject* address, PyObject* /*reference*/) {
  PyObject* self = Py_NewRef(static_cast<PyObject*>(PyLong_AsVoidPtr(address)));
  close_in_library(as_handle(self));
  Py_DECREF(self);
  Py_RETURN_NONE;
}

bool watch(PyObject* self) {
  static PyMethodDef definition{"on_collected", on_collected, METH_O, nullptr};
  PyObject* address = PyLong_FromVoidPtr(self);
  PyObject* callback = address != nullptr ? PyCFunction_New(&definition, address) : nullptr;
  if (callback != nullptr) as_handle(self).watcher = PyWeakref_NewRef(self, callback);
  Py_XDECREF(callback);
  Py_XDECREF(address);
  if (as_handle(self).watcher != nullptr) PyObject_GC_Track(self);
  return as_handle(self).watcher != nullptr;
}

PyObject* handle_detach(PyObject* self, PyObject* /*unused*/) {
  forget(as_handle(self));
  Py_RETURN_NONE;
}

PyObject* handle_close(PyObject* self, PyObject* /*unused*/) {
  close_handle(as_handle(self));
  Py_RETURN_NONE;
}

PyObject* handle_value(PyObject* self, void* /*unused*/) {
  return PyLong_FromVoidPtr(as_handle(self).open ? as_handle(self).handle : nullptr);
}

PyObject* handle_current(PyObject* self, void* /*unused*/) {
  return as_handle(self).current.tuple();
}

/// Only a handle that keeps something can be part of a cycle, so the collector sees no other.
PyObject* handle_keep(PyObject* self, PyObject* arguments) {
  PyObject* kept = nullptr;
  int lent = 0;
  if (PyArg_ParseTuple(arguments, "O|p", &kept, &lent) == 0) return nullptr;
  as_handle(self).lent = lent != 0;
  Py_XDECREF(std::exchange(as_handle(self).kept, Py_NewRef(kept)));
  if (as_handle(self).watcher == nullptr && !watch(self)) return nullptr;
  Py_RETURN_NONE;
}

/// `streams` is left out: a finalizer could destroy a stream before closing has used it.
int handle_traverse(PyObject* self, visitproc visit, void* arg) {
  const Handle& handle = as_handle(self);
  Py_VISIT(handle_type);
  Py_VISIT(handle.kept);
  uint32_t users = 0;
  if (handle.open && handle.lent && gpb_get_use_count(handle.handle, &users) == GPB_OK &&
      users == 1) {
    Py_VISIT(handle.kept);
  }
  return 0;
}

void handle_finalize(PyObject* self) { close_handle(as_handle(self)); }

void handle_dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Py_CLEAR(as_handle(self).watcher);
  if (as_handle(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  close_handle(as_handle(self));
  PyObject_GC_Del(self);
  Py_DECREF(handle_type);
}

/// Passes the request on to what the subclass's `_host_array()` returns.
int exporter_get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  PyObject* array = PyObject_CallMethod(self, "_host_array", nullptr);
  if (array == nullptr) return -1;
  const int result = PyObject_GetBuffer(array, view, flags);
  Py_DECREF(array);
  return result;
}

/// Its presence makes NumPy hold on to the buffer, rather than to the exporter alone.
void exporter_release_buffer(PyObject* /*self*/, Py_buffer* /*view*/) {}

/// Gives the subclass's `_entered`, or the object itself if that is `...`.
PyObject* block_enter(PyObject* self, PyObject* /*unused*/) {
  static PyObject* const name = PyUnicode_InternFromString("_entered");
  PyObject* entered = PyObject_GetAttr(self, name);
  if (entered != Py_Ellipsis) return entered;
  Py_DECREF(entered);
  return Py_NewRef(self);
}

/// Calls the subclass's `_leave(failed)`. A signal's exception can come before the first line of
/// that, so after any exception it gets a second try, and the first exception is raised.
PyObject* block_exit(PyObject* self, PyObject* exception) {
  static PyObject* const name = PyUnicode_InternFromString("_leave");
  const bool has_kind = PyTuple_Size(exception) != 0 && PyTuple_GetItem(exception, 0) != Py_None;
  PyObject* failed = has_kind ? Py_True : Py_False;
  if (PyObject* done = PyObject_CallMethodObjArgs(self, name, failed, nullptr)) return done;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  Py_XDECREF(PyObject_CallMethodObjArgs(self, name, failed, nullptr));
  PyErr_Restore(type, value, traceback);
  return nullptr;
}

/// Python acts on a signal as a call with *arguments returns, and drops what that call gave. Then
/// the subclass's `_abandon()` is called.
void block_finalize(PyObject* self) {
  if (PyErr_Occurred() == nullptr || PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) == 0) return;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  Py_XDECREF(PyObject_CallMethod(self, "_abandon", nullptr));
  PyErr_Restore(type, value, traceback);
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

PyObject* add_type(PyObject* module, PyType_Spec spec) {
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr || PyModule_AddType(module, reinterpret_cast<PyTypeObject*>(type)) != 0) {
    return nullptr;
  }
  return type;
}

}  // namespace

bool add_types(PyObject* module) {
  static std::array<PyMethodDef, 9> methods{
      {{"close", handle_close, METH_NOARGS, "Drop the reference, once."},
       {"keep", handle_keep, METH_VARARGS, "keep(object, lent=False): hold it until closed."},
       {"begin_plain_turn", begin_plain_turn, METH_O, "Acquire it on the current streams."},
       {"end_plain_turn", end_plain_turn, METH_O, "Release it; False unless its turn is plain."},
       {"note_turn", note_turn, METH_O, "Note a turn that is not plain, with its current streams."},
       {"forget_turn", forget_turn, METH_NOARGS, "Note that compute's turn has ended."},
       {"join_turn", join_turn, METH_O, "Gives gpb_memory_info as bytes, or None if refused."},
       {"detach", handle_detach, METH_NOARGS, "Note that another call dropped the reference."},
       {}}};
  static std::array<PyMemberDef, 6> members{
      {{"blocks", T_BOOL, offsetof(Handle, blocks), 0, nullptr},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(Handle, weak_references), READONLY, nullptr},
       {"streams", T_OBJECT, offsetof(Handle, streams), 0, nullptr},
       {"turn", T_ULONGLONG, offsetof(Handle, turn), READONLY, nullptr},
       {"current_owner", T_OBJECT, offsetof(Handle, current_owner), 0, nullptr},
       {}}};
  static std::array<PyGetSetDef, 3> attributes{
      {{"value", handle_value, nullptr, "The C handle, or 0 once closed.", nullptr},
       {"current", handle_current, nullptr, "The streams that were current as the turn began.",
        nullptr},
       {}}};
  std::array handle_slots{slot(Py_tp_dealloc, handle_dealloc),
                          slot(Py_tp_traverse, handle_traverse),
                          slot(Py_tp_finalize, handle_finalize),
                          slot(Py_tp_methods, methods.data()),
                          slot(Py_tp_members, members.data()),
                          slot(Py_tp_getset, attributes.data()),
                          PyType_Slot{}};
  std::array exporter_slots{slot(Py_bf_getbuffer, exporter_get_buffer),
                            slot(Py_bf_releasebuffer, exporter_release_buffer), PyType_Slot{}};
  static std::array<PyMethodDef, 3> block_methods{{{"__enter__", block_enter, METH_NOARGS, nullptr},
                                                   {"__exit__", block_exit, METH_VARARGS, nullptr},
                                                   {}}};
  std::array block_slots{slot(Py_tp_methods, block_methods.data()),
                         slot(Py_tp_finalize, block_finalize), PyType_Slot{}};

  handle_type = reinterpret_cast<PyTypeObject*>(add_type(
      module, {"gpubaton._extension.Handle", sizeof(Handle), 0,
               Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC, handle_slots.data()}));
  return handle_type != nullptr && add_stream_functions(module) &&
         add_type(module, {"gpubaton._extension.WithBlock", sizeof(PyObject), 0,
                           Py_TPFLAGS_BASETYPE, block_slots.data()}) != nullptr &&
         add_type(module, {"gpubaton._extension.BufferExporter", sizeof(PyObject), 0,
                           Py_TPFLAGS_BASETYPE, exporter_slots.data()}) != nullptr;
}

PyObject* own_handle(gpb_object handle, bool close_blocks) {
  if (handle == nullptr) Py_RETURN_NONE;
  PyObject* self = PyType_GenericAlloc(handle_type, 0);
  if (self == nullptr) {
    gpb_close(handle);
    return nullptr;
  }
  PyObject_GC_UnTrack(self);
  as_handle(self).handle = handle;
  as_handle(self).open = true;
  as_handle(self).blocks = close_blocks;
  return self;
}

bool to_handle(PyObject* object, gpb_object& handle) {
  if (object != Py_None && Py_TYPE(object) != handle_type) {
    PyErr_Format(PyExc_TypeError, "expected a gpubaton handle, not %R", Py_TYPE(object));
    return false;
  }
  handle = object == Py_None ? nullptr : as_handle(object).handle;
  return true;
}

}  // namespace gpb::python
