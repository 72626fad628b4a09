package sluice;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Loads the libraries in the jar, which packaging/jar.py lays out. */
final class NativeLibrary {
  private static final String FOLDER = "linux-x86_64/";
  private static final String BRIDGE = "libsluice_jni.so";

  private NativeLibrary() {}

  static void load() {
    String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
    if (!system.equals("Linux on amd64")) {
      throw new SluiceException(
          SluiceException.Code.UNIMPLEMENTED, "Sluice needs Linux on amd64, but this is " + system);
    }
    String parent = System.getProperty("sluice.tmpdir", System.getProperty("java.io.tmpdir"));
    try {
      loadThrough(Files.createTempDirectory(Path.of(parent).toAbsolutePath(), "sluice-"));
    } catch (IOException | InvalidPathException | UnsatisfiedLinkError cause) {
      throw new SluiceException(SluiceException.Code.FAILED_PRECONDITION,
          "cannot load Sluice's libraries through the folder '" + parent + "': " + cause
              + ". If it is full, read-only or mounted noexec, name another with -Dsluice.tmpdir",
          cause);
    }
  }

  /** A loaded library needs its file no longer, so not even a crash leaves these behind. */
  private static void loadThrough(Path folder) throws IOException {
    String[] names = {};
    try {
      try (InputStream index = open("index.txt")) {
        names = Utf8.decode(index.readAllBytes()).split("\n");
      }
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(BRIDGE).toString());
    } finally {
      // NFS may refuse, which is no reason to fail.
      for (String name : names) folder.resolve(name).toFile().delete();
      folder.toFile().delete();
    }
  }

  private static InputStream open(String name) throws IOException {
    InputStream stream = NativeLibrary.class.getResourceAsStream(FOLDER + name);
    if (stream == null)
      throw new FileNotFoundException("the jar has no sluice/" + FOLDER + name);
    return stream;
  }
}
