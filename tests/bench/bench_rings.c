/* Rings, batches and a second process. CUDA fills the end of each buffer with the frame number, and
 * GL copies its last word to a log, which is checked. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "raw.h"
#include "timing.h"

enum { FRAMES = 480, ROUNDS = 7, MOST = 1000, FILLED = 64 << 10 };

static Rig gl = {.route = {.route = GPB_ROUTE_SHARED}};
static Rig vk = {.route = {.route = GPB_ROUTE_SHARED, .vulkan = true}};
static CUstream stream;
static GLuint gl_log;
static uint32_t stamp = 1; /* differs between runs, so that a stale log cannot pass */
static int to_producer;

typedef struct Way {
  const char* name;
  void (*frame)(struct Way*, uint32_t index);
  uint32_t count; /* slots, or buffers in a frame */
  bool waits;     /* for each frame */
  size_t bytes;
  gpb_object buffers[MOST];
  GLuint names[MOST];
  CUdeviceptr pointers[MOST];
  RawTimeline timelines[GPB_MAX_SLOTS];
  gpb_ring ring;
} Way;

static void fill(const Way* way, uint32_t which, uint32_t index) {
  CU(cuMemsetD32Async, way->pointers[which] + way->bytes - FILLED, stamp + index, FILLED / 4,
     stream);
}

static void log_word(const Way* way, uint32_t which, size_t at) {
  glCopyNamedBufferSubData(way->names[which], gl_log, (GLintptr)way->bytes - 4, (GLintptr)at * 4,
                           4);
}

static void raw_ring(Way* way, uint32_t index) {
  const uint32_t slot = index % way->count;
  RawTimeline* timeline = &way->timelines[slot];
  raw_cuda_wait(timeline, stream);
  fill(way, slot, index);
  raw_cuda_signal(timeline, stream);
  raw_gl_wait(timeline, 1, &way->names[slot]);
  log_word(way, slot, index);
  raw_gl_signal(timeline, 1, &way->names[slot]);
}

static void produce(const Way* way, uint32_t index) {
  uint32_t slot = 0;
  OK(gpb_ring_acquire(way->ring, GPB_FOREVER, stream, &slot));
  fill(way, slot, index);
  OK(gpb_ring_release(way->ring, 0));
}

static void draw(const Way* way, uint32_t index) {
  gpb_frame frame = {.struct_size = sizeof frame};
  OK(gpb_ring_begin(way->ring, 0, GPB_FOREVER, &frame));
  log_word(way, frame.slot, index);
  OK(gpb_ring_end(way->ring));
}

static void our_ring(Way* way, uint32_t index) {
  produce(way, index);
  draw(way, index);
}

static void two_processes(Way* way, uint32_t index) {
  const uint32_t order[] = {way->count, stamp};
  if (index == 0 && write(to_producer, order, sizeof order) < 0) exit(1);
  draw(way, index);
}

/* With many buffers, 16 of them are filled and logged, so that the hand-off is what grows. */
static uint32_t touched(const Way* way) {
  if (way->ring != NULL || way->frame == raw_ring) return 1;
  return way->count < 16 ? way->count : 16;
}

static void raw_batch(Way* way, uint32_t index) {
  raw_gl_signal(way->timelines, way->count, way->names);
  raw_cuda_wait(way->timelines, stream);
  for (uint32_t i = 0; i < touched(way); ++i) fill(way, i, index);
  raw_cuda_signal(way->timelines, stream);
  raw_gl_wait(way->timelines, way->count, way->names);
  for (uint32_t i = 0; i < touched(way); ++i) log_word(way, i, (index * touched(way)) + i);
}

static void our_batch(Way* way, uint32_t index) {
  OK(gpb_acquire(way->buffers, way->count, stream));
  for (uint32_t i = 0; i < touched(way); ++i) fill(way, i, index);
  OK(gpb_release(way->buffers, way->count));
  for (uint32_t i = 0; i < touched(way); ++i) log_word(way, i, (index * touched(way)) + i);
}

/* ---- The other process ---- */

typedef union Descriptors {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int) * GPB_MAX_PARCEL_HANDLES)];
} Descriptors;

static void pass_parcel(int socket, gpb_parcel* parcel, bool sends) {
  Descriptors control = {0};
  int* fds = (int*)CMSG_DATA(&control.header);
  struct iovec bytes = {parcel, sizeof *parcel};
  struct msghdr message = {.msg_iov = &bytes,
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof control};
  if (sends) {
    control.header =
        (struct cmsghdr){CMSG_LEN(sizeof(int) * parcel->handle_count), SOL_SOCKET, SCM_RIGHTS};
    message.msg_controllen = CMSG_SPACE(sizeof(int) * parcel->handle_count);
    for (uint32_t i = 0; i < parcel->handle_count; ++i) fds[i] = (int)parcel->handles[i].value;
  }
  if ((sends ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0)) <= 0) exit(1);
  for (uint32_t i = 0; i < parcel->handle_count; ++i) parcel->handles[i].value = fds[i];
}

