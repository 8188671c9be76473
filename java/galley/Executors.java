package galley;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.CollectionAccumulator;

/** What all tasks of a command line have in common, and what makes an executor ready for them. */
final class Executors implements Serializable {
  private static final long serialVersionUID = 1;

  private static boolean isPrepared;

  final Grants grants;
  final CollectionAccumulator<byte[]> notes;
  private final File driversHome;
  private final byte[] driversBuild;
  private final ArrayList<String> pluginNames = new ArrayList<>();
  private final ArrayList<Broadcast<byte[]>> plugins = new ArrayList<>();

  /** The rest of `request` is the driver's build, and the name and content of each plug-in. */
  Executors(SparkContext context, File driversHome, Grants grants, Message request) {
    this.grants = grants;
    this.driversHome = driversHome;
    notes = context.collectionAccumulator();
    driversBuild = request.bytes();
    while (request.hasMore()) {
      pluginNames.add(request.text());
      plugins.add(context.broadcast(request.bytes(), Scala.tag(byte[].class)));
    }
  }

  void prepareThisOne() {
    synchronized (Executors.class) {
      if (isPrepared) return;
      try {
        Home.loadOnExecutor(SparkEnv.get().conf(), driversHome);
        Message answer = Call.answerTo(preparation());
        if (answer.hasMore()) throw new Failures.Explained(answer.text());
      } catch (Failures.Explained failure) {
        throw Failures.ofExecutor(failure);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
      isPrepared = true;
    }
  }

  private Message preparation() throws IOException {
    File[] folders = SparkEnv.get().blockManager().diskBlockManager().localDirs();
    File temporary = folders[ThreadLocalRandom.current().nextInt(folders.length)];
    Message request = new Message("prepare").add(driversBuild).add(Home.nameOf(temporary));
    for (int at = 0; at < plugins.size(); ++at) {
      // Each in a folder of its own, as two may have one name.
      Path folder = Home.scratchIn(new File(SparkFiles.getRootDirectory()));
      request.add(Home.nameOf(Files.write(folder.resolve(pluginNames.get(at)), plugins.get(at).value()).toFile()));
    }
    return request;
  }
}
