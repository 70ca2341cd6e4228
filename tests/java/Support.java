import static gpubaton.Gpubaton.*;
import static org.junit.Assert.*;

import gpubaton.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.BooleanSupplier;
import org.junit.function.ThrowingRunnable;

/** What the tests share. */
abstract class Support {
  static final boolean HAS_CUDA = gpb_device_count() > 0;
  static final GpbLayout FOUR = new GpbLayout(GPB_INT32, 4);
  static final long TEN_SECONDS = 10_000_000_000L;

  static ByteBuffer direct(int size) {
    return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
  }

  static ByteBuffer ints(int... values) {
    ByteBuffer bytes = direct(values.length * Integer.BYTES);
    bytes.asIntBuffer().put(values);
    return bytes;
  }

  static void assertInts(ByteBuffer bytes, int... expected) {
    int[] values = new int[bytes.remaining() / Integer.BYTES];
    bytes.asIntBuffer().get(values);
    assertArrayEquals(expected, values);
  }

  static GpbBuffer buffer(GpbGraphics graphics, GpbLayout layout) {
    GpbBufferDesc desc = new GpbBufferDesc();
    desc.setLayout(layout);
    return gpb_buffer_create(graphics, desc);
  }

  static ByteBuffer download(GpbBuffer buffer) {
    ByteBuffer bytes = direct((int) gpb_get_memory_info(buffer).getSize());
    gpb_buffer_download(buffer, bytes);
    return bytes;
  }

  static GpbException refused(int status, ThrowingRunnable call) {
    GpbException error = assertThrows(GpbException.class, call);
    assertEquals(error.getMessage(), gpb_status_name(status), gpb_status_name(error.status()));
    return error;
  }

  static void collectGarbage() throws InterruptedException {
    System.gc();
    Thread.sleep(50);
  }

  /** Collects garbage until the condition holds. */
  static void eventually(BooleanSupplier condition) throws InterruptedException {
    for (int tries = 0; !condition.getAsBoolean(); tries++) {
      assertTrue("the condition never held", tries < 200);
      gpb_get_stats(); // lets the library notice work that has ended
      collectGarbage();
    }
  }
}
