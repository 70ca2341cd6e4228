#pragma once

#include "gl/window_system.hpp"

namespace gpb::gl {

/// Looks up every GL function that we call. libepoxy would do so at its first call, and abort if
/// the EGL display had been terminated by then, as toolkits do at exit with their context still
/// current.
void resolve_functions(const WindowSystem& system);

}  // namespace gpb::gl
