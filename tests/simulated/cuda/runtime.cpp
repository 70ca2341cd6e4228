// What the C tests link to in place of CUDA's runtime and support/kernels.cu. The real runtime
// speaks to the driver through private tables, so it cannot run on this one.
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>

#include "support/kernels.h"
#pragma GCC visibility pop

#include <cstdlib>

#include "cuda/driver.hpp"

namespace {

template <class... Arguments>
cudaError_t call(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(simulated_function(name));
  return static_cast<cudaError_t>(function(arguments...));
}

/// As the runtime does, gives a thread with no context that of device 0.
template <class... Arguments>
cudaError_t in_context(const char* name, Arguments... arguments) {
  CUcontext context = nullptr;
  call("cuCtxGetCurrent", &context);
  if (context == nullptr) {
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxSetCurrent", context);
  }
  return call(name, arguments...);
}

CUfunction load(const char* kernel) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  in_context("cuModuleLoadData", &module, "");
  call("cuModuleGetFunction", &function, module, kernel);
  return function;
}

template <class... Arguments>
void launch(CUfunction kernel, CUstream stream, Arguments... arguments) {
  std::array pointers{static_cast<void*>(&arguments)...};
  if (in_context("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, stream, pointers.data(),
                 static_cast<void**>(nullptr)) != cudaSuccess) {
    simulated::complain("a test's kernel was not launched");
  }
}

}  // namespace

void launch_fill(CUstream_st* stream, int32_t* words, size_t count, int32_t value,
                 unsigned delay_us) {
  static CUfunction kernel = load("slow_fill");
  launch(kernel, stream, words, static_cast<int32_t>(count), value, delay_us);
}

void launch_copy(CUstream_st* stream, int32_t* to, const int32_t* from, size_t count,
                 unsigned delay_us) {
  static CUfunction kernel = load("slow_copy");
  launch(kernel, stream, to, from, static_cast<int32_t>(count), delay_us);
}

cudaError_t cudaDeviceSynchronize() { return in_context("cuCtxSynchronize"); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return in_context("cuStreamSynchronize", stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return in_context("cuStreamCreate", pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return in_context("cuStreamDestroy", stream); }

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned flags) {
  return in_context("cuMemHostAlloc", pHost, size, flags);
}

cudaError_t cudaFreeHost(void* ptr) { return in_context("cuMemFreeHost", ptr); }

cudaError_t cudaHostRegister(void* ptr, size_t size, unsigned flags) {
  return in_context("cuMemHostRegister", ptr, size, flags);
}

cudaError_t cudaHostUnregister(void* ptr) { return in_context("cuMemHostUnregister", ptr); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&attributes->type, &attributes->device};
  return in_context("cuPointerGetAttributes", 2U, asked.data(), answers.data(), ptr);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return in_context("cuStreamBeginCapture", stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return in_context("cuStreamEndCapture", stream, pGraph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
  return in_context("cuGraphInstantiateWithFlags", pGraphExec, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return in_context("cuGraphLaunch", graphExec, stream);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return in_context("cuGraphDestroy", graph); }

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return in_context("cuGraphExecDestroy", graphExec);
}
