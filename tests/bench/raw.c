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

RawMapping raw_mapping(size_t bytes) {
  const GLbitfield access =
      GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  RawMapping made = {.pieces = bytes >> 20 >= RAW_MOST_PIECES ? RAW_MOST_PIECES : 1};
  made.piece_bytes = bytes / made.pieces;
  glCreateBuffers(1, &made.name);
  glNamedBufferStorage(made.name, (GLsizeiptr)bytes, NULL, access | GL_CLIENT_STORAGE_BIT);
  made.address = glMapNamedBufferRange(made.name, 0, (GLsizeiptr)bytes, access);
  CU(cuMemHostRegister, made.address, bytes, 0);
  for (size_t i = 0; i < made.pieces; ++i)
    CU(cuEventCreate, &made.in_cuda[i], CU_EVENT_DISABLE_TIMING);
  return made;
}

static void copy_in_gl(RawMapping* mapping, size_t piece, GLuint from, GLuint to) {
  const GLintptr at = (GLintptr)(piece * mapping->piece_bytes);
  glCopyNamedBufferSubData(from, to, at, at, (GLsizeiptr)mapping->piece_bytes);
  glDeleteSync(mapping->in_gl[piece]);
  mapping->in_gl[piece] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glFlush();
}

static void wait_for_gl(RawMapping* mapping, size_t piece) {
  if (mapping->in_gl[piece] == NULL) return;
  while (glClientWaitSync(mapping->in_gl[piece], 0, 1000000000) == GL_TIMEOUT_EXPIRED) {
  }
  glDeleteSync(mapping->in_gl[piece]);
  mapping->in_gl[piece] = NULL;
}

void raw_to_gl(RawMapping* mapping, CUdeviceptr from, GLuint to, CUstream stream) {
  const size_t bytes = mapping->piece_bytes;
  for (size_t i = 0; i < mapping->pieces; ++i) {
    wait_for_gl(mapping, i);
    CU(cuMemcpyDtoHAsync, mapping->address + (i * bytes), from + (i * bytes), bytes, stream);
    CU(cuEventRecord, mapping->in_cuda[i], stream);
  }
  for (size_t i = 0; i < mapping->pieces; ++i) {
    CU(cuEventSynchronize, mapping->in_cuda[i]);
    copy_in_gl(mapping, i, mapping->name, to);
  }
}

void raw_to_cuda(RawMapping* mapping, GLuint from, CUdeviceptr to, CUstream stream) {
  const size_t bytes = mapping->piece_bytes;
  for (size_t i = 0; i < mapping->pieces; ++i) copy_in_gl(mapping, i, from, mapping->name);
  for (size_t i = 0; i < mapping->pieces; ++i) {
    wait_for_gl(mapping, i);
    CU(cuMemcpyHtoDAsync, to + (i * bytes), mapping->address + (i * bytes), bytes, stream);
  }
}
