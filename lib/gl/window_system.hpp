// EGL or GLX, as far as finding the current context goes. libepoxy aborts when it is called with no
// context or a missing library, so this is asked first, and does without it.
#pragma once

#include <optional>

namespace gpb::gl {

struct WindowSystem {
  /// The one that has a context current on this thread.
  static std::optional<WindowSystem> current();

  void* (*current_context)();
  void* (*get_proc)(const char* name);
};

/// Refuses unless the libraries that libepoxy will open are installed.
void require_gl_library();
void require_egl_library();

}  // namespace gpb::gl
