pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(EPOXY REQUIRED IMPORTED_TARGET epoxy)
pkg_check_modules(VULKAN REQUIRED IMPORTED_TARGET vulkan)
find_package(Threads REQUIRED)
add_compile_options(-Wall -Wextra)

# The static runtime opens the driver at first use, so these programs also start without a GPU.
find_library(CUDA_RUNTIME cudart_static HINTS ${CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64 REQUIRED)
add_library(cuda_runtime INTERFACE)
target_include_directories(cuda_runtime SYSTEM INTERFACE ${CUDA_INCLUDE_DIR})
target_link_libraries(cuda_runtime INTERFACE ${CUDA_RUNTIME} stdc++ Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(simulated)
add_subdirectory(c)

file(GLOB benchmarks CONFIGURE_DEPENDS bench/bench_*.c)
foreach(source ${benchmarks})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source} bench/raw.c bench/timing.c)
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
endforeach()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpubaton cuda_runtime PkgConfig::VULKAN m)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples)
endforeach()

# The renderer includes its shaders as arrays of SPIR-V.
find_program(GLSLANG glslangValidator REQUIRED)
foreach(stage vert frag)
  set(shader ${PROJECT_SOURCE_DIR}/docs/examples/vulkan_renderer.${stage})
  set(header ${CMAKE_CURRENT_BINARY_DIR}/shaders/vulkan_renderer.${stage}.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${GLSLANG} --quiet -V --vn ${stage}_spirv -o ${header} ${shader}
    DEPENDS ${shader}
    VERBATIM)
  target_sources(vulkan_renderer PRIVATE ${header})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shaders)
target_include_directories(vulkan_renderer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shaders)
