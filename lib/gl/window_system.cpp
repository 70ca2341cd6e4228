#include "gl/window_system.hpp"

#include <dlfcn.h>

#include <array>

#include "core/error.hpp"

namespace gpb::gl {
namespace {

struct Candidate {
  const char* library;
  const char* current_context;
  const char* get_proc;
};

constexpr std::array<Candidate, 3> kCandidates = {{
    {"libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"},
    {"libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"},
    {"libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"},
}};

bool loads(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != nullptr; }

}  // namespace

std::optional<WindowSystem> WindowSystem::current() {
  for (const Candidate& candidate : kCandidates) {
    void* library = dlopen(candidate.library, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    const WindowSystem system{
        reinterpret_cast<void* (*)()>(dlsym(library, candidate.current_context)),
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, candidate.get_proc))};
    if (system.current_context != nullptr && system.get_proc != nullptr &&
        system.current_context() != nullptr) {
      return system;
    }
  }
  return std::nullopt;
}

void require_gl_library() {
  if (!loads("libGL.so.1") && !loads("libOpenGL.so.0")) {
    throw Error(GPB_ERROR_UNAVAILABLE, "neither libGL.so.1 nor libOpenGL.so.0 is installed",
                "install one; on Debian and Ubuntu the package is libopengl0");
  }
}

void require_egl_library() {
  if (!loads("libEGL.so.1")) {
    throw Error(GPB_ERROR_UNAVAILABLE, "libEGL.so.1 is not installed",
                "install it; on Debian and Ubuntu the package is libegl1");
  }
}

}  // namespace gpb::gl
