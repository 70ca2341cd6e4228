package gpubaton;

import java.util.Arrays;

/** gpb_layout: a dense array in C order, of a type such as GPB_FLOAT32. */
public record GpbLayout(int dtype, long... shape) {
  public GpbLayout {
    shape = shape.clone();
  }

  /** The elements along each axis. */
  @Override
  public long[] shape() {
    return shape.clone();
  }

  /** The number of axes. */
  public int rank() {
    return shape.length;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof GpbLayout layout
        && dtype == layout.dtype
        && Arrays.equals(shape, layout.shape);
  }

  @Override
  public int hashCode() {
    return 31 * dtype + Arrays.hashCode(shape);
  }

  @Override
  public String toString() {
    return Gpubaton.gpb_dtype_name(dtype) + Arrays.toString(shape);
  }

  int elementSize() {
    String name = Gpubaton.gpb_dtype_name(dtype);
    if (name == null) throw new IllegalArgumentException(dtype + " is not a dtype");
    String bits = name.substring((int) name.chars().filter(Character::isLetter).count());
    return bits.isEmpty() ? 1 : Integer.parseInt(bits) / Byte.SIZE;
  }

  static long[] pack(GpbLayout layout) {
    if (layout == null) return null;
    long[] packed = new long[1 + layout.rank()];
    packed[0] = layout.dtype;
    System.arraycopy(layout.shape, 0, packed, 1, layout.rank());
    return packed;
  }

  static GpbLayout unpack(long[] packed) {
    return new GpbLayout((int) packed[0], Arrays.copyOfRange(packed, 1, packed.length));
  }
}
