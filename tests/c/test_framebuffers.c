/* Batches of framebuffer reads, and fixed images. The formats are covered from Python. */
#include <cuda_runtime_api.h>

#include "support/kernels.h"
#include "support/rig.h"

enum { SIDE = 6, PIXELS = SIDE * SIDE, FRAMES = 20 };

static GLuint new_texture(GLenum internal, GLenum format, GLenum type) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexImage2D(GL_TEXTURE_2D, 0, (GLint)internal, SIDE, SIDE, 0, format, type, NULL);
  return name;
}

static GLuint new_framebuffer(GLuint ids) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, ids, 0);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D,
                         new_texture(GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT), 0);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  return framebuffer;
}

static void draw(GLuint framebuffer, int32_t id, float depth) {
  const GLint ids[4] = {id};
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glClearBufferiv(GL_COLOR, 0, ids);
  glClearBufferfv(GL_DEPTH, 0, &depth);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

static void read_ids(GLuint texture, int32_t* ids) {
  if (!gl_is_es()) {
    glGetTextureImage(texture, 0, GL_RED_INTEGER, GL_INT, PIXELS * 4, ids);
    return;
  }
  int32_t pixels[PIXELS][4];
  glBindFramebuffer(GL_FRAMEBUFFER, new_framebuffer(texture));
  glReadPixels(0, 0, SIDE, SIDE, GL_RGBA_INTEGER, GL_INT, pixels);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);
  for (int i = 0; i < PIXELS; ++i) ids[i] = pixels[i][0];
}

static gpb_array frame_at(void* data, gpb_dtype dtype) {
  return (gpb_array){
      .struct_size = sizeof(gpb_array), .data = data, .layout = {dtype, 2, {SIDE, SIDE}}};
}

static void a_batch_is_one_hand_off_that_each_stream_waits_for(void** state) {
  const Rig* rig = rig_of(state);
  const GLuint framebuffer = new_framebuffer(new_texture(GL_R32I, GL_RED_INTEGER, GL_INT));
  int32_t* ids = compute_log(rig, (size_t)FRAMES * PIXELS);
  int32_t* seen = compute_log(rig, (size_t)FRAMES * PIXELS);
  const uint64_t before = stats_now().handoffs;
  gpb_gl_batch batch = NULL;
  OK(gpb_gl_batch_begin(rig->graphics, &batch));
  for (int32_t frame = 0; frame < FRAMES; ++frame) {
    const gpb_array out = frame_at(ids + ((size_t)frame * PIXELS), GPB_INT32);
    draw(framebuffer, INT32_MAX - frame, 1);
    OK(gpb_gl_read_framebuffer(rig->graphics, framebuffer, 0, &out, NULL, rig->streams[1]));
  }
  if (rig->gpu) launch_fill(rig->streams[1], ids, (size_t)FRAMES * PIXELS, -1, 3000);
  OK(gpb_gl_batch_end(batch, rig->streams[0]));
  compute_copy(rig, 1, seen, ids, (size_t)FRAMES * PIXELS);
  if (rig->gpu) SUCCEEDS(cudaStreamSynchronize(rig->streams[1]));
  for (int i = 0; i < FRAMES * PIXELS; ++i) assert_int_equal(seen[i], INT32_MAX - (i / PIXELS));
  assert_int_equal(stats_now().handoffs - before, 1);
  REFUSED(gpb_gl_batch_end(batch, NULL), GPB_ERROR_INVALID_ARGUMENT, "already ended");

  /* Once it has ended, a read is its own again. */
  float distances[PIXELS] = {0};
  const gpb_array out = frame_at(distances, GPB_FLOAT32);
  const gpb_transfer_desc metres = {
      .struct_size = sizeof metres, .flags = GPB_TRANSFER_DISTANCE, .low = 1, .high = 3};
  draw(framebuffer, 0, 0.75F);
  OK(gpb_gl_read_framebuffer(rig->graphics, framebuffer, GPB_GL_DEPTH, &out, &metres, NULL));
  assert_float_equal(distances[PIXELS - 1], 2, 1e-6);
  OK(gpb_close(batch));
  compute_free_log(rig, ids);
  compute_free_log(rig, seen);
}

static void closing_a_batch_drops_its_reads(void** state) {
  const Rig* rig = rig_of(state);
  const GLuint framebuffer = new_framebuffer(new_texture(GL_R32I, GL_RED_INTEGER, GL_INT));
  int32_t ids[PIXELS] = {0};
  int releases = 0;
  gpb_array out = frame_at(ids, GPB_INT32);
  out.release = count_call;
  out.user = &releases;
  gpb_gl_batch batch = NULL;
  draw(framebuffer, 7, 1);
  OK(gpb_gl_batch_begin(rig->graphics, &batch));
  OK(gpb_gl_read_framebuffer(rig->graphics, framebuffer, 0, &out, NULL, NULL));
  REFUSED(gpb_gl_read_framebuffer(rig->graphics, framebuffer, 1, &out, NULL, NULL),
          GPB_ERROR_INVALID_ARGUMENT, "no colour attachment 1");
  assert_int_equal(releases, 0);
  OK(gpb_close(batch));
  assert_true(releases == 1 && ids[0] == 0);
  OK(gpb_gl_read_framebuffer(rig->graphics, framebuffer, 0, &out, NULL, NULL));
  assert_true(releases == 2 && ids[0] == 7);
}

static void a_fixed_texture_is_written_and_read(void** state) {
  const Rig* rig = rig_of(state);
  const GLuint name = new_texture(GL_R32I, GL_RED_INTEGER, GL_INT);
  gpb_image image = NULL;
  REFUSED(gpb_gl_wrap_image(rig->graphics, name, 4, &image), GPB_ERROR_INVALID_ARGUMENT, "flags");
  OK(gpb_gl_wrap_image(rig->graphics, name, GPB_GL_WRAP_FIXED, &image));
  int32_t ids[PIXELS] = {[PIXELS - 1] = -5};
  const gpb_array array = frame_at(ids, GPB_INT32);
  int32_t seen[PIXELS] = {0};
  OK(gpb_write(image, &array, NULL, rig->streams[0]));
  read_ids(name, seen);
  assert_memory_equal(seen, ids, sizeof ids);
  draw(new_framebuffer(name), 9, 1);
  OK(gpb_read(image, &array, NULL, rig->streams[1]));
  assert_int_equal(ids[0], 9);
  OK(gpb_close(image));
}

static bool is_gl(const Route* route) { return !route->vulkan && !route->wrapped; }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_batch_is_one_hand_off_that_each_stream_waits_for),
      cmocka_unit_test(closing_a_batch_drops_its_reads),
      cmocka_unit_test(a_fixed_texture_is_written_and_read)};
  return run_with_es(tests, COUNT(tests), is_gl);
}
