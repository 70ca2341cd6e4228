// DLPack tensors in Python capsules.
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

template <class Header>
PyObject* wrap(void* tensor) {
  auto* header = static_cast<Header*>(tensor);
  PyObject* capsule = PyCapsule_New(header, kName<Header>, delete_if_unused<Header>);
  if (capsule == nullptr) header->deleter(header);
  return capsule;
}

}  // namespace

PyObject* export_capsule(gpb_object object, uint32_t flags, gpb_stream stream) {
  void* tensor = nullptr;
  gpb_status status = GPB_OK;
  {
    const WithoutGil unlocked(
        (flags & (GPB_DLPACK_COPY | GPB_DLPACK_COPY_TO_HOST | GPB_DLPACK_HOST_VIEW)) != 0);
    status = gpb_export_dlpack(object, flags, stream, &tensor);
  }
  if (status != GPB_OK) {
    raise_last_error();
    return nullptr;
  }
  return (flags & GPB_DLPACK_VERSIONED) != 0 ? wrap<dlpack::ManagedVersioned>(tensor)
                                             : wrap<dlpack::Managed>(tensor);
}

}  // namespace gpb::python
