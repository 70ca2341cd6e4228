package gpubaton;

import static gpubaton.Gpubaton.*;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** The library's memory as direct buffers, and direct buffers as memory for the library. */
public final class Memory {
  private Memory() {}

  /**
   * The bytes of pinned memory, a host-visible Vulkan buffer or any memory of the host device, in
   * native order. The memory stays alive, also after its handle is closed, until the result and all
   * its views are garbage. For pinned memory this first waits as gpb_wait does.
   */
  public static ByteBuffer bytes(GpbObject object) {
    long size = gpb_get_memory_info(object).getSize();
    if (size > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(size + " bytes are too many for one buffer: give a range");
    }
    return bytes(object, 0, (int) size);
  }

  /** The same for a range, which may lie past the 2 GiB that one buffer can hold. */
  public static ByteBuffer bytes(GpbObject object, long offset, int size) {
    GpbMemoryInfo info = gpb_get_memory_info(object);
    boolean computeIsCpu = info.getDeviceIndex() == GPB_DEVICE_HOST && info.getHostPointer() == 0;
    int flags = GPB_DLPACK_UNORDERED | (computeIsCpu ? 0 : GPB_DLPACK_HOST_VIEW);
    long tensor = gpb_export_dlpack(object, flags, 0);
    ByteBuffer bytes;
    try {
      Objects.checkFromIndexSize(offset, size, tensorSize(tensor));
      bytes = (ByteBuffer) tensorBytes(tensor, offset, size);
      // Every slice and view of a direct buffer refers to it.
      Natives.CLEANER.register(bytes, () -> deleteTensor(tensor, flags));
    } catch (RuntimeException | Error error) {
      deleteTensor(tensor, flags);
      throw error;
    }
    if ((info.getFlags() & GPB_MEMORY_IS_READ_ONLY) != 0) bytes = bytes.asReadOnlyBuffer();
    return bytes.order(ByteOrder.nativeOrder());
  }

  /** The remaining bytes of a direct buffer. */
  static ByteBuffer direct(ByteBuffer buffer) {
    if (buffer == null) return null;
    if (!buffer.isDirect()) throw new IllegalArgumentException("the buffer is not direct");
    return buffer.slice();
  }

  /** The remaining bytes, for the library to write. */
  static ByteBuffer destination(ByteBuffer buffer) {
    if (buffer != null && buffer.isReadOnly()) {
      throw new IllegalArgumentException("the buffer is read-only");
    }
    return direct(buffer);
  }

  /** The remaining bytes, for the library to read during one call. Those on the heap are copied. */
  static ByteBuffer source(ByteBuffer buffer) {
    if (buffer == null || buffer.isDirect()) return direct(buffer);
    return ByteBuffer.allocateDirect(buffer.remaining()).put(buffer.duplicate());
  }

  /** The address of an array at `offset`, which must not reach outside the buffer. */
  static long addressOf(ByteBuffer buffer, int offset, GpbLayout layout, long[] strides) {
    long[] shape = layout.shape();
    long dense = layout.elementSize();
    long begin = offset;
    long end = offset + dense;
    try {
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        long length = Math.max(shape[axis], 1); // the library refuses less
        long reach = Math.multiplyExact(length - 1, strides == null ? dense : strides[axis]);
        begin = Math.addExact(begin, Math.min(reach, 0));
        end = Math.addExact(end, Math.max(reach, 0));
        if (strides == null) dense = Math.multiplyExact(dense, length);
      }
    } catch (ArithmeticException overflow) {
      end = Long.MAX_VALUE;
    }
    if (begin < 0 || end > buffer.capacity()) {
      throw new IndexOutOfBoundsException(
          String.format("%s spans bytes %d to %d of %d", layout, begin, end, buffer.capacity()));
    }
    return bufferAddress(buffer) + offset;
  }
}