static void serve_as_producer(int socket) {
  static Way ways[2];
  for (size_t i = 0; i < COUNT(ways); ++i) {
    gpb_parcel parcel = {0};
    gpb_object ring = NULL;
    gpb_ring_info info = {.struct_size = sizeof info};
    pass_parcel(socket, &parcel, false);
    OK(gpb_parcel_open(NULL, &parcel, &ring));
    OK(gpb_ring_get_info(ring, &info));
    ways[i] = (Way){.count = info.slot_count, .bytes = FILLED, .ring = ring};
    for (uint32_t slot = 0; slot < info.slot_count; ++slot) {
      OK(gpb_ring_get_slot(ring, slot, &ways[i].buffers[slot]));
      ways[i].pointers[slot] = (CUdeviceptr)words_of(ways[i].buffers[slot]);
    }
  }
  SUCCEEDS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (uint32_t order[2]; read(socket, order, sizeof order) > 0;) {
    stamp = order[1];
    for (uint32_t i = 0; i < FRAMES; ++i) produce(&ways[order[0] != ways[0].count], i);
  }
  _exit(0);
}

/* ---- Timing ---- */

static void open_way(Way* way) {
  if (way->bytes == 0) way->bytes = FILLED;
  for (uint32_t i = 0; i < way->count; ++i) {
    way->buffers[i] = rig_buffer(&gl, way->bytes / 4);
    way->names[i] = gl_name_of(way->buffers[i]);
    way->pointers[i] = (CUdeviceptr)words_of(way->buffers[i]);
    if (way->frame == raw_ring || (way->frame == raw_batch && i == 0))
      way->timelines[i] = raw_timeline(vk.graphics);
  }
  if (way->frame != our_ring && way->frame != two_processes) return;
  OK(gpb_ring_create(way->buffers, way->count, GPB_RING_EVERY, &way->ring));
  if (way->frame == our_ring) return;
  gpb_parcel parcel = {.struct_size = sizeof parcel};
  OK(gpb_parcel_create(way->ring, &parcel));
  pass_parcel(to_producer, &parcel, true);
}

static double frame_us(Way* way) {
  static uint32_t seen[FRAMES * 16];
  const uint32_t frames = way->waits ? FRAMES / 8 : FRAMES;
  const double start = now_us();
  for (uint32_t i = 0; i < frames; ++i) {
    way->frame(way, i);
    if (way->waits) glFinish();
  }
  glFinish();
  const double each = (now_us() - start) / frames;
  glGetNamedBufferSubData(gl_log, 0, sizeof seen, seen);
  for (uint32_t i = 0; i < frames * touched(way); ++i) {
    if (seen[i] == stamp + (i / touched(way))) continue;
    fprintf(stderr, "%s: frame %u is wrong\n", way->name, i / touched(way));
    exit(1);
  }
  stamp += FRAMES;
  return each;
}

#define WAY(title, function, ...) {.name = title, .frame = function, .count = __VA_ARGS__}
static Way ways[] = {
    WAY("ring of 2, raw driver", raw_ring, 2),
    WAY("ring of 2, gpubaton", our_ring, 2),
    WAY("ring of 3, raw driver", raw_ring, 3),
    WAY("ring of 3, gpubaton", our_ring, 3),
    WAY("ring of 3, two processes", two_processes, 3),
    WAY("ring of 8, raw driver", raw_ring, 8),
    WAY("ring of 8, gpubaton", our_ring, 8),
    WAY("ring of 8, two processes", two_processes, 8),
    WAY("16 buffers, raw driver", raw_batch, 16, .waits = true),
    WAY("16 buffers, gpubaton", our_batch, 16, .waits = true),
    WAY("100 buffers, raw driver", raw_batch, 100, .waits = true),
    WAY("100 buffers, gpubaton", our_batch, 100, .waits = true),
    WAY("1000 buffers, raw driver", raw_batch, MOST, .waits = true),
    WAY("1000 buffers, gpubaton", our_batch, MOST, .waits = true),
    WAY("one of 64 KiB, gpubaton", our_batch, 1, .waits = true),
    WAY("one of 256 MiB, gpubaton", our_batch, 1, .waits = true, .bytes = 256 << 20),
    WAY("one of 8 GiB, gpubaton", our_batch, 1, .waits = true, .bytes = (size_t)8 << 30),
};

int main(void) {
  int sockets[2];
  SUCCEEDS(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
  const bool is_producer = fork() == 0;
  close(sockets[is_producer]);
  if (is_producer) serve_as_producer(sockets[0]);
  to_producer = sockets[1];

  rig_open(&gl);
  rig_open(&vk);
  stream = gl.streams[0];
  glCreateBuffers(1, &gl_log);
  glNamedBufferData(gl_log, (GLsizeiptr)FRAMES * 16 * 4, NULL, GL_STATIC_COPY);
  printf(
      "Microseconds a frame, medians of %d interleaved rounds. Rings are pipelined, and the "
      "rest\nwait for each frame.\n",
      ROUNDS);
  /* The large ones come afterwards, in case their mere presence costs the others something. */
  const size_t groups[] = {0, 10, COUNT(ways)};
  for (size_t group = 0; group < 2; ++group) {
    double times[COUNT(ways)][ROUNDS];
    for (size_t i = groups[group]; i < groups[group + 1]; ++i) open_way(&ways[i]);
    for (int round = 0; round < ROUNDS; ++round) {
      for (size_t i = groups[group]; i < groups[group + 1]; ++i)
        times[i][round] = frame_us(&ways[i]);
    }
    for (size_t i = groups[group]; i < groups[group + 1]; ++i)
      printf("%-28s %8.1f\n", ways[i].name, median(times[i], ROUNDS));
  }
  return 0;
}
