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

template <class Function>
void find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
}

bool loads(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_LOCAL) != nullptr; }

}  // namespace

std::optional<WindowSystem> WindowSystem::current() {
  for (const Candidate& candidate : kCandidates) {
    void* library = dlopen(candidate.library, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    WindowSystem system{};
    find(library, candidate.current_context, system.get_context);
    find(library, candidate.get_proc, system.get_proc);
    find(library, "eglGetCurrentDisplay", system.get_display);
    find(library, "eglQueryContext", system.query_context);
    if (system.get_context != nullptr && system.get_proc != nullptr &&
        system.current_context() != nullptr) {
      return system;
    }
  }
  return std::nullopt;
}

void* WindowSystem::current_context() const {
  constexpr int kClientType = 0x3097;
  void* context = get_context();
  if (context == nullptr || query_context == nullptr) return context;
  int type = 0;
  return query_context(get_display(), context, kClientType, &type) != 0 ? context : nullptr;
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
