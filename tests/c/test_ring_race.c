/* A viewer that moves on while the producer is looking for a slot. The look asks Vulkan whether a
 * draw has ended, so the test takes the viewer's steps inside that very call. */
#include <unistd.h>

#include "support/rig.h"

enum { SLOTS = 3 };
static const uint64_t patience_ns = 20000000000;

static const Rig* rig;
static gpb_ring viewer;
static bool viewer_is_about_to_move;

static void show(uint64_t number) {
  gpb_frame frame = {.struct_size = sizeof frame};
  OK(gpb_ring_begin(viewer, 0, patience_ns, &frame));
  assert_int_equal(frame.number, number);
}

static VkResult read_counter(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  const VkResult result = vkGetSemaphoreCounterValue(device, semaphore, value);
  if (!viewer_is_about_to_move) return result;
  viewer_is_about_to_move = false;
  *value -= 1; /* as it was just before the draw ended */
  show(5);
  return result;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
  if (strcmp(name, "vkGetSemaphoreCounterValue") == 0) return (PFN_vkVoidFunction)read_counter;
  return vkGetDeviceProcAddr(device, name);
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char* name) {
  if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_function;
  return vkGetInstanceProcAddr(instance, name);
}

static uint32_t acquire_at_once(gpb_ring ring) {
  uint32_t slot = GPB_NO_SLOT;
  OK(gpb_ring_acquire(ring, 0, rig->streams[0], &slot));
  return slot;
}

static void produce_in(gpb_ring ring, uint32_t slot) {
  assert_int_equal(acquire_at_once(ring), slot);
  OK(gpb_ring_release(ring, 0));
}

static void the_producer_finds_the_slot_that_came_free(void** state) {
  rig = rig_of(state);
  Rig watched = *rig;
  gpb_vulkan_device vulkan = rig->queue.vk;
  vulkan.get_instance_proc_addr = instance_function;
  OK(gpb_vulkan_attach(&vulkan, NULL, &watched.graphics));
  gpb_object slots[SLOTS];
  gpb_ring ring = NULL;
  gpb_parcel parcel = {.struct_size = sizeof parcel};
  for (int i = 0; i < SLOTS; ++i) slots[i] = rig_buffer(&watched, 4);
  OK(gpb_ring_create(slots, SLOTS, GPB_RING_NEWEST, &ring));
  OK(gpb_parcel_create(ring, &parcel));
  OK(gpb_parcel_open(rig->graphics, &parcel, (gpb_object*)&viewer));
  for (uint32_t i = 0; i < parcel.handle_count; ++i) SUCCEEDS(close((int)parcel.handles[i].value));

  produce_in(ring, 0);
  produce_in(ring, 1);
  show(2);
  OK(gpb_ring_end(viewer));
  produce_in(ring, 2);
  produce_in(ring, 0);
  assert_int_equal(acquire_at_once(ring), 2);
  show(4);
  OK(gpb_ring_end(viewer));
  OK(gpb_ring_release(ring, 0));
  compute_finish(rig);
  SUCCEEDS(vkQueueWaitIdle(rig->queue.vk.queue));

  /* The viewer keeps slot 0, slot 1 is still being drawn, and slot 2 is taken before the look gets
   * there. So each is busy when it is looked at, though at no moment are all three. */
  viewer_is_about_to_move = true;
  produce_in(ring, 1);
  assert_false(viewer_is_about_to_move);

  OK(gpb_ring_end(viewer));
  rig_drop(rig, viewer);
  OK(gpb_close(ring));
  for (int i = 0; i < SLOTS; ++i) OK(gpb_close(slots[i]));
  OK(gpb_close(watched.graphics));
}

static bool vulkan_shared(const Route* route) {
  return route->vulkan && route->route == GPB_ROUTE_SHARED;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_producer_finds_the_slot_that_came_free)};
  return run_on_routes(tests, COUNT(tests), vulkan_shared);
}
