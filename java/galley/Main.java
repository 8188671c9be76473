package galley;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What spark-submit starts. The arguments are those of the program galley. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    int code = 1;
    try (Application application = new Application()) {
      code = Driver.run(application, asGiven(arguments));
      // YARN fails an application that never makes one.
      if (code == 0 && application.isInCluster()) application.context(application.settings());
    } catch (Failures.Explained failure) {
      System.err.println("galley: error: " + failure.getMessage());
    }
    // YARN takes any call of exit for a failure.
    if (code != 0) System.exit(code);
  }

  /** Undoes the escapes of src/spark/programs.cpp, or else the JVM's decoding, which goes by the locale. */
  private static List<byte[]> asGiven(String[] arguments) {
    if (arguments.length > 0 && arguments[0].equals("--escaped")) {
      return Stream.of(arguments).skip(1).map(word -> URLDecoder.decode(word, ISO_8859_1).getBytes(ISO_8859_1))
          .collect(Collectors.toList());
    }
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    List<byte[]> words = new ArrayList<>();
    for (String argument : arguments) {
      if (argument.contains("\uFFFD")) {
        throw new Failures.Explained("Java could not read argument " + (words.size() + 1) + " as " + charset
            + "\nhint: start spark-submit with LC_ALL=C.UTF-8");
      }
      words.add(argument.getBytes(charset));
    }
    return words;
  }
}
