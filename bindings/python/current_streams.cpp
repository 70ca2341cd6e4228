// Which streams CuPy and PyTorch have current. Nearly every call asks, and a turn asks twice.
#include <algorithm>
#include <bit>

#include "support.hpp"

namespace gpb::python {
namespace {

constexpr uint64_t kLegacy = 1;

// These are kept for the life of the process.
PyObject* modules = nullptr;
/// Gives the two below, or None for a framework that is not in use yet.
PyObject* finder = nullptr;
PyObject* of_cupy = nullptr;
PyObject* of_torch = nullptr;

/// A quick look, which may say yes in vain.
bool framework_may_have_started() {
  static PyObject* const cupy = PyUnicode_InternFromString("cupy.cuda");
  static PyObject* const torch = PyUnicode_InternFromString("torch.cuda");
  static PyObject* const started = PyUnicode_InternFromString("_initialized");
  if (of_cupy == nullptr && PyDict_GetItem(modules, cupy) != nullptr) return true;
  PyObject* module = of_torch == nullptr ? PyDict_GetItem(modules, torch) : nullptr;
  if (module == nullptr) return false;
  return !PyModule_Check(module) || PyDict_GetItem(PyModule_GetDict(module), started) != Py_False;
}

bool find_frameworks() {
  if (finder == nullptr || !framework_may_have_started()) return true;
  PyObject* found = PyObject_CallNoArgs(finder);
  PyObject* cupy = nullptr;
  PyObject* torch = nullptr;
  const bool read = found != nullptr && PyArg_ParseTuple(found, "OO", &cupy, &torch) != 0;
  if (read && of_cupy == nullptr && cupy != Py_None) of_cupy = Py_NewRef(cupy);
  if (read && of_torch == nullptr && torch != Py_None) of_torch = Py_NewRef(torch);
  Py_XDECREF(found);
  return read;
}

/// Takes over `number`, which is null after a failure.
bool read_stream(PyObject* number, uint64_t& stream) {
  const bool read = number != nullptr && to_integer(number, "a current stream", stream);
  Py_XDECREF(number);
  if (stream == 0) stream = kLegacy;
  return read;
}

bool ask_cupy(PyObject* index, uint64_t& stream, PyObject** owner) {
  static PyObject* const ptr = PyUnicode_InternFromString("ptr");
  PyObject* object = PyObject_CallFunctionObjArgs(of_cupy, index, nullptr);
  const bool read = object != nullptr && read_stream(PyObject_GetAttr(object, ptr), stream);
  if (read && owner != nullptr && stream != kLegacy) *owner = Py_NewRef(object);
  Py_XDECREF(object);
  return read;
}

PyObject* watch_frameworks(PyObject* /*module*/, PyObject* arguments) {
  PyObject* given_modules = nullptr;
  PyObject* given_finder = nullptr;
  if (PyArg_ParseTuple(arguments, "O!O", &PyDict_Type, &given_modules, &given_finder) == 0)
    return nullptr;
  modules = Py_NewRef(given_modules);
  finder = Py_NewRef(given_finder);
  of_cupy = of_torch = nullptr;
  Py_RETURN_NONE;
}

PyObject* get_current_streams(PyObject* /*module*/, PyObject* index) {
  CurrentStreams current{};
  return current.find(index) ? current.tuple() : nullptr;
}

}  // namespace

bool CurrentStreams::find(PyObject* index, PyObject** owner) {
  const long device = PyLong_AsLong(index);
  if (device == -1 && PyErr_Occurred() != nullptr) return false;
  uint64_t torch = kLegacy;
  uint64_t cupy = kLegacy;
  if (device >= 0) {
    if (!find_frameworks()) return false;
    const bool has_torch = of_torch != nullptr;
    const bool has_cupy = of_cupy != nullptr;
    if (has_torch && !read_stream(PyObject_CallFunctionObjArgs(of_torch, index, nullptr), torch))
      return false;
    if (has_cupy && !ask_cupy(index, cupy, owner)) return false;
    if (!has_torch) torch = cupy;
    if (!has_cupy) cupy = torch;
  }
  if (torch == kLegacy) std::swap(torch, cupy);  // the first one does the work
  count = torch == cupy ? 1 : 2;
  streams = {std::bit_cast<gpb_stream>(torch), std::bit_cast<gpb_stream>(count == 2 ? cupy : 0)};
  return true;
}

bool CurrentStreams::read(PyObject* tuple) {
  Streams given;
  if (!given.read(tuple)) return false;
  *this = {{}, std::min<uint32_t>(given.size(), streams.size())};
  std::copy_n(given.data(), count, streams.begin());
  return true;
}

PyObject* CurrentStreams::tuple() const {
  constexpr std::array kFormats{"()", "(K)", "(KK)"};
  return Py_BuildValue(kFormats.at(count), std::bit_cast<unsigned long long>(streams[0]),
                       std::bit_cast<unsigned long long>(streams[1]));
}

bool add_stream_functions(PyObject* module) {
  static std::array<PyMethodDef, 3> functions{
      {{"current_streams", get_current_streams, METH_O, "The frameworks' streams on a device."},
       {"watch_frameworks", watch_frameworks, METH_VARARGS, "Takes sys.modules, and a finder."},
       {}}};
  return PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace gpb::python
