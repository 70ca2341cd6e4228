# Makes feed/Gpubaton.VERSION.nupkg in the build folder, from an installed gpubaton.
cmake_minimum_required(VERSION 3.26)
project(gpubaton_csharp LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(gpubaton REQUIRED)
find_program(SWIG_EXECUTABLE swig HINTS ${root}/.venv/bin)
find_package(SWIG 4.4 REQUIRED COMPONENTS csharp)
find_program(DOTNET_EXECUTABLE dotnet REQUIRED)

get_target_property(include gpubaton::gpubaton INTERFACE_INCLUDE_DIRECTORIES)
list(GET include 0 include)
file(GLOB headers CONFIGURE_DEPENDS ${include}/gpubaton/*.h)
add_custom_command(
  OUTPUT native_wrap.cpp Generated.cs
  COMMAND ${SWIG_EXECUTABLE} -csharp -c++ -Werror -namespace Gpubaton -dllimport gpubaton_csharp
          -I${include} -I${root}/bindings -outdir . -outfile Generated.cs -o native_wrap.cpp
          ${PROJECT_SOURCE_DIR}/native.i
  DEPENDS native.i ../gpubaton.i ${headers}
  VERBATIM)

add_library(gpubaton_csharp MODULE native_wrap.cpp)
target_compile_features(gpubaton_csharp PRIVATE cxx_std_20)
target_compile_options(gpubaton_csharp PRIVATE -O1)
target_include_directories(gpubaton_csharp PRIVATE ${root}/lib)
target_link_libraries(gpubaton_csharp PRIVATE gpubaton::gpubaton)
set_target_properties(gpubaton_csharp PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY native
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN
  CXX_VISIBILITY_PRESET hidden)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(runtime linux-arm64)
else()
  set(runtime linux-x64)
endif()

# A package cannot hold links, so the library goes in under its soname alone.
set(package feed/Gpubaton.${gpubaton_VERSION}.nupkg)
file(GLOB sources CONFIGURE_DEPENDS *.cs)
add_custom_command(
  OUTPUT ${package}
  COMMAND ${CMAKE_COMMAND} -E rm -rf feed
  COMMAND ${CMAKE_COMMAND} -E make_directory feed
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpubaton::gpubaton>
          native/$<TARGET_SONAME_FILE_NAME:gpubaton::gpubaton>
  COMMAND ${DOTNET_EXECUTABLE} pack ${PROJECT_SOURCE_DIR}/Gpubaton.csproj --nologo -v quiet
          --disable-build-servers --source ${PROJECT_BINARY_DIR}/feed -o ${PROJECT_BINARY_DIR}/feed
          --artifacts-path ${PROJECT_BINARY_DIR}/artifacts -p:Version=${gpubaton_VERSION}
          -p:NativeDir=${PROJECT_BINARY_DIR} -p:NativeRuntime=${runtime}
  DEPENDS gpubaton_csharp $<TARGET_FILE:gpubaton::gpubaton> Generated.cs Gpubaton.csproj ${sources}
  VERBATIM)
add_custom_target(nupkg ALL DEPENDS ${package})
