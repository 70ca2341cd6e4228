#include "api/call.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace gpb::api {
namespace {

constexpr uint32_t kMaxStructSize = 1024;

}  // namespace

uint32_t struct_size(const void* given, const char* name) {
  const uint32_t size = require(static_cast<const uint32_t*>(given), name);
  if (size == 0 || size % sizeof(uint32_t) != 0 || size > kMaxStructSize) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT, text(name, " has a struct_size of ", size),
                "set it to sizeof the struct");
  }
  return size;
}

void read_struct(const void* given, void* known, uint32_t known_size, const char* name) {
  const std::span bytes(static_cast<const uint8_t*>(given), struct_size(given, name));
  for (size_t offset = known_size; offset < bytes.size(); ++offset) {
    if (bytes[offset] != 0) {
      throw Error(GPB_ERROR_UNSUPPORTED,
                  text(name, " sets a field at byte ", offset, ", which gpubaton ", gpb_version(),
                       " does not know"),
                  "update the library");
    }
  }
  std::memcpy(known, given, std::min<size_t>(known_size, bytes.size()));
}

void write_struct(void* given, const void* known, uint32_t known_size) {
  const uint32_t size = *static_cast<const uint32_t*>(given);
  std::memset(given, 0, size);
  std::memcpy(given, known, std::min(known_size, size));
  *static_cast<uint32_t*>(given) = size;
}

void check_flags(uint32_t flags, uint32_t known, const char* name) {
  if ((flags & ~known) != 0) {
    throw Error(GPB_ERROR_INVALID_ARGUMENT,
                text(name, " has the unknown bits 0x", std::hex, flags & ~known));
  }
}

}  // namespace gpb::api
