/* A frame: CUDA fills a buffer with the frame number, and graphics copies its last word to a log,
 * which is checked. Each way of gpubaton's runs beside the raw driver calls that it stands for. */
#include <epoxy/egl.h>
#include <stdio.h>
#include <stdlib.h>

#include "raw.h"
#include "timing.h"

enum { FRAMES = 400, ROUNDS = 7, BURST = 10 };
/* Ways through the host run fewer frames. */
enum { COPIED_FRAMES = 20, SLOW_FRAMES = 10 };

static Rig gl = {.route = {.route = GPB_ROUTE_SHARED}};
static Rig vk = {.route = {.route = GPB_ROUTE_SHARED, .vulkan = true}};
static CUstream stream;
static size_t bytes;

/* A GL context, its log, and its staged route. */
typedef struct Context {
  EGLContext handle;
  GLuint log;
  Rig staged;
} Context;

/* gpubaton pins GL's mapping only in a context that it made. */
static Context headless;
static Context callers;

/* A way's own objects. */
typedef struct Way {
  const char* name;
  void (*open)(struct Way*);
  void (*frame)(struct Way*, uint32_t index);
  bool vulkan;
  bool in_callers_context;
  uint32_t frames; /* 0 for FRAMES */
  gpb_object buffer;
  GLuint name_in_gl;
  VkBuffer name_in_vulkan;
  CUdeviceptr pointer;
  void* host;
  CUgraphicsResource registration;
  RawTimeline timeline;
  RawMapping mapping;
} Way;

static const Context* current;
static gpb_buffer vk_log;
static VkCommandBuffer vk_commands[FRAMES];
static uint32_t stamp; /* differs between runs, so that a stale log cannot pass */

static void fill(CUdeviceptr pointer, uint32_t index) {
  CU(cuMemsetD32Async, pointer, stamp + index, bytes / 4, stream);
}

static void log_in_gl(const Way* way, uint32_t index) {
  glCopyNamedBufferSubData(way->name_in_gl, current->log, (GLintptr)bytes - 4, (GLintptr)index * 4,
                           4);
}

/* For a frame that goes both ways, GL puts the number in the first word, and CUDA passes it on to
 * the last. So the log is right only if each side saw the other's write. */
static void number_in_gl(const Way* way, uint32_t index) {
  const uint32_t number = stamp + index;
  glClearNamedBufferSubData(way->name_in_gl, GL_R32UI, 0, 4, GL_RED_INTEGER, GL_UNSIGNED_INT,
                            &number);
}

static void fill_and_pass_on(CUdeviceptr pointer) {
  enum { SPARED = 256 };
  CU(cuMemsetD32Async, pointer + SPARED, UINT32_MAX, (bytes - SPARED) / 4, stream);
  CU(cuMemcpyAsync, pointer + bytes - 4, pointer, 4, stream);
}

static void log_in_vulkan(const Way* way, uint32_t index) {
  static VkBuffer log;
  if (log == NULL) log = vk_buffer_of(vk_log);
  const VkBufferCopy word = {.srcOffset = bytes - 4, .dstOffset = (size_t)index * 4, .size = 4};
  vkCmdCopyBuffer(vk_commands[index], way->name_in_vulkan, log, 1, &word);
}

static VkCommandBuffer begin_commands(uint32_t index) {
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  SUCCEEDS(vkBeginCommandBuffer(vk_commands[index], &begin));
  return vk_commands[index];
}

static void open_plain_gl(Way* way) {
  glCreateBuffers(1, &way->name_in_gl);
  glNamedBufferData(way->name_in_gl, (GLsizeiptr)bytes, NULL, GL_DYNAMIC_DRAW);
}

/* ---- gpubaton ---- */

static void open_shared(Way* way) {
  way->buffer = rig_buffer(way->vulkan ? &vk : &gl, bytes / 4);
  way->pointer = (CUdeviceptr)words_of(way->buffer);
  if (way->vulkan) way->name_in_vulkan = vk_buffer_of(way->buffer);
  if (!way->vulkan) way->name_in_gl = gl_name_of(way->buffer);
}

