package galley;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkFiles;
import org.apache.spark.util.ShutdownHookManager;

/** Finds the folder with the native runtime, and loads the engine from it, once for each process. */
final class Home {
  private static final String ENGINE = "libgalley.so";
  private static final String LOADER = "libgalley_loader.so";
  private static final String SETTING = "spark.galley.home";

  private static File loaded;

  private Home() {}

  static synchronized File loadOnDriver(SparkConf conf) {
    if (loaded != null) return loaded;
    return load(usualFolders(conf), List.of(), new File(System.getProperty("java.io.tmpdir")), "the driver",
        "leave galley-spark.jar where it was built or installed, or submit the file that galley bundle makes instead");
  }

  static synchronized void loadOnExecutor(SparkConf conf, File driversHome) {
    if (loaded != null) return;
    File root = new File(SparkFiles.getRootDirectory());
    List<File> folders = usualFolders(conf);
    File[] archives = root.listFiles(Home::hasRuntime);
    if (archives != null) Collections.addAll(folders, archives);
    load(folders, List.of(driversHome), root, "an executor",
        "run galley bundle, and add --conf spark.archives=galley-bundle.jar; or unzip that on every machine, and name"
            + " the folder in " + SETTING);
  }

  /** A new folder, which goes away with the process. */
  static Path scratchIn(File parent) throws IOException {
    Path folder = Files.createTempDirectory(parent.toPath(), "galley-").toRealPath();
    ShutdownHookManager.registerShutdownDeleteDir(folder.toFile());
    return folder;
  }

  /** The bytes by which the system knows a file. */
  static byte[] nameOf(File file) {
    return file.getAbsolutePath().getBytes(Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")));
  }

  private static List<File> usualFolders(SparkConf conf) {
    List<File> folders = new ArrayList<>(List.of(ownJar().getParentFile()));
    if (conf.contains(SETTING)) folders.add(new File(conf.get(SETTING)));
    return folders;
  }

  /** If the jar is a bundle, that comes between the folders `before` and those `after`. */
  private static File load(List<File> before, List<File> after, File scratch, String who, String hint) {
    try {
      File home = firstWithRuntime(before);
      if (home == null) home = unpackedBundle(scratch);
      if (home == null) home = firstWithRuntime(after);
      if (home == null) {
        before.addAll(after);
        throw new Failures.Explained(who + " finds no " + ENGINE + " in any of " + before + "\nhint: " + hint);
      }
      System.load(new File(home, LOADER).getAbsolutePath());
      byte[] failure = Loader.open(nameOf(new File(home, ENGINE)));
      if (failure != null) throw new IOException(new String(failure, UTF_8));
      loaded = home.getAbsoluteFile();
      return loaded;
    } catch (IOException | UnsatisfiedLinkError failure) {
      throw new Failures.Explained(who + " cannot load Galley: " + Failures.summary(failure) + "\nhint: " + hint);
    }
  }

  private static boolean hasRuntime(File folder) {
    return new File(folder, ENGINE).isFile();
  }

  private static File firstWithRuntime(List<File> folders) {
    return folders.stream().filter(Home::hasRuntime).findFirst().orElse(null);
  }

  private static File unpackedBundle(File scratch) throws IOException {
    try (ZipFile jar = new ZipFile(ownJar())) {
      if (jar.getEntry(ENGINE) == null) return null;
      Path folder = scratchIn(scratch);
      for (ZipEntry entry : Collections.list(jar.entries())) {
        Path file = folder.resolve(entry.getName()).normalize();
        if (entry.isDirectory() || !file.startsWith(folder)) continue;
        Files.createDirectories(file.getParent());
        try (InputStream content = jar.getInputStream(entry)) {
          Files.copy(content, file);
        }
      }
      return folder.toFile();
    }
  }

  private static File ownJar() {
    try {
      return new File(Home.class.getProtectionDomain().getCodeSource().getLocation().toURI()).getCanonicalFile();
    } catch (IOException | URISyntaxException failure) {
      throw new Failures.Explained("cannot tell where galley-spark.jar is: " + Failures.summary(failure));
    }
  }
}
