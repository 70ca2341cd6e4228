# One library is CUDA's driver, the Vulkan layer and EGL's driver, since they share a schedule.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(simulated_gpu SHARED ${sources})
set(folder ${CMAKE_CURRENT_BINARY_DIR}/driver)
set_target_properties(simulated_gpu PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(simulated_gpu PRIVATE
  . ../c ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(simulated_gpu SYSTEM PUBLIC ${CUDA_INCLUDE_DIR})
target_compile_definitions(simulated_gpu PRIVATE EGL_NO_X11)
target_link_libraries(simulated_gpu PRIVATE PkgConfig::EPOXY Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(simulated_gpu PRIVATE LINKER:-z,nodelete)
target_precompile_headers(simulated_gpu PRIVATE core/schedule.hpp <algorithm> <span> <thread>)

file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libsimulated_gpu.so ${folder}/libcuda.so.1 SYMBOLIC)
configure_file(vulkan/layer.json ${folder}/layer.json COPYONLY)
