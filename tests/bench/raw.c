#include "raw.h"

#include <epoxy/egl.h>

#include "timing.h"

enum { TIMELINE_VALUE = 0x9595, SEMAPHORE_TYPE = 0x95B3, TIMELINE = 0x95B5 };

static int export_semaphore(gpb_semaphore semaphore) {
  gpb_os_handle handle;
  OK(gpb_semaphore_export(semaphore, &handle));
  return (int)handle.value;
}

RawTimeline raw_timeline(gpb_graphics vulkan) {
  gpb_semaphore semaphore = NULL;
  OK(gpb_vulkan_create_semaphore(vulkan, GPB_SEMAPHORE_TIMELINE, &semaphore));
  RawTimeline made = {.in_vulkan = vk_semaphore_of(semaphore)};
  const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC desc = {
      .type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
      .handle.fd = export_semaphore(semaphore)};
  CU(cuImportExternalSemaphore, &made.in_cuda, &desc);
  const GLint type = TIMELINE;
  ((void (*)(GLsizei, GLuint*))eglGetProcAddress("glCreateSemaphoresNV"))(1, &made.in_gl);
  ((void (*)(GLuint, GLenum, const GLint*))eglGetProcAddress("glSemaphoreParameterivNV"))(
      made.in_gl, SEMAPHORE_TYPE, &type);
  glImportSemaphoreFdEXT(made.in_gl, GL_HANDLE_TYPE_OPAQUE_FD_EXT, export_semaphore(semaphore));
  return made;
}

void raw_cuda_wait(const RawTimeline* timeline, CUstream stream) {
  const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait = {.params.fence.value = timeline->value};
  CU(cuWaitExternalSemaphoresAsync, &timeline->in_cuda, &wait, 1, stream);
}

void raw_cuda_signal(RawTimeline* timeline, CUstream stream) {
  const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal = {.params.fence.value = ++timeline->value};
  CU(cuSignalExternalSemaphoresAsync, &timeline->in_cuda, &signal, 1, stream);
}

void raw_gl_wait(const RawTimeline* timeline, GLuint count, const GLuint* buffers) {
  glSemaphoreParameterui64vEXT(timeline->in_gl, TIMELINE_VALUE, &timeline->value);
  glWaitSemaphoreEXT(timeline->in_gl, count, buffers, 0, NULL, NULL);
}

void raw_gl_signal(RawTimeline* timeline, GLuint count, const GLuint* buffers) {
  ++timeline->value;
  glSemaphoreParameterui64vEXT(timeline->in_gl, TIMELINE_VALUE, &timeline->value);
  glSignalSemaphoreEXT(timeline->in_gl, count, buffers, 0, NULL, NULL);
  glFlush();
}
