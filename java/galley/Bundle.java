package galley;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Writes a copy of this jar with further files, for src/spark/bundle.cpp. It runs without Spark. */
public final class Bundle {
  private Bundle() {}

  /** The arguments are the new jar, and then a name and a path for each file. */
  public static void main(String[] arguments) {
    Path target = Path.of(arguments[0]).toAbsolutePath();
    Path staged = target.resolveSibling(".galley-bundle-" + ProcessHandle.current().pid());
    staged.toFile().deleteOnExit();
    try {
      Files.createDirectories(target.getParent());
      write(staged, arguments);
      Files.move(staged, target, StandardCopyOption.ATOMIC_MOVE);
      System.out.println(target);
    } catch (IOException failure) {
      System.err.println("galley: error: cannot write " + arguments[0] + ": " + Failures.summary(failure));
      System.exit(1);
    }
  }

  private static void write(Path path, String[] arguments) throws IOException {
    try (ZipFile jar = new ZipFile(System.getProperty("java.class.path"));
        ZipOutputStream bundle = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(path), 1 << 20))) {
      bundle.setLevel(Deflater.BEST_SPEED);
      for (ZipEntry entry : Collections.list(jar.entries())) {
        bundle.putNextEntry(new ZipEntry(entry.getName()));
        jar.getInputStream(entry).transferTo(bundle);
      }
      for (int at = 1; at < arguments.length; at += 2) {
        bundle.putNextEntry(new ZipEntry(arguments[at]));
        Files.copy(Path.of(arguments[at + 1]), bundle);
      }
    }
  }
}
