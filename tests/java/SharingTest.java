import static gpubaton.Gpubaton.*;
import static org.junit.Assert.*;

import gpubaton.*;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** One side writes and the other reads, with GL and with Vulkan. */
@RunWith(Parameterized.class)
public class SharingTest extends Support {
  @Parameterized.Parameter public String api;
  private GpbGraphics graphics;

  @Parameterized.Parameters(name = "{0}")
  public static Object[] apis() {
    return new Object[] {"gl", "vulkan"};
  }

  @Before
  public void open() {
    graphics = api.equals("gl") ? gpb_gl_create_headless(null) : gpb_vulkan_create_headless(null);
    assertEquals(
        HAS_CUDA ? "shared" : "host", gpb_route_name(gpb_graphics_get_info(graphics).getRoute()));
  }

  @After
  public void close() {
    graphics.close();
  }

  @Test
  public void graphicsReadsWhatComputeWrote() {
    try (GpbBuffer filled = buffer(graphics, FOUR);
        GpbBuffer written = buffer(graphics, FOUR)) {
      try (Turn turn = Turn.compute(filled, written)) {
        assertEquals(GPB_OWNER_COMPUTE, gpb_get_share_info(written).getOwner());
        refused(GPB_ERROR_HELD, () -> Turn.graphics(graphics, filled));
        gpb_fill(filled, ints(7), 0);
        ByteBuffer source = ints(0, 1, 2, 3, 4, 5, 6).position(24);
        gpb_write(written, GpbArray.of(source, FOUR, -8), null, 0);
      }
      try (Turn turn = Turn.graphics(graphics, filled, written)) {
        assertEquals(GPB_OWNER_GRAPHICS, gpb_get_share_info(written).getOwner());
        assertInts(download(filled), 7, 7, 7, 7);
        assertInts(download(written), 6, 4, 2, 0);
      }
    }
  }

  @Test
  public void computeReadsWhatGraphicsWroteOnAnotherThread() {
    try (GpbBuffer buffer = buffer(graphics, FOUR);
        GpbPinned pinned = gpb_pinned_allocate(null, FOUR, 0)) {
      try (Turn turn = Turn.graphics(graphics, buffer)) {
        ByteBuffer onHeap = ByteBuffer.allocate(20).put(ints(0, 1, 2, 3, 4)).position(4);
        gpb_buffer_upload(buffer, onHeap);
      }
      CompletableFuture.runAsync(() -> gpb_copy(pinned, buffer, 0)).join();
      assertInts(Memory.bytes(pinned), 1, 2, 3, 4);
      assertThrows(GpbException.class, () -> gpb_buffer_download(buffer, direct(8)));
    }
  }

  @Test
  public void aTurnEndsOnceAndOutlivesItsHandles() {
    GpbBuffer buffer = buffer(graphics, FOUR);
    try (GpbBuffer other = gpb_retain(buffer)) {
      refused(GPB_ERROR_INVALID_HANDLE, () -> Turn.compute(buffer, null));
      Turn turn = Turn.compute(buffer);
      buffer.close();
      turn.close();
      turn.close();
      assertEquals(GPB_OWNER_NONE, gpb_get_share_info(other).getOwner());
      refused(GPB_ERROR_CLOSED, () -> Turn.compute(buffer));
    }
  }

  @Test
  public void theBytesOfABufferOutliveItsGraphics() throws Exception {
    GpbBuffer buffer = buffer(graphics, FOUR);
    if (HAS_CUDA) {
      refused(GPB_ERROR_UNSUPPORTED, () -> Memory.bytes(buffer));
      buffer.close();
      return;
    }
    ByteBuffer bytes;
    try (Turn turn = Turn.compute(buffer)) {
      bytes = Memory.bytes(buffer).put(0, ints(5, 6, 7, 8), 0, 16);
    }
    assertInts(download(buffer), 5, 6, 7, 8);
    buffer.close();
    graphics.close();
    assertInts(bytes, 5, 6, 7, 8);
    bytes = null;
    eventually(() -> gpb_get_stats().getExports() == 0);
  }

