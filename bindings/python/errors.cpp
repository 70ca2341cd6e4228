// Turns a status into one of the package's exceptions.
#include <cstring>

#include "support.hpp"

namespace gpb::python {
namespace {

PyObject* error_factory = nullptr;

void raise_made(PyObject* error) {
  if (error == nullptr) return;
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error)), error);
  Py_DECREF(error);
}

/// A message that was cut short may end inside a character.
PyObject* decode(const char* text) {
  return PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(strlen(text)), "replace");
}

}  // namespace

void set_error_factory(PyObject* factory) {
  Py_XDECREF(std::exchange(error_factory, Py_NewRef(factory)));
}

void raise_last_error() {
  if (PyErr_Occurred() != nullptr) return;  // a signal's handler ended the wait
  gpb_error_info info{};
  info.struct_size = sizeof info;
  gpb_get_error_info(&info);
  raise_made(PyObject_CallFunction(error_factory, "isNNsL", info.status, info.operation,
                                   decode(info.cause), decode(info.remedy), info.driver,
                                   static_cast<long long>(info.driver_code)));
}

void raise(gpb_status status, PyObject* cause) {
  raise_made(PyObject_CallFunction(error_factory, "isNssi", status, "", cause, "", "", 0));
}

}  // namespace gpb::python
