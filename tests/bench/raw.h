/* What a program without gpubaton would write. */
#pragma once

#include <cuda.h>

#include "support/rig.h"

/* gpubaton only creates the semaphore. */
typedef struct RawTimeline {
  VkSemaphore in_vulkan;
  CUexternalSemaphore in_cuda;
  GLuint in_gl;
  uint64_t value; /* the last that was signalled */
} RawTimeline;

/* Needs a GL context current. */
RawTimeline raw_timeline(gpb_graphics vulkan);
void raw_cuda_wait(const RawTimeline* timeline, CUstream stream);
void raw_cuda_signal(RawTimeline* timeline, CUstream stream);
void raw_gl_wait(const RawTimeline* timeline, GLuint count, const GLuint* buffers);
void raw_gl_signal(RawTimeline* timeline, GLuint count, const GLuint* buffers);

enum { RAW_MOST_PIECES = 8 };

/* The best way through the host that we know: a GL buffer that stays mapped, and that CUDA has
 * pinned. No byte passes through the CPU, and the two sides copy different pieces at once. */
typedef struct RawMapping {
  GLuint name;
  char* address;
  size_t pieces;
  size_t piece_bytes;
  CUevent in_cuda[RAW_MOST_PIECES];
  GLsync in_gl[RAW_MOST_PIECES];
} RawMapping;

RawMapping raw_mapping(size_t bytes);
void raw_to_gl(RawMapping* mapping, CUdeviceptr from, GLuint to, CUstream stream);
/* `raw_to_gl` must come between two of these, since that waits for CUDA to have read the mapping.
 */
void raw_to_cuda(RawMapping* mapping, GLuint from, CUdeviceptr to, CUstream stream);
