// How a function of the simulated CUDA driver is written, and how it gets into cuGetProcAddress.
//
// A model is a function that returns nothing and throws a CUresult. It runs under the lock.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <bit>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>

#include "core/schedule.hpp"

namespace simulated::cuda {

struct Refusal {
  CUresult result;
};

[[noreturn]] inline void refuse(CUresult result) { throw Refusal{result}; }

inline void require(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) refuse(otherwise);
}

[[noreturn]] inline void not_modelled(const std::string& what) {
  complain(what + " is not modelled");
  refuse(CUDA_ERROR_NOT_SUPPORTED);
}

template <auto model>
struct Entry;

template <class... Arguments, void (*model)(Arguments...)>
struct Entry<model> {
  static CUresult call(Arguments... arguments) {
    const std::scoped_lock held(lock());
    try {
      model(arguments...);
      return CUDA_SUCCESS;
    } catch (const Refusal& refusal) {
      return refusal.result;
    }
  }
};

struct Function {
  const char* name;
  /// The CUDA version whose signature it has.
  int version;
  void* entry;
};

/// Makes `model` the driver's cu`name`, and checks its signature.
#define MODEL(name, version, model)                                                              \
  ::simulated::cuda::Function {                                                                  \
    "cu" #name, version, reinterpret_cast<void*>(PFN_cu##name##_v##version{&Entry<model>::call}) \
  }

/// Each file has one of these.
struct Models {
  Models(std::initializer_list<Function> functions) noexcept;
};

/// The live objects behind one type of handle.
template <class Object>
class Handles {
 public:
  template <class Handle>
  static void open(Handle* handle, std::shared_ptr<Object> object) {
    *handle = std::bit_cast<Handle>(object.get());
    all().emplace(object.get(), std::move(object));
  }

  template <class Handle>
  static const std::shared_ptr<Object>& get(Handle handle) {
    const auto found = all().find(std::bit_cast<Object*>(handle));
    if (found != all().end()) return found->second;
    complain(std::string("a handle is not that of a live ") + Object::kNoun);
    refuse(CUDA_ERROR_INVALID_HANDLE);
  }

  template <class Handle>
  static std::shared_ptr<Object> close(Handle handle) {
    return all().extract(get(handle).get()).mapped();
  }

  static auto& all() { return lasting<std::map<Object*, std::shared_ptr<Object>>>(); }
};

}  // namespace simulated::cuda

/// The entry of a modelled function, whatever its version. For the stand-ins of CUDA's runtime and
/// of CuPy.
SIMULATED_API void* simulated_function(const char* name);
