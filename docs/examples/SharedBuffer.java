// Compute writes a buffer that it shares with OpenGL, and OpenGL reads it.
//   java -cp build/java/gpubaton.jar docs/examples/SharedBuffer.java
import static gpubaton.Gpubaton.*;

import gpubaton.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;

public class SharedBuffer {
  private static final int COUNT = 1000;

  public static void main(String[] arguments) {
    GpbLayout layout = new GpbLayout(GPB_FLOAT32, COUNT);
    GpbBufferDesc desc = new GpbBufferDesc();
    desc.setLayout(layout);

    try (GpbGraphics gl = gpb_gl_create_headless(null); // or gpb_gl_attach for your window
        GpbDevice device = gpb_device_open(gpb_graphics_get_info(gl).getDeviceIndex());
        GpbBuffer shared = gpb_buffer_create(gl, desc);
        GpbPinned pinned = gpb_pinned_allocate(device, layout, 0)) {
      FloatBuffer values = Memory.bytes(pinned).asFloatBuffer();
      for (int i = 0; i < COUNT; i++) values.put(i, i * 0.5f);

      try (Turn turn = Turn.compute(shared)) {
        gpb_copy(shared, pinned, 0); // or a kernel of yours, on gpb_get_pointer(shared)
      }

      ByteBuffer seen = ByteBuffer.allocateDirect(COUNT * Float.BYTES);
      try (Turn turn = Turn.graphics(gl, shared)) {
        gpb_buffer_download(shared, seen); // or a draw of yours, from gpb_gl_get_name(shared)
      }
      if (!seen.order(ByteOrder.nativeOrder()).asFloatBuffer().equals(values)) {
        throw new AssertionError("OpenGL read other values than compute wrote");
      }

      System.out.printf(
          "%s read %d values on the %s route%n",
          gpb_graphics_get_info(gl).getName(),
          COUNT,
          gpb_route_name(gpb_get_share_info(shared).getRoute()));
    }
  }
}
