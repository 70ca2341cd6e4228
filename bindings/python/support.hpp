// What the typemaps in native.i call. A function that fails has set a Python exception.
#pragma once

#include <Python.h>
#include <gpubaton/gpubaton.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace gpb::python {

// errors.cpp

/// `factory(status, operation, cause, remedy, driver, driver_code)` makes our exceptions.
void set_error_factory(PyObject* factory);
void raise_last_error();
void raise(gpb_status status, PyObject* cause);

// log.cpp

/// `receiver(level, message)` gets each message of the log, as bytes.
void set_log_receiver(PyObject* receiver);

// current_streams.cpp

/// CuPy's and PyTorch's current streams; the legacy one on the host, or if neither is used.
struct CurrentStreams {
  /// `owner` gets a reference to CuPy's stream object, unless that is the default stream.
  bool find(PyObject* index, PyObject** owner = nullptr);
  bool read(PyObject* tuple);
  PyObject* tuple() const;
  bool operator==(const CurrentStreams&) const = default;

  /// Null past `count`.
  std::array<gpb_stream, 2> streams;
  uint32_t count;
};

/// Adds `current_streams` and `watch_frameworks` to the module.
bool add_stream_functions(PyObject* module);

// types.cpp

struct Handle {
  PyObject ob_base;
  /// Kept after closing, so that the library can say that it was closed.
  gpb_object handle;
  bool open;
  /// Whether closing gives up the GIL.
  bool blocks;
  /// Whether the library has a reference to `kept` too, until it ends the object.
  bool lent;
  // These live until the handle has been closed.
  PyObject* kept;
  PyObject* streams;
  /// A weak reference to itself, which the collector is not told of, and so takes to be alive.
  PyObject* watcher;
  PyObject* weak_references;

  // Of a buffer or an image.
  /// Counts compute's turns that have ended.
  unsigned long long turn;
  /// In a turn, the streams that were current at its start.
  CurrentStreams current;
  /// In a plain turn, CuPy's object for one of those.
  PyObject* current_owner;
  /// Whether begin_plain_turn began it.
  bool plain;
};

inline Handle& as_handle(PyObject* self) { return *reinterpret_cast<Handle*>(self); }

/// Adds Handle, WithBlock and BufferExporter to the module.
bool add_types(PyObject* module);
/// A Handle that takes over the reference, also when this fails; None for NULL.
PyObject* own_handle(gpb_object handle, bool close_blocks = true);
inline PyObject* own_handle(gpb_pinned handle) { return own_handle(handle, false); }
inline PyObject* own_handle(gpb_allocation handle) { return own_handle(handle, false); }
/// Of a Handle, or NULL for None.
bool to_handle(PyObject* object, gpb_object& handle);

// turns.cpp: methods of a Handle

PyObject* begin_plain_turn(PyObject* self, PyObject* index);
PyObject* end_plain_turn(PyObject* self, PyObject* index);
PyObject* note_turn(PyObject* self, PyObject* current);
PyObject* forget_turn(PyObject* self, PyObject* unused);
PyObject* join_turn(PyObject* self, PyObject* stream);

// convert.cpp

bool to_stream(PyObject* object, gpb_stream& stream);

/// The items of a tuple, as a C array.
template <class Item, bool (*convert)(PyObject*, Item&)>
class Items {
 public:
  bool read(PyObject* tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0) return false;
    size_ = static_cast<uint32_t>(count);
    if (size_ > few_.size()) many_.resize(size_);
    for (uint32_t index = 0; index < size_; ++index) {
      if (!convert(PyTuple_GetItem(tuple, index), data()[index])) return false;
    }
    return true;
  }
  Item* data() { return many_.empty() ? few_.data() : many_.data(); }
  uint32_t size() const { return size_; }

 private:
  std::array<Item, 16> few_{};
  std::vector<Item> many_;
  uint32_t size_ = 0;
};
using Handles = Items<gpb_object, to_handle>;
using Streams = Items<gpb_stream, to_stream>;

bool to_integer(PyObject* object, const char* name, int64_t& value);
bool to_integer(PyObject* object, const char* name, uint64_t& value);
bool to_integer(PyObject* object, const char* name, int32_t& value);
bool to_integer(PyObject* object, const char* name, uint32_t& value);

bool to_layout(PyObject* object, gpb_layout& layout);
PyObject* shape_of(const gpb_layout& layout);
PyObject* from_layout(const gpb_layout& layout);

bool to_transfer(PyObject* object, gpb_transfer_desc& desc);

/// A gpb_array that holds a reference to its owner, which the library takes over on success.
class ArrayArgument {
 public:
  ArrayArgument() = default;
  ArrayArgument(const ArrayArgument&) = delete;
  ArrayArgument& operator=(const ArrayArgument&) = delete;
  ~ArrayArgument() { Py_XDECREF(owner_); }

  bool read(PyObject* tuple);
  void taken() { owner_ = nullptr; }

  gpb_array array{};

 private:
  std::array<int64_t, GPB_MAX_RANK> strides_{};
  PyObject* owner_ = nullptr;
};

// releases.cpp

/// Has a reference dropped soon. Needs neither the GIL nor a live interpreter.
void release_later(void* object);
/// Drops those references now.
void run_releases();

// capsules.cpp

/// (data, layout, strides in bytes, GPB_ARRAY_ flags). The capsule goes on owning its tensor.
PyObject* read_capsule(PyObject* capsule);
/// `stream_owner` is None, or keeps `stream` alive; then the tensor keeps it in turn.
PyObject* export_capsule(gpb_object object, uint32_t flags, gpb_stream stream,
                         PyObject* stream_owner);

// calls.cpp

/// Around a call into the library. Once that blocks, other threads run, and signals can end it.
class Call {
 public:
  enum class Gil : uint8_t {
    kKeep,    ///< Until the call blocks.
    kGiveUp,  ///< At once.
    kUnknown  ///< As kKeep, on a thread that may not have it.
  };

  explicit Call(Gil gil = Gil::kKeep);
  // Not noexcept: at exit, Python ends a daemon thread by unwinding it from in here.
  ~Call() noexcept(false);  // NOLINT(bugprone-unsafe-to-allow-exceptions)
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  static uint32_t on_wait(gpb_wait_stage stage);

 private:
  void give_up_gil();

  Call* outer_;
  Gil gil_;
  PyGILState_STATE before_{};
  PyThreadState* state_ = nullptr;
};

/// Only the main thread acts on signals.
void watch_waits(uint64_t main_thread_id);

}  // namespace gpb::python
