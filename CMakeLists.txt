cmake_minimum_required(VERSION 3.22...3.25)

# The version stands once, in the core header.
file(STRINGS include/gpubaton/gpubaton.h version_lines REGEX "^#define GPB_VERSION_")
list(TRANSFORM version_lines REPLACE "^#define [A-Z_]+ ([0-9]+).*" "\\1")
list(JOIN version_lines "." version)

project(gpubaton VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Share GPU memory between CUDA and OpenGL or Vulkan")

option(GPUBATON_PYTHON "Build the Python package (needs SWIG 4.4 and CMake 3.26)" OFF)
option(GPUBATON_TESTS "Build the tests, examples and benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
if(GPUBATON_PYTHON)
  if(CMAKE_VERSION VERSION_LESS 3.26)
    message(FATAL_ERROR "GPUBATON_PYTHON needs CMake 3.26 or later; `pip install .` brings its own.")
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)
endif()

add_subdirectory(lib)
if(NOT SKBUILD)
  add_subdirectory(pkgconfig)
endif()
if(GPUBATON_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(GPUBATON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
