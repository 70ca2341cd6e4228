# Finds CUDA's headers and compiler: in NVIDIA's packages from PyPI, or else in a toolkit. The
# library links to nothing of CUDA's.
set(cuda_roots ${CUDAToolkit_ROOT})
if(Python_EXECUTABLE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
    OUTPUT_VARIABLE nvidia_packages ERROR_QUIET)
  list(TRANSFORM nvidia_packages APPEND /cu13)
  list(APPEND cuda_roots ${nvidia_packages})
endif()
list(APPEND cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)

find_path(CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ${cuda_roots} PATH_SUFFIXES include)
if(NOT CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "CUDA's headers (12.0 or later) were not found. Set CUDAToolkit_ROOT, or "
                      "`pip install 'cuda-toolkit[cccl,crt,cudart,nvcc,nvvm]==13.0.*'` "
                      "and set Python_EXECUTABLE.")
endif()
find_program(CUDA_NVCC nvcc HINTS ${CUDA_INCLUDE_DIR}/../bin REQUIRED)
