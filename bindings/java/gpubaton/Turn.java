package gpubaton;

import static gpubaton.Gpubaton.*;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A turn of compute or of graphics, which ends when it is closed. It has references of its own, so
 * its objects may be closed before it.
 */
public final class Turn implements AutoCloseable {
  private final List<GpbObject> references = new ArrayList<>();
  private Runnable end;
  private int slot = GPB_NO_SLOT;
  private GpbFrame frame;
  private int releaseFlags;

  private Turn() {}

  /** From gpb_acquire to gpb_release. */
  public static Turn compute(long stream, GpbObject... objects) {
    return begin(
        turn -> {
          gpb_acquire(objects, stream);
          GpbObject[] held = turn.holdAll(objects);
          turn.end = () -> gpb_release(held);
        });
  }

  /** The same on the legacy default stream. */
  public static Turn compute(GpbObject... objects) {
    return compute(0, objects);
  }

  /** From gpb_begin to gpb_end. */
  public static Turn graphics(GpbGraphics graphics, GpbObject... objects) {
    return begin(
        turn -> {
          gpb_begin(graphics, objects);
          GpbGraphics side = turn.hold(graphics);
          GpbObject[] held = turn.holdAll(objects);
          turn.end = () -> gpb_end(side, held);
        });
  }

  /** From gpb_ring_acquire to gpb_ring_release. */
  public static Turn ringCompute(GpbRing ring, long timeoutNs, long stream) {
    return begin(
        turn -> {
          turn.slot = gpb_ring_acquire(ring, timeoutNs, stream);
          GpbRing held = turn.hold(ring);
          turn.end = () -> gpb_ring_release(held, turn.releaseFlags);
        });
  }

  /** From gpb_ring_begin to gpb_ring_end. With nothing to draw, its slot is GPB_NO_SLOT. */
  public static Turn ringGraphics(GpbRing ring, int flags, long timeoutNs) {
    return begin(
        turn -> {
          turn.frame = gpb_ring_begin(ring, flags, timeoutNs);
          turn.slot = turn.frame.getSlot();
          if (turn.slot == GPB_NO_SLOT) return;
          GpbRing held = turn.hold(ring);
          turn.end = () -> gpb_ring_end(held);
        });
  }

  /** The slot of a turn on a ring, else GPB_NO_SLOT. */
  public int slot() {
    return slot;
  }

  /** The frame of graphics' turn on a ring, else null. */
  public GpbFrame frame() {
    return frame;
  }

  /** Says that compute's turn on a ring has made no frame, so that graphics never gets it. */
  public synchronized void discard() {
    releaseFlags = GPB_RING_DISCARD;
  }

  /**
   * Ends the turn; closing again does nothing. If it is refused for want of the GL context, the
   * turn stays open, to be closed where the context is current.
   */
  @Override
  public synchronized void close() {
    try {
      if (end != null) end.run();
    } catch (GpbException error) {
      if (error.status() != GPB_ERROR_CONTEXT) finish();
      throw error;
    }
    finish();
  }

  private static Turn begin(Consumer<Turn> start) {
    Turn turn = new Turn();
    try {
      start.accept(turn);
    } catch (RuntimeException error) {
      turn.finish();
      throw error;
    }
    return turn;
  }

  private void finish() {
    end = null;
    references.forEach(GpbObject::close);
    references.clear();
  }

  private <T extends GpbObject> T hold(T object) {
    T reference = gpb_retain(object);
    references.add(reference);
    return reference;
  }

  private GpbObject[] holdAll(GpbObject[] objects) {
    GpbObject[] held = new GpbObject[objects == null ? 0 : objects.length];
    for (int i = 0; i < held.length; i++) held[i] = hold(objects[i]);
    return held;
  }
}
