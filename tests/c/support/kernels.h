/* Each kernel spins for `delay_us` first, so that a missing wait shows. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

void launch_fill(struct CUstream_st* stream, int32_t* words, size_t count, int32_t value,
                 unsigned delay_us);
void launch_copy(struct CUstream_st* stream, int32_t* to, const int32_t* from, size_t count,
                 unsigned delay_us);

#ifdef __cplusplus
}
#endif
