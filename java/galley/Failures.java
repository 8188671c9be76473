package galley;

import java.io.IOException;
import java.io.NotSerializableException;
import java.nio.file.FileSystemException;
import java.util.Base64;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** How a failure gets from a task to the engine on the driver. Of an exception, Spark always keeps the text. */
final class Failures {
  private static final Pattern MARK = Pattern.compile("\\[galley (failed|error) ([A-Za-z0-9+/=]*+)]");

  /** Its text is all that the user needs. */
  static final class Explained extends RuntimeException {
    private static final long serialVersionUID = 1;

    Explained(String text) {
      super(text);
    }
  }

  interface InputOutput {
    void run() throws IOException;
  }

  private Failures() {}

  /** Scala declares no exceptions, and Spark's code tells them apart by their classes. */
  static void unchanged(InputOutput work) {
    try {
      work.run();
    } catch (IOException failure) {
      throw Failures.<RuntimeException>thrown(failure);
    }
  }

  /** The engine's `fault` is for the driver, and its `report` for those who read Spark's pages and logs. */
  static RuntimeException ofTask(String report, byte[] fault, boolean isPassing) {
    String text = marked(report, new Message("failed").add(fault));
    return isPassing ? new RuntimeException(text) : withoutRetry(text);
  }

  static RuntimeException ofExecutor(Explained failure) {
    return withoutRetry(marked(failure.getMessage(), new Message("error").add(failure.getMessage())));
  }

  /** The reply that tells the engine of it. */
  static Message replyFor(Throwable failure, String circumstance) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Explained) return new Message("error").add(cause.getMessage());
      // The last, as a report may quote anything.
      MatchResult mark =
          MARK.matcher(String.valueOf(cause.getMessage())).results().reduce((first, second) -> second).orElse(null);
      if (mark != null) return new Message(mark.group(1)).add(Base64.getDecoder().decode(mark.group(2)));
    }
    return new Message("error")
        .add(circumstance + ": " + summary(failure) + "\nhint: --conf spark.log.level=WARN shows Spark's own log");
  }

  /** One line, from the first exception that is more than a wrapper. */
  static String summary(Throwable failure) {
    while (failure.getCause() != null && isWrapper(failure)) failure = failure.getCause();
    boolean speaksForItself = failure.getMessage() != null && !(failure instanceof FileSystemException);
    String text = speaksForItself ? failure.getMessage() : failure.toString();
    return text.split("\\R\\s*(at |Driver stacktrace)", 2)[0].strip().replaceAll("\\s*\\R\\s*", " ");
  }

  private static boolean isWrapper(Throwable failure) {
    String text = failure.getMessage();
    return text == null || text.equals(failure.getCause().toString()) || text.startsWith("Exception thrown in await");
  }

  private static String marked(String report, Message reply) {
    return report.strip() + "\n[galley " + reply.verb() + " " + Base64.getEncoder().encodeToString(reply.bytes()) + "]";
  }

  /** Spark gives up at once on an exception of exactly this class, and has no other way to be told. */
  private static RuntimeException withoutRetry(String text) {
    return Failures.<RuntimeException>thrown(new NotSerializableException(text));
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T thrown(Throwable failure) throws T {
    throw (T) failure;
  }
}