  @Test
  public void anImageTakesAnArrayInAnotherChannelOrder() {
    GpbImageDesc desc = new GpbImageDesc();
    desc.setChannels(4);
    desc.setWidth(2);
    desc.setHeight(1);
    GpbTransferDesc transfer = new GpbTransferDesc();
    transfer.setChannelOrder("bgra");
    ByteBuffer pixels = direct(8).put(0, new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
    try (GpbImage image = gpb_image_create(graphics, desc)) {
      assertEquals(2, gpb_image_get_desc(image).getWidth());
      gpb_write(image, GpbArray.of(pixels, new GpbLayout(GPB_UINT8, 1, 2, 4)), transfer, 0);
      ByteBuffer seen = direct(8);
      gpb_image_download(image, 0, seen);
      assertEquals(ByteBuffer.wrap(new byte[] {3, 2, 1, 4, 7, 6, 5, 8}), seen);
    }
  }

  @Test
  public void graphicsReadsABorrowedArray() {
    try (GpbBuffer borrowed = gpb_borrow(graphics, GpbArray.of(ints(4, 3, 2, 1), FOUR), 0, 0);
        Turn turn = Turn.graphics(graphics, borrowed)) {
      assertInts(download(borrowed), 4, 3, 2, 1);
    }
  }

  @Test
  public void aRingDeliversItsFrames() {
    try (GpbBuffer first = buffer(graphics, FOUR);
        GpbBuffer second = buffer(graphics, FOUR);
        GpbRing ring = gpb_ring_create(new GpbObject[] {first, second}, GPB_RING_EVERY)) {
      try (Turn turn = Turn.ringCompute(ring, TEN_SECONDS, 0)) {
        turn.discard();
      }
      try (Turn turn = Turn.ringGraphics(ring, 0, 0)) {
        assertEquals(GPB_NO_SLOT, turn.slot());
      }
      for (int frame = 1; frame <= 3; frame++) {
        try (Turn turn = Turn.ringCompute(ring, TEN_SECONDS, 0);
            GpbObject slot = gpb_ring_get_slot(ring, turn.slot())) {
          gpb_fill(slot, ints(frame), 0);
        }
        try (Turn turn = Turn.ringGraphics(ring, 0, TEN_SECONDS);
            GpbBuffer slot = (GpbBuffer) gpb_ring_get_slot(ring, turn.slot())) {
          assertEquals(frame, turn.frame().getNumber());
          assertInts(download(slot), frame, frame, frame, frame);
        }
      }
    }
  }

  @Test
  public void aParcelIsFoundByName() {
    // With the last character as four bytes, as UTF-8 has it, this is the longest name.
    String name = String.format("Java %-71d\ud83c\udf89", ProcessHandle.current().pid());
    try (GpbBuffer sent = buffer(graphics, FOUR)) {
      gpb_publish(sent, name);
      assertEquals(1, gpb_list_published().getText().lines().filter(name::equals).count());
      GpbParcel found = gpb_parcel_find(name, 0);
      try (GpbObject received = gpb_parcel_open(null, found)) {
        for (int i = 0; i < found.getHandleCount(); i++) closeDescriptor(found.descriptor(i));
        gpb_fill(received, ints(3), 0);
        try (Turn turn = Turn.graphics(graphics, sent)) {
          assertInts(download(sent), 3, 3, 3, 3);
        }
      }
      assertThrows(IllegalArgumentException.class, () -> gpb_publish(sent, "a\0b"));
    }
  }

  @Test
  public void aParcelCarriesABuffer() {
    try (GpbBuffer sent = buffer(graphics, FOUR)) {
      GpbParcel packed = gpb_parcel_create(sent);
      GpbParcel arrived = new GpbParcel();
      arrived.setDescription(packed.getDescription());
      for (int i = 0; i < packed.getHandleCount(); i++) arrived.addDescriptor(packed.descriptor(i));
      try (GpbObject received = gpb_parcel_open(null, arrived)) {
        for (int i = 0; i < packed.getHandleCount(); i++) closeDescriptor(packed.descriptor(i));
        gpb_fill(received, ints(3), 0);
        try (Turn turn = Turn.graphics(graphics, sent)) {
          assertInts(download(sent), 3, 3, 3, 3);
        }
      }
    }
  }
}
