/* Several borrowed arrays in one hand-off. */
#include "support/rig.h"

enum { WORDS = 64, ARRAYS = 3, FRAMES = 4 };

static const gpb_layout kLayout = {GPB_INT32, 1, {WORDS}};

static gpb_array array_of(gpb_allocation memory) {
  return (gpb_array){.struct_size = sizeof(gpb_array), .data = words_of(memory), .layout = kLayout};
}

/* Each frame refills the arrays, and `own` if it is not NULL, with no wait on the host. */
static void draw_frames(const Rig* rig, gpb_buffer own) {
  gpb_allocation memory[ARRAYS];
  gpb_object objects[ARRAYS + 1] = {[ARRAYS] = own};
  const uint32_t count = ARRAYS + (own != NULL);
  gpb_buffer log = rig_buffer(rig, (size_t)2 * FRAMES * count);
  const uint64_t before = stats_now().handoffs;
  for (int i = 0; i < ARRAYS; ++i) {
    OK(gpb_drawable_allocate(NULL, &kLayout, &memory[i]));
    const gpb_array array = array_of(memory[i]);
    gpb_buffer loan = NULL;
    OK(gpb_borrow(rig->graphics, &array, GPB_BORROW_LATER, rig->streams[0], &loan));
    objects[i] = loan;
  }
  for (uint32_t frame = 0; frame < FRAMES; ++frame) {
    if (own != NULL) OK(gpb_acquire(&objects[ARRAYS], 1, rig->streams[0]));
    for (uint32_t i = 0; i < count; ++i) {
      compute_fill(rig, 0, i < ARRAYS ? (gpb_buffer)memory[i] : own,
                   (int32_t)((frame * count) + i));
    }
    OK(gpb_lend(objects, count, rig->streams[0]));
    for (uint32_t i = 0; i < count; ++i) {
      gpb_share_info info = {.struct_size = sizeof info};
      OK(gpb_get_share_info(objects[i], &info));
      const size_t first = info.offset / 4;
      graphics_log_two(rig, FORM_EXPLICIT, objects[i], first, first + WORDS - 1, log,
                       (frame * count) + i);
      if (i < ARRAYS) OK(gpb_end_borrow(objects[i], rig->streams, 1));
    }
  }
  assert_int_equal(stats_now().handoffs - before, FRAMES);
  int32_t seen[2 * FRAMES * (ARRAYS + 1)];
  OK(gpb_buffer_download(log, seen, sizeof *seen * 2 * FRAMES * count));
  for (uint32_t i = 0; i < 2 * FRAMES * count; ++i) assert_int_equal(seen[i], i / 2);
  compute_finish(rig);
  for (uint32_t i = 0; i < count; ++i) rig_drop(rig, objects[i]);
  for (int i = 0; i < ARRAYS; ++i) OK(gpb_close(memory[i]));
  rig_drop(rig, log);
}

static void arrays_go_over_together(void** state) { draw_frames(rig_of(state), NULL); }

static void arrays_go_over_with_a_release(void** state) {
  const Rig* rig = rig_of(state);
  draw_frames(rig, rig_buffer(rig, WORDS));
}

static void misuse_is_named(void** state) {
  const Rig* rig = rig_of(state);
  gpb_allocation plain = NULL;
  gpb_allocation drawable = NULL;
  gpb_buffer loan = NULL;
  OK(gpb_allocation_create(NULL, &kLayout, NULL, rig->streams[0], &plain));
  OK(gpb_drawable_allocate(NULL, &kLayout, &drawable));
  gpb_array array = array_of(plain);
  REFUSED(gpb_borrow(rig->graphics, &array, GPB_BORROW_LATER, NULL, &loan), GPB_ERROR_UNSUPPORTED,
          "would have to be copied");
  OK(gpb_borrow(rig->graphics, &array, 0, rig->streams[0], &loan));
  gpb_object objects[] = {loan, rig_buffer(rig, WORDS)};
  for (size_t i = 0; i < COUNT(objects); ++i) {
    REFUSED(gpb_lend(&objects[i], 1, NULL), GPB_ERROR_INVALID_ARGUMENT, "neither acquired nor");
  }
  rig_drop(rig, loan);

  array = array_of(drawable);
  REFUSED(gpb_borrow(rig->graphics, &array, GPB_BORROW_LATER | GPB_BORROW_BEGIN, NULL, &loan),
          GPB_ERROR_INVALID_ARGUMENT, "excludes");
  OK(gpb_borrow(rig->graphics, &array, GPB_BORROW_BEGIN, rig->streams[0], &loan));
  objects[0] = loan;
  OK(gpb_acquire(&objects[1], 1, rig->streams[0]));
  REFUSED(gpb_lend(objects, 2, NULL), GPB_ERROR_HELD, "in use by graphics");
  assert_int_equal(owner_of(objects[1]), GPB_OWNER_COMPUTE);
  OK(gpb_lend(NULL, 0, NULL));
  OK(gpb_lend(&objects[1], 1, rig->streams[0]));
  assert_int_equal(owner_of(objects[1]), GPB_OWNER_NONE);
  OK(gpb_end_borrow(loan, NULL, 0));
  compute_finish(rig);
  for (size_t i = 0; i < COUNT(objects); ++i) rig_drop(rig, objects[i]);
  OK(gpb_close(plain));
  OK(gpb_close(drawable));
}

static bool is_shared(const Route* route) { return route->route == GPB_ROUTE_SHARED; }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arrays_go_over_together),
      cmocka_unit_test(arrays_go_over_with_a_release),
      cmocka_unit_test(misuse_is_named),
  };
  return run_with_es(tests, COUNT(tests), is_shared);
}
