/* What the C benchmarks share: a clock, medians, and the raw driver. */
#pragma once

#include <cuda.h>
#include <stddef.h>

double now_us(void);
/* Sorts `values`. */
double median(double* values, size_t count);

void* driver_function(const char* name);
void check_driver(CUresult result, const char* name);

/* Calls the driver directly, without a link to it. cuda.h's macros pick the symbol's version. */
#define CU(function, ...) CU_EXPANDED(function, __VA_ARGS__)
#define CU_EXPANDED(function, ...)                                         \
  do {                                                                     \
    static __typeof__(function)* found;                                    \
    if (!found) found = (__typeof__(function)*)driver_function(#function); \
    check_driver(found(__VA_ARGS__), #function);                           \
  } while (0)
