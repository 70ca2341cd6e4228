# Names a compiler or a header that is too old, before it fails in some less clear way.
function(require_version what found oldest)
  if(found VERSION_LESS oldest)
    message(FATAL_ERROR "gpubaton needs ${what} ${oldest} or later, and found ${found}. ${ARGN}")
  endif()
endfunction()

set(other_compiler "Set CXX to a newer compiler, and configure a new build folder.")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  require_version(GCC ${CMAKE_CXX_COMPILER_VERSION} 11 ${other_compiler})
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  require_version(clang ${CMAKE_CXX_COMPILER_VERSION} 14 ${other_compiler})
endif()

file(STRINGS ${VULKAN_HPP_INCLUDE_DIR}/vulkan/vulkan_core.h lines REGEX "^#define VK_HEADER_VERSION")
string(REGEX REPLACE ".*VERSION ([0-9]+).*([0-9]+), ([0-9]+), VK_HEADER_VERSION.*" "\\2.\\3.\\1"
       found "${lines}")
require_version("Vulkan's headers" ${found} 1.3.204 "Set VULKAN_HPP_INCLUDE_DIR to newer ones.")

file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h line REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" number "${line}")
math(EXPR major "${number} / 1000")
math(EXPR minor "${number} % 1000 / 10")
require_version("CUDA's headers" ${major}.${minor} 12.0 "Set CUDA_INCLUDE_DIR to newer ones.")
