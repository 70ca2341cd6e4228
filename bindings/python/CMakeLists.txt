# The build tree gets an importable package, in python/gpubaton.
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_bin)
find_program(SWIG_EXECUTABLE swig HINTS ${python_bin})
find_package(SWIG 4.4 REQUIRED COMPONENTS python)

set(package ${PROJECT_BINARY_DIR}/python/gpubaton)
set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/native_wrap.cpp)
file(MAKE_DIRECTORY ${package})
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/gpubaton/*.h)
add_custom_command(
  OUTPUT ${wrapper} ${package}/_native.py
  COMMAND ${SWIG_EXECUTABLE} -python -c++ -Werror -interface _extension
          -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/bindings
          -outdir ${package} -o ${wrapper} ${CMAKE_CURRENT_SOURCE_DIR}/native.i
  DEPENDS native.i ../gpubaton.i ${headers})

file(GLOB support CONFIGURE_DEPENDS *.cpp)
Python_add_library(_extension MODULE USE_SABI 3.11 WITH_SOABI ${wrapper} ${support})
set_source_files_properties(${support} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra")
target_include_directories(_extension PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(_extension PRIVATE gpubaton)
# Hidden visibility alone leaves the standard library's symbols to meet those of other extensions.
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/extension.map)
target_link_options(_extension PRIVATE LINKER:--version-script=${version_script})
set_target_properties(_extension PROPERTIES
  LINK_DEPENDS ${version_script}
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN
  CXX_VISIBILITY_PRESET hidden)

# The Vulkan layer of gpubaton.pygfx. Its manifest lies beside it.
find_package(Threads REQUIRED)
set(layer ${CMAKE_CURRENT_SOURCE_DIR}/wgpu_layer)
add_library(gpubaton_wgpu_layer MODULE ${layer}/layer.c ${layer}/loans.c)
target_compile_options(gpubaton_wgpu_layer PRIVATE -Wall -Wextra)
target_include_directories(gpubaton_wgpu_layer SYSTEM PRIVATE ${VULKAN_HPP_INCLUDE_DIR})
target_link_libraries(gpubaton_wgpu_layer PRIVATE Threads::Threads)
target_link_options(gpubaton_wgpu_layer PRIVATE LINKER:--version-script=${layer}/layer.map)
set_target_properties(gpubaton_wgpu_layer PROPERTIES
  LINK_DEPENDS ${layer}/layer.map
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN
  C_VISIBILITY_PRESET hidden)
configure_file(${layer}/layer.json ${package}/wgpu_layer.json COPYONLY)
add_dependencies(_extension gpubaton_wgpu_layer)

file(GLOB modules CONFIGURE_DEPENDS LIST_DIRECTORIES true
     gpubaton/[a-z]* gpubaton/_[a-z]* gpubaton/*.py)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/libgpubaton.so.1 ${package}/libgpubaton.so.1 SYMBOLIC)

if(SKBUILD)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION gpubaton)
  install(TARGETS _extension gpubaton_wgpu_layer DESTINATION gpubaton)
  install(FILES ${package}/_native.py ${package}/wgpu_layer.json DESTINATION gpubaton)
  # A wheel cannot hold links, so the library goes in under its soname alone.
  install(PROGRAMS $<TARGET_FILE:gpubaton> DESTINATION gpubaton
          RENAME $<TARGET_SONAME_FILE_NAME:gpubaton>)
endif()