static void wrap_in(Way* way, gpb_graphics graphics) {
  const gpb_layout all = {0};
  gpb_buffer buffer = NULL;
  open_plain_gl(way);
  OK(gpb_gl_wrap_buffer(graphics, way->name_in_gl, &all, 0, &buffer));
  way->buffer = buffer;
}

static void open_wrapped(Way* way) { wrap_in(way, gl.graphics); }
static void open_staged_wrapped(Way* way) { wrap_in(way, current->staged.graphics); }

static void open_staged(Way* way) {
  way->buffer = rig_buffer(&current->staged, bytes / 4);
  way->name_in_gl = gl_name_of(way->buffer);
}

static void compute_turn(const Way* way, uint32_t index) {
  OK(gpb_acquire(&way->buffer, 1, stream));
  fill(way->pointer ? way->pointer : (CUdeviceptr)words_of(way->buffer), index);
  OK(gpb_release(&way->buffer, 1));
}

static void our_gl_frame(Way* way, uint32_t index) {
  compute_turn(way, index);
  log_in_gl(way, index);
}

static void staged_frame(Way* way, uint32_t index) {
  number_in_gl(way, index);
  OK(gpb_acquire(&way->buffer, 1, stream));
  fill_and_pass_on((CUdeviceptr)words_of(way->buffer));
  OK(gpb_release(&way->buffer, 1));
  log_in_gl(way, index);
}

static void staged_fill_frame(Way* way, uint32_t index) {
  const uint32_t number = stamp + index;
  OK(gpb_fill(way->buffer, &number, sizeof number, stream));
  log_in_gl(way, index);
}

static void our_vulkan_frame(Way* way, uint32_t index) {
  compute_turn(way, index);
  VkCommandBuffer commands = begin_commands(index);
  gpb_submission submission = NULL;
  gpb_vulkan_sync sync = {.struct_size = sizeof sync};
  OK(gpb_vulkan_begin(vk.graphics, &way->buffer, 1, commands, &submission));
  log_in_vulkan(way, index);
  OK(gpb_vulkan_end(submission, commands, &sync));
  queue_submit(&vk.queue, commands, &sync);
  OK(gpb_vulkan_confirm(submission));
  OK(gpb_close(submission));
}

/* ---- The raw driver. gpubaton only supplies the memory and one timeline, before the clock starts.
 */

static void open_raw_timeline(Way* way) {
  open_shared(way);
  way->timeline = raw_timeline(vk.graphics);
}

static void raw_compute_turn(Way* way, uint32_t index) {
  raw_cuda_wait(&way->timeline, stream);
  fill(way->pointer, index);
  raw_cuda_signal(&way->timeline, stream);
}

static void raw_gl_frame(Way* way, uint32_t index) {
  raw_gl_signal(&way->timeline, 1, &way->name_in_gl);
  raw_compute_turn(way, index);
  raw_gl_wait(&way->timeline, 1, &way->name_in_gl);
  log_in_gl(way, index);
}

static void raw_barrier(const Way* way, VkCommandBuffer commands, uint32_t from, uint32_t to) {
  const VkBufferMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                         .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                         .srcQueueFamilyIndex = from,
                                         .dstQueueFamilyIndex = to,
                                         .buffer = way->name_in_vulkan,
                                         .size = VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                       0, NULL, 1, &barrier, 0, NULL);
}

static void raw_vulkan_frame(Way* way, uint32_t index) {
  raw_compute_turn(way, index);
  VkCommandBuffer commands = begin_commands(index);
  raw_barrier(way, commands, VK_QUEUE_FAMILY_EXTERNAL, vk.queue.vk.queue_family);
  log_in_vulkan(way, index);
  raw_barrier(way, commands, vk.queue.vk.queue_family, VK_QUEUE_FAMILY_EXTERNAL);
  const uint64_t filled = way->timeline.value;
  const uint32_t stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
  const gpb_vulkan_sync sync = {0,
                                1,
                                &way->timeline.in_vulkan,
                                &filled,
                                &stage,
                                way->timeline.in_vulkan,
                                ++way->timeline.value};
  queue_submit(&vk.queue, commands, &sync);
}

static void open_raw_registered(Way* way) {
  open_plain_gl(way);
  CUresult (*register_buffer)(CUgraphicsResource*, GLuint, unsigned) =
      driver_function("cuGraphicsGLRegisterBuffer");
  check_driver(register_buffer(&way->registration, way->name_in_gl, 0), "registering");
}

