/* Publishing by name. Both ends are in this process; test_names.py has them in two. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "support/rig.h"

enum { WORDS = 64 };

static char name[GPB_MAX_NAME_SIZE + 1];

static void close_parcel(const gpb_parcel* parcel) {
  for (uint32_t i = 0; i < parcel->handle_count; ++i) {
    assert_int_equal(fcntl((int)parcel->handles[i].value, F_GETFD), FD_CLOEXEC);
    SUCCEEDS(close((int)parcel->handles[i].value));
  }
}

static gpb_status look_up(void) {
  gpb_parcel parcel = {.struct_size = sizeof parcel};
  const gpb_status status = gpb_parcel_find(name, 0, &parcel);
  close_parcel(&parcel);
  return status;
}

static bool is_listed(void) {
  gpb_published published = {.struct_size = sizeof published};
  OK(gpb_list_published(&published));
  uint32_t lines = 0;
  for (const char* at = published.text; *at; ++at) lines += *at == '\n';
  assert_int_equal(lines, published.count);
  return strstr(published.text, name) != NULL;
}

static void the_last_buffer_of_a_name_is_found(void** state) {
  const Rig* rig = rig_of(state);
  gpb_object old = rig_buffer(rig, 1);
  gpb_object sent = rig_buffer(rig, WORDS);
  gpb_object received = NULL;
  gpb_parcel parcel = {.struct_size = sizeof parcel};
  OK(gpb_publish(old, name));
  OK(gpb_publish(sent, name));
  rig_drop(rig, old);
  OK(gpb_parcel_find(name, 0, &parcel));
  OK(gpb_parcel_open(rig->graphics, &parcel, &received));
  close_parcel(&parcel);
  OK(gpb_acquire(&sent, 1, rig->streams[0]));
  compute_fill(rig, 0, sent, 7);
  OK(gpb_release(&sent, 1));
  assert_filled(received, 7);
  REFUSED(gpb_publish(received, name), GPB_ERROR_UNSUPPORTED, "cannot be sent on");
  rig_drop(rig, received);
  assert_true(is_listed());
  rig_drop(rig, sent);
  assert_false(is_listed());
}

static void the_name_of_a_ring_goes_with_its_slots(void** state) {
  const Rig* rig = rig_of(state);
  gpb_object slots[GPB_MAX_SLOTS];
  gpb_ring ring = NULL;
  for (size_t i = 0; i < COUNT(slots); ++i) slots[i] = rig_buffer(rig, WORDS);
  OK(gpb_ring_create(slots, COUNT(slots), GPB_RING_NEWEST, &ring));
  OK(gpb_publish(ring, name));
  OK(gpb_close(ring));
  OK(look_up());
  for (size_t i = 0; i < COUNT(slots); ++i) rig_drop(rig, slots[i]);
  REFUSED(look_up(), GPB_ERROR_TIMEOUT, "no process");
}

static void* look_up_often(void* unused) {
  for (int i = 0; i < 200; ++i) {
    gpb_parcel parcel = {.struct_size = sizeof parcel};
    if (gpb_parcel_find(name, 0, &parcel) != GPB_OK) return name;
    for (uint32_t j = 0; j < parcel.handle_count; ++j) close((int)parcel.handles[j].value);
  }
  return unused;
}

static void a_moving_name_is_never_missing(void** state) {
  const Rig* rig = rig_of(state);
  const gpb_object buffers[] = {rig_buffer(rig, 1), rig_buffer(rig, 2)};
  pthread_t asker;
  void* missed = NULL;
  OK(gpb_publish(buffers[0], name));
  SUCCEEDS(pthread_create(&asker, NULL, look_up_often, NULL));
  for (int i = 0; i < 200; ++i) OK(gpb_publish(buffers[i % 2], name));
  SUCCEEDS(pthread_join(asker, &missed));
  assert_null(missed);
  for (size_t i = 0; i < COUNT(buffers); ++i) rig_drop(rig, buffers[i]);
}

static void bad_arguments_are_refused(void** state) {
  const Rig* rig = rig_of(state);
  gpb_buffer buffer = rig_buffer(rig, 1);
  gpb_parcel parcel = {.struct_size = sizeof parcel};
  gpb_parcel small = {.struct_size = 8};
  char long_name[GPB_MAX_NAME_SIZE + 2] = {0};
  memset(long_name, 'x', GPB_MAX_NAME_SIZE + 1);
  const char* const bad[] = {NULL, "", long_name, "a\tb"};
  for (size_t i = 0; i < COUNT(bad); ++i) {
    REFUSED(gpb_publish(buffer, bad[i]), GPB_ERROR_INVALID_ARGUMENT, "name");
    REFUSED(gpb_parcel_find(bad[i], 0, &parcel), GPB_ERROR_INVALID_ARGUMENT, "name");
  }
  REFUSED(gpb_parcel_find(name, 0, NULL), GPB_ERROR_INVALID_ARGUMENT, "NULL");
  REFUSED(gpb_parcel_find(name, 0, &small), GPB_ERROR_INVALID_ARGUMENT, "no room");
  REFUSED(gpb_list_published(NULL), GPB_ERROR_INVALID_ARGUMENT, "NULL");
  rig_drop(rig, buffer);
  REFUSED(gpb_publish(buffer, name), GPB_ERROR_CLOSED, "");
  assert_false(is_listed());
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_last_buffer_of_a_name_is_found),
      cmocka_unit_test(the_name_of_a_ring_goes_with_its_slots),
      cmocka_unit_test(a_moving_name_is_never_missing),
      cmocka_unit_test(bad_arguments_are_refused),
  };
  snprintf(name, sizeof name, "C test/%d.", (int)getpid());
  return run_with_es(tests, COUNT(tests), allocates);
}
