#include "timing.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((double)now.tv_sec * 1e6) + ((double)now.tv_nsec / 1e3);
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

double median(double* values, size_t count) {
  qsort(values, count, sizeof *values, compare);
  return values[count / 2];
}

void* driver_function(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library != NULL ? dlsym(library, name) : NULL;
  if (function == NULL) check_driver(CUDA_ERROR_NOT_FOUND, name);
  return function;
}

void check_driver(CUresult result, const char* name) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "%s gave CUDA error %d\n", name, result);
  exit(1);
}
