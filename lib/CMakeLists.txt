include(cuda/toolkit.cmake)
pkg_check_modules(EPOXY REQUIRED IMPORTED_TARGET epoxy)
find_path(VULKAN_HPP_INCLUDE_DIR vulkan/vulkan_raii.hpp HINTS $ENV{VULKAN_SDK}/include)
if(NOT VULKAN_HPP_INCLUDE_DIR)
  message(FATAL_ERROR "gpubaton needs Vulkan's headers 1.3.204 or later, and found no "
                      "vulkan/vulkan_raii.hpp. Install them, or set VULKAN_HPP_INCLUDE_DIR.")
endif()
include(versions.cmake)
find_package(Threads REQUIRED)

# Most of a file's time goes into headers, so each top folder compiles as one unit. Its files must
# therefore not reuse each other's file-local names.
option(GPUBATON_UNITY "Compile each top folder of lib/ as one unit" ON)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
foreach(source ${sources})
  string(REGEX MATCH "^[^/]+" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

include(cuda/ptx/kernels.cmake)

add_library(gpubaton SHARED ${sources})
add_library(gpubaton::gpubaton ALIAS gpubaton)

target_include_directories(gpubaton
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gpubaton SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${VULKAN_HPP_INCLUDE_DIR})
target_compile_definitions(gpubaton PRIVATE GPB_VERSION_STRING="${PROJECT_VERSION}" EGL_NO_X11)
target_compile_options(gpubaton PRIVATE -Wall -Wextra -Wpedantic)
target_link_libraries(gpubaton PRIVATE PkgConfig::EPOXY Threads::Threads ${CMAKE_DL_LIBS})

# nodelete: an exported tensor's deleter may run after the last dlclose.
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/gpubaton.map)
target_link_options(gpubaton PRIVATE
  LINKER:--version-script=${version_script} LINKER:--no-undefined LINKER:-z,nodelete)
set_target_properties(gpubaton PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  INTERPROCEDURAL_OPTIMIZATION_RELEASE ON
  UNITY_BUILD ${GPUBATON_UNITY}
  UNITY_BUILD_MODE GROUP
  LINK_DEPENDS ${version_script})
