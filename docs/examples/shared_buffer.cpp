// Fills a shared buffer on compute's side, and reads it through GL.
//   c++ shared_buffer.cpp $(pkg-config --cflags --libs gpubaton)
#include <gpubaton/gl.h>

#include <array>
#include <cstdio>
#include <gpubaton/gpubaton.hpp>

using gpubaton::check;

int main() try {
  gpubaton::Handle<gpb_graphics> gl;
  check(gpb_gl_create_headless(nullptr, gl.out()));  // with a window, gpb_gl_attach

  std::array<int32_t, 256> seen{};
  gpb_buffer_desc desc{};
  desc.struct_size = sizeof desc;
  desc.layout = {GPB_INT32, 1, {seen.size()}};
  gpubaton::Handle<gpb_buffer> buffer;
  check(gpb_buffer_create(gl, &desc, buffer.out()));

  {
    const auto turn = gpubaton::Turn::acquire({buffer});
    const int32_t value = 42;  // or launch a kernel on gpb_get_pointer's address
    check(gpb_fill(buffer, &value, sizeof value, nullptr));
  }
  check(gpb_buffer_download(buffer, seen.data(), sizeof seen));

  gpb_share_info info{};
  info.struct_size = sizeof info;
  check(gpb_get_share_info(buffer, &info));
  std::printf("route: %s\nGL reads %d\n", gpb_route_name(info.route), seen.back());
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
