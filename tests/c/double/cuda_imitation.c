#include "cuda_imitation.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* uuids;
static int visible[8];
static int visible_count;
static char contexts[8];
static __thread char* current[16];
static __thread int depth;

static int start(void) {
  uuids = getenv("GPUBATON_DOUBLE_UUIDS");
  if (uuids == NULL) uuids = "000000000000000000000000000000aa";
  const int count = (int)strlen(uuids) / 32;
  const char* mask = getenv("CUDA_VISIBLE_DEVICES");
  for (const char* at = mask != NULL ? mask : "01234567"; *at != '\0'; ++at) {
    if (*at >= '0' && *at < '0' + count) visible[visible_count++] = *at - '0';
  }
  return visible_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

static int give(int* out, int value) {
  *out = value;
  return 0;
}
static int give_pointer(void** out, void* value) {
  *out = value;
  return 0;
}
static int succeed(void) { return 0; }
static int refuse(void) { return CUDA_ERROR_NOT_SUPPORTED; }
static int count_devices(int* count) { return give(count, visible_count); }
static int version(int* number) { return give(number, 13000); }
static int error_name(int code, void** name) {
  return give_pointer(name, code ? "an imitated error" : "");
}
static int device_name(char* name, int room, int device) {
  return snprintf(name, room, "Double %d", visible[device]) < 0;
}

static int device_uuid(unsigned char* uuid, int device) {
  for (size_t i = 0; i < 16; ++i) {
    const char* at = uuids + ((size_t)32 * visible[device]) + (2 * i);
    uuid[i] = (unsigned char)strtol((const char[]){at[0], at[1], '\0'}, NULL, 16);
  }
  return 0;
}

static int retain_context(void** context, int device) {
  return give_pointer(context, &contexts[device]);
}
static int current_context(void** context) { return give_pointer(context, current[depth]); }
static int push_context(char* context) { return give_pointer((void**)&current[++depth], context); }
static int pop_context(void** context) { return give_pointer(context, current[depth--]); }
static int current_device(int* device) {
  return depth > 0 ? give(device, (int)(current[depth] - contexts)) : CUDA_ERROR_INVALID_CONTEXT;
}
static int stream_context(const void* stream, void** context) {
  return stream ? current_context(context) : 1;
}
static int not_capturing(const void* stream, int* status) { return stream ? give(status, 0) : 1; }
static int stream_id(void* stream, void** id) { return give_pointer(id, stream); }
static int lasting_handle(void** handle) { return give_pointer(handle, contexts); }
static int new_handle(void** handle) { return give_pointer(handle, malloc(8)); }
static int allocate(void** memory, size_t bytes) { return give_pointer(memory, calloc(bytes, 1)); }
static int release(void* memory) {
  free(memory);
  return 0;
}
static int copy(void* to, const void* from, size_t bytes) {
  return memmove(to, from, bytes) == NULL;
}
static int set_bytes(void* to, int value, size_t count) { return memset(to, value, count) == NULL; }
static int set_words(unsigned* to, unsigned value, size_t count) {
  while (count > 0) to[--count] = value;
  return 0;
}

#define AS(name, function) {name, (void*)function}
static const struct {
  const char* name;
  void* function;
} functions[] = {
    AS("cuInit", start),
    AS("cuDriverGetVersion", version),
    AS("cuGetErrorName", error_name),
    AS("cuDeviceGetCount", count_devices),
    AS("cuDeviceGet", give),
    AS("cuDeviceGetName", device_name),
    AS("cuDeviceGetUuid", device_uuid),
    AS("cuDevicePrimaryCtxRetain", retain_context),
    AS("cuCtxGetCurrent", current_context),
    AS("cuCtxPushCurrent", push_context),
    AS("cuCtxPopCurrent", pop_context),
    AS("cuCtxGetDevice", current_device),
    AS("cuStreamGetCtx", stream_context),
    AS("cuStreamIsCapturing", not_capturing),
    AS("cuStreamGetId", stream_id),
    AS("cuStreamCreate", new_handle),
    AS("cuStreamDestroy", release),
    AS("cuEventCreate", lasting_handle),
    AS("cuModuleLoadData", lasting_handle),
    AS("cuModuleGetFunction", lasting_handle),
    AS("cuMemAlloc", allocate),
    AS("cuMemAllocAsync", allocate),
    AS("cuMemHostAlloc", allocate),
    AS("cuMemFree", release),
    AS("cuMemFreeAsync", release),
    AS("cuMemFreeHost", release),
    AS("cuMemHostGetDevicePointer", give_pointer),
    AS("cuMemcpyAsync", copy),
    AS("cuMemsetD8Async", set_bytes),
    AS("cuMemsetD32Async", set_words),
};

void* imitation_of(const char* name) {
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    if (strcmp(name, functions[i].name) == 0) return functions[i].function;
  }
  return strstr(name, "External") != NULL || strstr(name, "Graphics") != NULL ? (void*)refuse
                                                                              : (void*)succeed;
}
