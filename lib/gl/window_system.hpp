// EGL or GLX, as far as finding the current context goes. libepoxy aborts when it is called with no
// context or a missing library, so this is asked first, and does without it.
#pragma once

#include <optional>

namespace gpb::gl {

struct WindowSystem {
  /// The one that has a context current on this thread.
  static std::optional<WindowSystem> current();

  /// Null if there is none, or if its EGL display was terminated, as toolkits do at exit. Such a
  /// context stays current, but libepoxy aborts when it next looks up a function.
  void* current_context() const;

  void* (*get_context)();
  void* (*get_proc)(const char* name);
  /// EGL only.
  void* (*get_display)();
  unsigned (*query_context)(void* display, void* context, int attribute, int* value);
};

/// Refuses unless the libraries that libepoxy will open are installed.
void require_gl_library();
void require_egl_library();

}  // namespace gpb::gl
