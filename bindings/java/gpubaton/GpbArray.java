package gpubaton;

import java.nio.ByteBuffer;

/** gpb_array: an array of the caller's, in a direct buffer or at an address. It is immutable. */
public final class GpbArray {
  // ArrayArgument in glue.i reads these by name.
  private final long data;
  private final long[] layout;
  private final long[] strides;
  private final int flags;
  private final boolean readOnly;
  private final Runnable release;

  private final ByteBuffer buffer;

  private GpbArray(
      long data, long[] layout, long[] strides, int flags, ByteBuffer buffer, Runnable action) {
    this.data = data;
    this.layout = layout;
    this.strides = strides;
    this.flags = flags;
    this.buffer = buffer;
    readOnly = buffer != null && buffer.isReadOnly();
    release = buffer == null && action == null ? null : new Release(buffer, action);
  }

  /**
   * An array in a direct buffer, which stays alive for as long as the library uses it. The element
   * whose indices are all 0 is at the buffer's position, and all must lie below its limit. Strides
   * are in bytes, of any sign; none means C order. It has the flag GPB_ARRAY_ON_CPU.
   */
  public static GpbArray of(ByteBuffer buffer, GpbLayout layout, long... strides) {
    long[] steps = checked(layout, strides);
    ByteBuffer whole = Memory.direct(buffer.duplicate().position(0));
    long data = Memory.addressOf(whole, buffer.position(), layout, steps);
    return new GpbArray(
        data, GpbLayout.pack(layout), steps, Gpubaton.GPB_ARRAY_ON_CPU, whole, null);
  }

  /** An array at a device or host address, which the caller keeps valid. It has no flags. */
  public static GpbArray at(long address, GpbLayout layout, long... strides) {
    return new GpbArray(address, GpbLayout.pack(layout), checked(layout, strides), 0, null, null);
  }

  /** The same array with these GPB_ARRAY_ flags in place of its own. */
  public GpbArray withFlags(int flags) {
    Runnable action = release instanceof Release held ? held.action() : null;
    return new GpbArray(data, layout, strides, flags, buffer, action);
  }

  /** The same array, with an action that runs on another thread when a call is done with it. */
  public GpbArray withRelease(Runnable action) {
    return new GpbArray(data, layout, strides, flags, buffer, action);
  }

  private static long[] checked(GpbLayout layout, long[] strides) {
    int rank = layout.rank();
    if (strides == null || strides.length == 0) return null;
    if (strides.length != rank) {
      throw new IllegalArgumentException(strides.length + " strides for " + rank + " axes");
    }
    return strides.clone();
  }
}
