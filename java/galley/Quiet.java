package galley;

import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.util.stream.Stream;
import org.apache.logging.log4j.core.config.Configurator;

/** Keeps Spark's log and Java's traces from the user. As an agent of the JVM it reaches spark-submit's own too. */
public final class Quiet {
  private Quiet() {}

  public static void premain(String unused) {
    silenceLog();
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) ->
        System.err.println("galley: error: spark-submit has failed: " + Failures.summary(failure)));
  }

  /** Spark's threads print some past the log if it is stopped while executors are starting. */
  static void withoutTraces(Runnable work) {
    PrintStream usual = System.err;
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    try {
      work.run();
    } finally {
      System.setErr(usual);
    }
  }

  static void silenceLog() {
    if (Stream.of("log4j2.configurationFile", "log4j.configurationFile", "log4j.configuration")
        .allMatch(property -> System.getProperty(property) == null)) {
      Configurator.reconfigure(URI.create(Quiet.class.getResource("quiet.properties").toString()));
    }
  }
}