static void raw_registered_frame(Way* way, uint32_t index) {
  size_t size = 0;
  CU(cuGraphicsMapResources, 1, &way->registration, stream);
  CU(cuGraphicsResourceGetMappedPointer, &way->pointer, &size, way->registration);
  fill(way->pointer, index);
  CU(cuGraphicsUnmapResources, 1, &way->registration, stream);
  log_in_gl(way, index);
}

/* ---- Through the host, with memory that is allocated once ---- */

static void open_pageable(Way* way) {
  open_plain_gl(way);
  CU(cuMemAlloc, &way->pointer, bytes);
  way->host = calloc(bytes, 1);
}

static void open_pinned(Way* way) {
  open_plain_gl(way);
  CU(cuMemAlloc, &way->pointer, bytes);
  CU(cuMemHostAlloc, &way->host, bytes, 0);
}

static void host_frame(Way* way, uint32_t index) {
  fill(way->pointer, index);
  CU(cuMemcpyDtoHAsync, way->host, way->pointer, bytes, stream);
  CU(cuStreamSynchronize, stream);
  glNamedBufferSubData(way->name_in_gl, 0, (GLsizeiptr)bytes, way->host);
  log_in_gl(way, index);
}

static void open_mapped(Way* way) {
  glCreateBuffers(1, &way->name_in_gl);
  glNamedBufferStorage(way->name_in_gl, (GLsizeiptr)bytes, NULL, GL_DYNAMIC_STORAGE_BIT);
  CU(cuMemAlloc, &way->pointer, bytes);
  way->mapping = raw_mapping(bytes);
}

static void mapped_frame(Way* way, uint32_t index) {
  fill(way->pointer, index);
  raw_to_gl(&way->mapping, way->pointer, way->name_in_gl, stream);
  log_in_gl(way, index);
}

static void mapped_frame_both_ways(Way* way, uint32_t index) {
  number_in_gl(way, index);
  raw_to_cuda(&way->mapping, way->name_in_gl, way->pointer, stream);
  fill_and_pass_on(way->pointer);
  raw_to_gl(&way->mapping, way->pointer, way->name_in_gl, stream);
  log_in_gl(way, index);
}

/* ---- Contexts ---- */

static void make_current(const Context* context) {
  if (context != current)
    assert_true(
        eglMakeCurrent(eglGetCurrentDisplay(), EGL_NO_SURFACE, EGL_NO_SURFACE, context->handle));
  current = context;
}

static void open_context(Context* context, EGLContext handle) {
  const gpb_graphics_desc staged = {.struct_size = sizeof staged, .route = GPB_ROUTE_STAGED};
  context->handle = handle;
  make_current(context);
  OK(gpb_gl_attach(&staged, &context->staged.graphics));
  glCreateBuffers(1, &context->log);
  glNamedBufferData(context->log, (GLsizeiptr)FRAMES * 4, NULL, GL_STATIC_COPY);
}

static void enter(const Way* way) { make_current(way->in_callers_context ? &callers : &headless); }

/* ---- Timing ---- */

static void finish(const Way* way) {
  if (way->vulkan) SUCCEEDS(vkQueueWaitIdle(vk.queue.vk.queue));
  if (!way->vulkan) glFinish();
}

static void check_log(const Way* way, uint32_t frames) {
  uint32_t seen[FRAMES];
  if (way->vulkan) OK(gpb_buffer_download(vk_log, seen, sizeof seen));
  if (way->vulkan) SUCCEEDS(vkResetCommandPool(vk.queue.vk.device, vk.queue.pool, 0));
  if (!way->vulkan) glGetNamedBufferSubData(current->log, 0, sizeof seen, seen);
  for (uint32_t i = 0; i < frames; ++i) {
    if (seen[i] == stamp + i) continue;
    fprintf(stderr, "%s: frame %u is wrong\n", way->name, i);
    exit(1);
  }
  stamp += FRAMES;
}

static double pipelined_us(Way* way, uint32_t frames) {
  const double start = now_us();
  for (uint32_t i = 0; i < frames; ++i) way->frame(way, i);
  finish(way);
  const double each = (now_us() - start) / frames;
  check_log(way, frames);
  return each;
}

