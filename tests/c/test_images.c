/* Images and strided arrays through the C ABI. The formats and kinds are covered from Python. */
#include "support/rig.h"

enum { WIDTH = 7, HEIGHT = 5 };

static gpb_image new_image(const Rig* rig) {
  gpb_image image = NULL;
  if (rig->route.wrapped) {
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RG32I, WIDTH, HEIGHT);
    OK(gpb_gl_wrap_texture(rig->graphics, name, &image));
  } else {
    const gpb_image_desc desc = {.struct_size = sizeof desc,
                                 .dtype = GPB_INT32,
                                 .channels = 2,
                                 .width = WIDTH,
                                 .height = HEIGHT};
    OK(gpb_image_create(rig->graphics, &desc, &image));
  }
  return image;
}

static void planar_array_is_written_flipped_and_read_back(void** state) {
  const Rig* rig = rig_of(state);
  const gpb_object batch[] = {new_image(rig)};
  int32_t* planes = compute_log(rig, (size_t)2 * HEIGHT * WIDTH);
  for (int i = 0; i < 2 * HEIGHT * WIDTH; ++i) planes[i] = i;
  int releases = 0;
  const int64_t strides[] = {(int64_t)4 * WIDTH, 4, (int64_t)4 * WIDTH * HEIGHT};
  gpb_array array = {.struct_size = sizeof array,
                     .data = planes,
                     .layout = {GPB_INT32, 3, {HEIGHT, WIDTH, 2}},
                     .strides = strides,
                     .release = count_call,
                     .user = &releases};
  gpb_transfer_desc transfer = {.struct_size = sizeof transfer, .flags = GPB_TRANSFER_FLIP};
  OK(gpb_write(batch[0], &array, &transfer, rig->streams[0]));
  int32_t seen[HEIGHT][WIDTH][2];
  OK(gpb_image_download(batch[0], 0, seen, sizeof seen));
  assert_int_equal(seen[0][3][1], (((2 * HEIGHT) - 1) * WIDTH) + 3);
  assert_int_equal(seen[HEIGHT - 1][1][0], 1);
  OK(gpb_wait(batch, 1, GPB_FOREVER));
  assert_int_equal(releases, 1);

  transfer.x = 1;
  REFUSED(gpb_write(batch[0], &array, &transfer, NULL), GPB_ERROR_INVALID_ARGUMENT,
          "(5, 6, 2) int32");
  transfer.width = WIDTH;
  REFUSED(gpb_write(batch[0], &array, &transfer, NULL), GPB_ERROR_OUT_OF_RANGE, "along x");
  const int64_t hostile[] = {INT64_MIN, 4, 4};
  array.strides = hostile;
  REFUSED(gpb_write(batch[0], &array, NULL, NULL), GPB_ERROR_OUT_OF_RANGE, "overflows");
  REFUSED(gpb_image_download(batch[0], 1, seen, sizeof seen), GPB_ERROR_OUT_OF_RANGE, "no level 1");
  assert_int_equal(releases, 1);

  double wide[HEIGHT][WIDTH][2] = {0};
  const gpb_array out = {
      .struct_size = sizeof out, .data = wide, .layout = {GPB_FLOAT64, 3, {HEIGHT, WIDTH, 2}}};
  gpb_bounds bounds = {.struct_size = sizeof bounds};
  OK(gpb_read(batch[0], &out, NULL, rig->streams[1]));
  OK(gpb_min_max(NULL, &out, 2, 0, NULL, &bounds));
  assert_true(wide[HEIGHT - 1][1][0] == 1 && bounds.min[1] == HEIGHT * WIDTH &&
              bounds.max[0] == (HEIGHT * WIDTH) - 1);
  compute_finish(rig);
  compute_free_log(rig, planes);
  OK(gpb_close(batch[0]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(planar_array_is_written_flipped_and_read_back)};
  return run_with_es(tests, COUNT(tests), NULL);
}
