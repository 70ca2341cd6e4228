#include "cuda/driver.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace simulated::cuda {
namespace {

struct Table {
  std::map<std::string, Function> modelled;
  std::vector<std::string> missing;
};

template <size_t index>
CUresult fail_by_name() {
  const std::scoped_lock held(lock());
  complain(lasting<Table>().missing.at(index) + " is not modelled");
  return CUDA_ERROR_NOT_SUPPORTED;
}

/// A function pointer carries no name, so each missing function gets one of these.
constexpr auto kFailures = []<size_t... indices>(std::index_sequence<indices...>) {
  return std::array{&fail_by_name<indices>...};
}(std::make_index_sequence<64>());

void* find(const std::string& name, const int* version) {
  const std::scoped_lock held(lock());
  auto& [modelled, missing] = lasting<Table>();
  const auto found = modelled.find(name);
  std::string label = name;
  if (found != modelled.end()) {
    if (version == nullptr || *version == found->second.version) return found->second.entry;
    label += " of version " + std::to_string(*version);
  }
  const size_t index = std::ranges::find(missing, label) - missing.begin();
  if (index == missing.size()) missing.push_back(label);
  return reinterpret_cast<void*>(kFailures.at(index));
}

void error_name(CUresult result, const char** name) {
#define NAME(error)                          \
  {                                          \
    CUDA_ERROR_##error, "CUDA_ERROR_" #error \
  }
  constexpr std::pair<CUresult, const char*> kNames[] = {
      NAME(INVALID_VALUE),
      NAME(OUT_OF_MEMORY),
      NAME(NOT_INITIALIZED),
      NAME(NO_DEVICE),
      NAME(INVALID_DEVICE),
      NAME(INVALID_CONTEXT),
      NAME(ALREADY_MAPPED),
      NAME(NOT_MAPPED),
      NAME(INVALID_GRAPHICS_CONTEXT),
      NAME(UNSUPPORTED_PTX_VERSION),
      NAME(INVALID_HANDLE),
      NAME(NOT_READY),
      NAME(ILLEGAL_ADDRESS),
      NAME(HOST_MEMORY_ALREADY_REGISTERED),
      NAME(HOST_MEMORY_NOT_REGISTERED),
      NAME(NOT_SUPPORTED),
      NAME(STREAM_CAPTURE_UNSUPPORTED),
      NAME(STREAM_CAPTURE_INVALIDATED),
      NAME(STREAM_CAPTURE_IMPLICIT),
      NAME(UNKNOWN),
  };
#undef NAME
  const auto* found = std::ranges::find(kNames, result, [](auto entry) { return entry.first; });
  *name = found != std::end(kNames) ? found->second : nullptr;
  require(*name != nullptr);
}

void driver_version(int* version) { *version = 13000; }

const Models models{MODEL(GetErrorName, 6000, error_name),
                    MODEL(DriverGetVersion, 2020, driver_version)};

}  // namespace

Models::Models(std::initializer_list<Function> functions) noexcept {
  for (const Function& function : functions)
    lasting<Table>().modelled.emplace(function.name, function);
}

}  // namespace simulated::cuda

void* simulated_function(const char* name) { return simulated::cuda::find(name, nullptr); }

SIMULATED_API CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion,
                                        cuuint64_t /*flags*/,
                                        CUdriverProcAddressQueryResult* symbolStatus) {
  *pfn = simulated::cuda::find(symbol, &cudaVersion);
  if (symbolStatus != nullptr) *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
  return CUDA_SUCCESS;
}