/* The time inside one frame's calls, in bursts so short that none of it is back-pressure. */
static double host_us(Way* way, uint32_t frames) {
  double times[FRAMES];
  for (uint32_t i = 0; i < frames; ++i) {
    const double start = now_us();
    way->frame(way, i);
    times[i] = now_us() - start;
    if (i % BURST == BURST - 1) finish(way);
  }
  finish(way);
  check_log(way, frames);
  return median(times, frames);
}

static void compare_at(size_t size) {
  Way ways[] = {
      {.name = "GL shared, raw driver", .open = open_raw_timeline, .frame = raw_gl_frame},
      {.name = "GL shared, gpubaton", .open = open_shared, .frame = our_gl_frame},
      {.name = "GL registered, raw driver",
       .open = open_raw_registered,
       .frame = raw_registered_frame},
      {.name = "GL registered, gpubaton", .open = open_wrapped, .frame = our_gl_frame},
      {.name = "Vulkan, raw driver",
       .open = open_raw_timeline,
       .frame = raw_vulkan_frame,
       .vulkan = true},
      {.name = "Vulkan, gpubaton", .open = open_shared, .frame = our_vulkan_frame, .vulkan = true},
      {.name = "GL through pageable memory",
       .open = open_pageable,
       .frame = host_frame,
       .frames = SLOW_FRAMES},
      {.name = "GL through pinned memory",
       .open = open_pinned,
       .frame = host_frame,
       .frames = SLOW_FRAMES},
      {.name = "GL through a mapping",
       .open = open_mapped,
       .frame = mapped_frame,
       .frames = COPIED_FRAMES},
      {.name = "GL staged, gpb_fill",
       .open = open_staged,
       .frame = staged_fill_frame,
       .frames = COPIED_FRAMES},
      {.name = "GL through a mapping, both ways",
       .open = open_mapped,
       .frame = mapped_frame_both_ways,
       .frames = COPIED_FRAMES},
      {.name = "GL staged, gpubaton",
       .open = open_staged,
       .frame = staged_frame,
       .frames = COPIED_FRAMES},
      {.name = "GL staged, wrapped",
       .open = open_staged_wrapped,
       .frame = staged_frame,
       .frames = COPIED_FRAMES},
      {.name = "GL staged, caller's context",
       .open = open_staged,
       .frame = staged_frame,
       .frames = SLOW_FRAMES,
       .in_callers_context = true},
  };
  double pipelined[COUNT(ways)][ROUNDS];
  double host[COUNT(ways)][ROUNDS];
  bytes = size;
  for (size_t i = 0; i < COUNT(ways); ++i) {
    enter(&ways[i]);
    ways[i].open(&ways[i]);
  }
  for (int round = 0; round < ROUNDS; ++round) {
    for (size_t i = 0; i < COUNT(ways); ++i) {
      const uint32_t frames = ways[i].frames != 0 ? ways[i].frames : FRAMES;
      enter(&ways[i]);
      host[i][round] = host_us(&ways[i], frames / 2);
      pipelined[i][round] = pipelined_us(&ways[i], frames);
    }
  }
  printf("\n%-32zu %14s %14s\n", size / 1024, "pipelined, us", "host time, us");
  for (size_t i = 0; i < COUNT(ways); ++i) {
    printf("%-32s %14.1f %14.2f\n", ways[i].name, median(pipelined[i], ROUNDS),
           median(host[i], ROUNDS));
  }
}

int main(void) {
  rig_open(&gl);
  rig_open(&vk);
  stream = gl.streams[0];
  open_context(&headless, eglGetCurrentContext());
  assert_true(eglBindAPI(EGL_OPENGL_API));
  open_context(&callers,
               eglCreateContext(eglGetCurrentDisplay(), EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL));
  vk_log = rig_buffer(&vk, FRAMES);
  for (int i = 0; i < FRAMES; ++i) vk_commands[i] = queue_record(&vk.queue);
  SUCCEEDS(vkResetCommandPool(vk.queue.vk.device, vk.queue.pool, 0));
  printf("Medians of %d interleaved rounds. The heading is the buffer's size in KiB.\n", ROUNDS);
  compare_at((size_t)64 << 10);
  compare_at((size_t)32 << 20);
  return 0;
}
