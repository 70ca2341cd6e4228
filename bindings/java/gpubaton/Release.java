package gpubaton;

import java.util.concurrent.ForkJoinPool;

/**
 * What the library holds until it is done with the caller's memory. The library calls it where
 * gpubaton must not be entered again, so the caller's action runs on another thread.
 */
record Release(Object owner, Runnable action) implements Runnable {
  static Release of(Runnable action) {
    if (action instanceof Release release) return release;
    return action == null ? null : new Release(null, action);
  }

  @Override
  public void run() {
    if (action != null) ForkJoinPool.commonPool().execute(action);
  }
}
