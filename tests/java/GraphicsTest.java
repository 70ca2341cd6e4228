import static gpubaton.Gpubaton.*;
import static org.junit.Assert.*;

import gpubaton.*;
import java.util.concurrent.CompletableFuture;
import org.junit.Test;

/** What only one of GL and Vulkan has. */
public class GraphicsTest extends Support {
  @Test
  public void aTurnThatNeedsTheContextStaysOpenWithoutIt() {
    try (GpbGraphics gl = gpb_gl_create_headless(null);
        GpbBuffer buffer = buffer(gl, FOUR)) {
      assertNotEquals(0, gpb_gl_get_name(buffer));
      try (Turn turn = Turn.graphics(gl, buffer)) {
        Runnable elsewhere =
            () -> {
              assertFalse(gpb_gl_is_current(gl));
              assertNotEquals("", refused(GPB_ERROR_CONTEXT, turn::close).remedy());
            };
        CompletableFuture.runAsync(elsewhere).join();
      }
      assertEquals(GPB_OWNER_NONE, gpb_get_share_info(buffer).getOwner());
    }
  }

  @Test
  public void aVulkanDeviceCanBeAttachedByItsHandles() {
    try (GpbGraphics owner = gpb_vulkan_create_headless(null)) {
      GpbVulkanDevice device = gpb_vulkan_get_device(owner);
      GpbVulkanRequirements needs = gpb_vulkan_get_requirements(device, null);
      for (int i = 0; i < needs.getExtensionCount(); i++) {
        assertTrue(needs.extension(i).startsWith("VK_"));
      }
      try (GpbGraphics attached = gpb_vulkan_attach(device, null);
          GpbBuffer buffer = buffer(attached, FOUR)) {
        assertArrayEquals(
            gpb_graphics_get_info(owner).getUuid(), gpb_graphics_get_info(attached).getUuid());
        assertNotEquals(0, gpb_vulkan_get_handles(buffer).getBuffer());
        gpb_fill(buffer, ints(2), 0);
        assertInts(download(buffer), 2, 2, 2, 2);
      }
    }
  }

  @Test
  public void exportedMemoryCanBeImported() {
    try (GpbGraphics vulkan = gpb_vulkan_create_headless(null);
        GpbBuffer buffer = buffer(vulkan, FOUR)) {
      gpb_buffer_upload(buffer, ints(1, 2, 3, 4));
      GpbExternalMemoryDesc desc = gpb_export_memory(buffer);
      try (GpbExternalMemory memory = gpb_external_memory_import(null, desc);
          GpbBuffer mapped = gpb_external_memory_map(memory, FOUR, 0)) {
        closeDescriptor(desc.getHandle().value());
        var seen = direct(16);
        gpb_read(mapped, GpbArray.of(seen, FOUR), null, 0);
        assertInts(seen, 1, 2, 3, 4);
      }
    }
  }

  @Test
  public void aTimelineCountsPast32Bits() {
    try (GpbGraphics vulkan = gpb_vulkan_create_headless(null);
        GpbSemaphore timeline = gpb_vulkan_create_semaphore(vulkan, GPB_SEMAPHORE_TIMELINE)) {
      long value = 0;
      // A driver may limit how far one signal moves a timeline.
      while (value >>> 32 == 0) {
        value += 1 << 30;
        gpb_semaphore_signal(timeline, value, 0);
        gpb_semaphore_host_wait(timeline, value, TEN_SECONDS);
      }
      assertEquals(value, gpb_semaphore_get_value(timeline));
      if (!HAS_CUDA) return; // Mesa's software driver exports no semaphores

      GpbOsHandle exported = gpb_semaphore_export(timeline);
      try (GpbSemaphore imported = gpb_semaphore_import(null, GPB_SEMAPHORE_TIMELINE, exported)) {
        closeDescriptor(exported.value());
        assertEquals(value, gpb_semaphore_get_value(imported));
      }
    }
  }
}
