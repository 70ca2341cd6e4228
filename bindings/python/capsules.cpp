// DLPack tensors in Python capsules.
#include <array>
#include <memory>
#include <string>

#include "core/dlpack_abi.hpp"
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

PyObject* refuse(const char* why) {
  raise(GPB_ERROR_INVALID_ARGUMENT, PyUnicode_FromString(why));
  return nullptr;
}

bool find_dtype(const dlpack::Tensor& tensor, gpb_dtype& dtype) {
  constexpr std::array kKinds{"int", "uint", "float", "", "bfloat", "complex", "bool"};
  if (tensor.type_lanes != 1 || tensor.type_code >= kKinds.size()) return false;
  std::string name = kKinds.at(tensor.type_code);
  if (name != "bool" || tensor.type_bits != 8) name += std::to_string(tensor.type_bits);
  for (dtype = 0; gpb_dtype_name(dtype) != nullptr; ++dtype) {
    if (name == gpb_dtype_name(dtype)) return true;
  }
  return false;
}

PyObject* describe(const dlpack::Tensor& tensor, bool read_only) {
  gpb_layout layout{};
  if (!find_dtype(tensor, layout.dtype)) return refuse("the array's type is not supported");
  if (tensor.rank < 0 || tensor.rank > GPB_MAX_RANK) return refuse("an array has at most 8 axes");
  layout.rank = tensor.rank;
  gpb_layout strides{0, tensor.strides != nullptr ? layout.rank : 0, {}};
  for (int axis = 0; axis < tensor.rank; ++axis) {
    layout.shape[axis] = tensor.shape[axis];
    if (tensor.strides == nullptr) continue;
    // Some producers divide a negative stride as if it had no sign; wrapping around undoes that.
    strides.shape[axis] =
        static_cast<int64_t>(static_cast<uint64_t>(tensor.strides[axis]) * (tensor.type_bits / 8));
  }
  const unsigned long long data = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  return Py_BuildValue("KNNi", data, from_layout(layout), shape_of(strides), read_only ? 1 : 0);
}

}  // namespace

PyObject* read_capsule(PyObject* capsule) {
  using dlpack::Managed;
  using dlpack::ManagedVersioned;
  if (PyCapsule_IsValid(capsule, kName<Managed>) != 0) {
    return describe(static_cast<Managed*>(PyCapsule_GetPointer(capsule, kName<Managed>))->tensor,
                    false);
  }
  if (PyCapsule_IsValid(capsule, kName<ManagedVersioned>) == 0)
    return refuse("__dlpack__ gave no unused DLPack capsule");
  const auto* header =
      static_cast<ManagedVersioned*>(PyCapsule_GetPointer(capsule, kName<ManagedVersioned>));
  if (header->major != 1) return refuse("the array's DLPack version is not 1");
  return describe(header->tensor, (header->flags & dlpack::kReadOnly) != 0);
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
