// An EGL driver that is the Mesa at $SIMULATED_GPU_MESA, but for three functions.
#include <dlfcn.h>
#include <glvnd/libeglabi.h>

#include <cstdlib>

#include "core/settings.hpp"

namespace simulated::gl {
namespace {

void* (*find_in_mesa)(const char* name);

template <class Result, class... Arguments>
Result call_mesa(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(find_in_mesa(name))(arguments...);
}

/// gpubaton registers objects with NVIDIA's GL alone.
const char* get_string(unsigned which) {
  constexpr unsigned kVendor = 0x1F00;
  return which == kVendor ? "NVIDIA, simulated" : call_mesa<const char*>("glGetString", which);
}

/// Whether the test has asked for `function` to fail. If so, this sets GL's error.
bool fails(std::string_view function) {
  const char* asked = std::getenv("SIMULATED_GL_FAILS");
  if (asked == nullptr || asked != function) return false;
  call_mesa<void>("glDisable", 0U);
  return true;
}

void signal_semaphore(unsigned semaphore, unsigned buffer_count, const unsigned* buffers,
                      unsigned texture_count, const unsigned* textures, const unsigned* layouts) {
  if (fails("glSignalSemaphoreEXT")) return;
  call_mesa<void>("glSignalSemaphoreEXT", semaphore, buffer_count, buffers, texture_count, textures,
                  layouts);
}

/// Of two waits for one semaphore in one batch, zink drops the second, whatever its value.
void wait_semaphore(unsigned semaphore, unsigned buffer_count, const unsigned* buffers,
                    unsigned texture_count, const unsigned* textures, const unsigned* layouts) {
  if (fails("glWaitSemaphoreEXT")) return;
  call_mesa<void>("glWaitSemaphoreEXT", semaphore, buffer_count, buffers, texture_count, textures,
                  layouts);
  // Only a batch with some work in it is flushed.
  constexpr unsigned kTimestamp = 0x8E28;
  unsigned query = 0;
  call_mesa<void>("glGenQueries", 1, &query);
  call_mesa<void>("glQueryCounter", query, kTimestamp);
  call_mesa<void>("glFlush");
  call_mesa<void>("glDeleteQueries", 1, &query);
}

void* find(const char* name) {
  if (name == std::string_view("glGetString")) return reinterpret_cast<void*>(get_string);
  if (name == std::string_view("glWaitSemaphoreEXT"))
    return reinterpret_cast<void*>(wait_semaphore);
  if (name == std::string_view("glSignalSemaphoreEXT"))
    return reinterpret_cast<void*>(signal_semaphore);
  return find_in_mesa(name);
}

}  // namespace
}  // namespace simulated::gl

// NOLINTNEXTLINE(bugprone-reserved-identifier): glvnd's name for it
SIMULATED_API EGLBoolean __egl_Main(uint32_t version, const __EGLapiExports* exports,
                                    __EGLvendorInfo* vendor, __EGLapiImports* imports) {
  void* mesa = dlopen(std::getenv("SIMULATED_GPU_MESA"), RTLD_LAZY);
  const auto start = mesa != nullptr
                         ? reinterpret_cast<__PFNEGLMAINPROC>(dlsym(mesa, __EGL_MAIN_PROTO_NAME))
                         : nullptr;
  if (start == nullptr || start(version, exports, vendor, imports) == EGL_FALSE) return EGL_FALSE;
  simulated::gl::find_in_mesa = imports->getProcAddress;
  imports->getProcAddress = simulated::gl::find;
  return EGL_TRUE;
}
