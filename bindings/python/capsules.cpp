// DLPack tensors in Python capsules.
#include <algorithm>
#include <memory>

#include "core/arrays/dlpack_abi.hpp"
#include "support.hpp"

namespace gpb::python {
namespace {

template <class Header>
constexpr const char* kName = "dltensor";
template <>
constexpr const char* kName<dlpack::ManagedVersioned> = "dltensor_versioned";

/// A consumer renames the capsule when it takes the tensor over.
template <class Header>
void delete_if_unused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kName<Header>) == 0) return;
  auto* header = static_cast<Header*>(PyCapsule_GetPointer(capsule, kName<Header>));
  header->deleter(header);
}

/// The library's tensor, and a Python object that has to outlive it.
template <class Header>
struct Export {
  Header header;
  Header* original;
  PyObject* kept;
};

template <class Header>
PyObject* wrap(void* tensor, PyObject* kept) {
  auto* original = static_cast<Header*>(tensor);
  auto* made = new (std::nothrow) Export<Header>{*original, original, nullptr};
  if (made == nullptr) {
    original->deleter(original);
    return PyErr_NoMemory();
  }
  if (kept != Py_None) made->kept = Py_NewRef(kept);
  Header* header = &made->header;
  header->context = made;
  header->deleter = [](Header* dropped) {
    const std::unique_ptr<Export<Header>> ours(static_cast<Export<Header>*>(dropped->context));
    const Call call(Call::Gil::kUnknown);  // the last array over closed memory waits for the GPU
    ours->original->deleter(ours->original);
    if (ours->kept != nullptr) release_later(ours->kept);
  };
  PyObject* capsule = PyCapsule_New(header, kName<Header>, delete_if_unused<Header>);
  if (capsule == nullptr) header->deleter(header);
  return capsule;
}

}  // namespace

PyObject* read_capsule(PyObject* capsule) {
  const char* name = kName<dlpack::ManagedVersioned>;
  const bool versioned = PyCapsule_IsValid(capsule, name) != 0;
  if (!versioned) name = kName<dlpack::Managed>;
  if (PyCapsule_IsValid(capsule, name) == 0) {
    raise(GPB_ERROR_INVALID_ARGUMENT,
          PyUnicode_FromString("__dlpack__ gave no unused DLPack capsule"));
    return nullptr;
  }
  gpb_dlpack_info info{};
  info.struct_size = sizeof info;
  if (gpb_describe_dlpack(PyCapsule_GetPointer(capsule, name), versioned ? GPB_DLPACK_VERSIONED : 0,
                          &info) != GPB_OK) {
    raise_last_error();
    return nullptr;
  }
  gpb_layout strides{0, info.layout.rank, {}};
  std::ranges::copy(info.strides, strides.shape);
  return Py_BuildValue("NNNI", PyLong_FromVoidPtr(info.data), from_layout(info.layout),
                       shape_of(strides), info.flags);
}

PyObject* export_capsule(gpb_object object, uint32_t flags, gpb_stream stream,
                         PyObject* stream_owner) {
  if (stream_owner != Py_None) flags |= GPB_DLPACK_LASTING_STREAM;
  void* tensor = nullptr;
  gpb_status status = GPB_OK;
  {
    const bool copies = (flags & (GPB_DLPACK_COPY | GPB_DLPACK_COPY_TO_HOST)) != 0;
    const Call call(copies ? Call::Gil::kGiveUp : Call::Gil::kKeep);
    status = gpb_export_dlpack(object, flags, stream, &tensor);
  }
  if (status != GPB_OK) {
    raise_last_error();
    return nullptr;
  }
  return (flags & GPB_DLPACK_VERSIONED) != 0 ? wrap<dlpack::ManagedVersioned>(tensor, stream_owner)
                                             : wrap<dlpack::Managed>(tensor, stream_owner);
}

}  // namespace gpb::python
