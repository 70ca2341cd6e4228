add_custom_command(
  OUTPUT kernels.o
  COMMAND ${CUDA_NVCC} -c -O2 -arch=compute_75 -Xcompiler -fPIC -o kernels.o
          ${CMAKE_CURRENT_SOURCE_DIR}/support/kernels.cu
  DEPENDS support/kernels.cu support/kernels.h)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support} ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC _GNU_SOURCE)
target_link_libraries(test_support
  PUBLIC gpubaton cuda_runtime PkgConfig::CMOCKA PkgConfig::EPOXY PkgConfig::VULKAN)

file(GLOB suites CONFIGURE_DEPENDS test_*.c test_*.cpp)
foreach(source ${suites})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Too long for every run: tests/python/test_soak.py runs it on a GPU.
add_executable(soak soak.c)
target_link_libraries(soak PRIVATE test_support)

add_subdirectory(double)
