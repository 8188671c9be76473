package galley;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs many command lines in one Spark context, for cli/spark_context.py. It reads them from the pipe of its first
 * argument, each as a count and then sized words, and writes each exit code as a byte to that of its second.
 */
public final class SharedContext {
  private SharedContext() {}

  public static void main(String[] pipes) throws IOException {
    try (DataInputStream commands = new DataInputStream(new BufferedInputStream(new FileInputStream(pipes[0])));
        OutputStream codes = new FileOutputStream(pipes[1]);
        Application application = new Application()) {
      application.context(application.settings());
      codes.write(0);
      for (int count = commands.readInt(); count > 0; count = commands.readInt()) {
        List<byte[]> words = new ArrayList<>();
        while (words.size() < count) words.add(commands.readNBytes(commands.readInt()));
        codes.write(Driver.run(application, words));
      }
    }
  }
}
