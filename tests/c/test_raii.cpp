// The C++ header.
#include <gpubaton/gpubaton.hpp>
#include <string>

extern "C" {
#include "support/rig.h"
}

namespace {

using gpubaton::Turn;
using Buffer = gpubaton::Handle<gpb_buffer>;

void the_last_copy_closes(void** state) {
  const Rig* rig = rig_of(state);
  Buffer last;
  {
    const Buffer first(rig_buffer(rig, 4));
    Buffer second = first;
    last = std::move(second);
  }
  gpb_buffer raw = last;
  assert_filled(raw, 0);
  last.out();
  REFUSED(gpb_retain(raw), GPB_ERROR_CLOSED, "was closed");
}

void an_exception_ends_the_turn(void** state) {
  const Rig* rig = rig_of(state);
  const Buffer buffer(rig_buffer(rig, 4));
  std::string message;
  try {
    const Turn turn = Turn::acquire({buffer}, rig->streams[0]);
    compute_fill(rig, 0, buffer, 7);
    const Turn too_soon = Turn::use(rig->graphics, {buffer});
  } catch (const gpubaton::Error& error) {
    message = gpb_status_name(error.status()) + std::string(error.what());
  }
  assert_string_equal(
      message.c_str(),
      "GPB_ERROR_HELDgpb_begin: the object is already acquired by compute; release it first");
  Turn drawing = Turn::use(rig->graphics, {buffer});
  Turn moved = std::move(drawing);
  assert_int_equal(owner_of(buffer), GPB_OWNER_GRAPHICS);
  assert_filled(buffer, 7);
  moved.finish();
  assert_int_equal(owner_of(buffer), GPB_OWNER_NONE);
}

bool is_enough(const Route* route) {
  return !route->vulkan && (route->route == GPB_ROUTE_HOST || route->route == GPB_ROUTE_SHARED);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {cmocka_unit_test(the_last_copy_closes),
                              cmocka_unit_test(an_exception_ends_the_turn)};
  return run_on_routes(tests, COUNT(tests), is_enough);
}
