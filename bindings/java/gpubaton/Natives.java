package gpubaton;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native libraries out of the jar. */
final class Natives {
  /** Frees native memory that Java can no longer reach. */
  static final Cleaner CLEANER = Cleaner.create();

  private Natives() {}

  static void load() {
    try {
      Path folder = Files.createTempDirectory("gpubaton").toAbsolutePath();
      try {
        // The second finds the first by its soname, among the libraries that are loaded.
        load(folder, "libgpubaton.so." + GpubatonConstants.GPB_VERSION_MAJOR);
        load(folder, "libgpubaton_jni.so");
      } finally {
        Files.delete(folder);
      }
    } catch (IOException error) {
      throw new UnsatisfiedLinkError("cannot unpack gpubaton into java.io.tmpdir: " + error);
    }
  }

  private static void load(Path folder, String name) throws IOException {
    Path file = folder.resolve(name);
    try (InputStream library = Natives.class.getResourceAsStream("native/" + name)) {
      if (library == null) throw new UnsatisfiedLinkError("the jar has no " + name);
      Files.copy(library, file);
      System.load(file.toString());
    } finally {
      Files.deleteIfExists(file);
    }
  }
}
