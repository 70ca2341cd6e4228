package gpubaton;

/** gpb_os_handle. Close one that a call returned with {@link Gpubaton#closeDescriptor}. */
public record GpbOsHandle(long type, long value) {
  /** A POSIX file descriptor. */
  public static GpbOsHandle ofDescriptor(long descriptor) {
    return new GpbOsHandle(Gpubaton.GPB_OS_HANDLE_OPAQUE_FD, descriptor);
  }

  static long[] pack(GpbOsHandle handle) {
    return handle == null ? null : new long[] {handle.type, handle.value};
  }

  static GpbOsHandle unpack(long[] packed) {
    return new GpbOsHandle(packed[0], packed[1]);
  }
}
