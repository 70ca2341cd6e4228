/* A timeline semaphore as a program without gpubaton would use it. gpubaton only creates it. */
#pragma once

#include <cuda.h>

#include "support/rig.h"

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
