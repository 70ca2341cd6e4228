#include "core/device.hpp"

#include <sys/mman.h>

#include "core/error.hpp"

namespace gpb {

void Device::refuse_capture(Stream stream, const char* what) {
  if (capturing(stream)) {
    throw Error(GPB_ERROR_CAPTURING, text(what, " cannot be captured in a CUDA graph"),
                "make this call outside the capture, and replay the graph inside each turn");
  }
}

Memory allocate_host_memory(uint64_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw Error(GPB_ERROR_OUT_OF_MEMORY, text("cannot allocate ", bytes, " bytes of host memory"));
  }
  return {static_cast<std::byte*>(pages), [bytes](std::byte* start) { munmap(start, bytes); }};
}

}  // namespace gpb
