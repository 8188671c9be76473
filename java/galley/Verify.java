package galley;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * `galley translate --verify`. Standard input has the checks of src/translate/verification.h. The arguments are the
 * version that they were translated for, the exit code so far, and an empty folder, which is removed at the end.
 */
public final class Verify {
  /** What is said of a table that has no stand-in, or whose stand-in cannot do what the real one does. */
  private static final Pattern UNKNOWN_TABLE = Pattern.compile(
      "TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|Table (or view )?not found|Database '.*' not found|[Tt]ime.travel");
  private static final long STACK_BYTES = 512L << 20;

  private final PrintStream messages = new PrintStream(System.err, true, UTF_8);
  private SparkSession spark;
  private int analyzed;
  private int parsed;
  private int skipped;
  private int failed;

  private Verify() {}

  public static void main(String[] arguments) throws InterruptedException {
    Verify verify = new Verify();
    // Each version of Spark has another way to silence its log.
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    System.setOut(System.err);
    Path folder = Path.of(arguments[2]);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
    Thread worker = new Thread(null, () -> verify.run(arguments[0], folder), "verify", STACK_BYTES);
    worker.start();
    worker.join();
    System.exit(verify.failed > 0 ? 1 : Integer.parseInt(arguments[1]));
  }

  private void run(String target, Path folder) {
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      spark = start(folder);
      ObjectMapper json = new ObjectMapper();
      for (String line = lines.readLine(); line != null; line = lines.readLine()) check(json.readTree(line));
      messages.printf("Spark %s: %d analyzed, %d only parsed, %d rejected%s%n", spark.version(), analyzed, parsed,
          failed, skipped > 0 ? ", " + skipped + " not checked as they hold variables" : "");
      if (!spark.version().startsWith(target + ".")) {
        messages.println("warning: the output is for Spark " + target + ", which SPARK_HOME is not");
      }
      spark.stop();
    } catch (Throwable failure) {
      ++failed;
      messages.println("galley: error: the Spark of SPARK_HOME has failed: " + Failures.summary(failure));
    }
  }

  /** It knows nothing of the user's configuration, metastore or files. */
  private static SparkSession start(Path folder) {
    SparkSession session = SparkSession.builder().master("local[1]").appName("Galley")
        .config("spark.sql.catalogImplementation", "in-memory")
        .config("spark.sql.warehouse.dir", folder.resolve("warehouse").toUri().toString())
        .config("spark.sql.runSQLOnFiles", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .getOrCreate();
    session.sparkContext().setLogLevel("OFF");
    return session;
  }

  private void check(JsonNode check) {
    check.get("setup").forEach(statement -> setUp(statement.asText()));
    String text = check.get("parse").asText();
    if (text.contains("${hivevar:")) {
      ++skipped;
      return;
    }
    try {
      parse(text);
      if (analyze(check.get("analyze").asText())) {
        ++analyzed;
      } else {
        ++parsed;
      }
    } catch (Exception | StackOverflowError failure) {
      ++failed;
      String reason = String.valueOf(failure.getMessage() != null ? failure.getMessage() : failure).strip();
      messages.println(check.get("place").asText() + ": error: Spark rejects the translation: "
          + reason.lines().findFirst().orElse(""));
    }
  }

  private void setUp(String statement) {
    try {
      spark.sql(statement);
    } catch (Exception unwanted) {
      // A stand-in that Spark will not have leaves its table unknown.
    }
  }

  private LogicalPlan parse(String text) throws ParseException {
    return spark.sessionState().sqlParser().parsePlan(text);
  }

  /** Says whether its tables are known. Unlike `spark.sql`, the analyzer alone runs no command. */
  private boolean analyze(String text) throws ParseException {
    if (text.isEmpty()) return false;
    try {
      Analyzer analyzer = spark.sessionState().analyzer();
      analyzer.checkAnalysis(analyzer.execute(parse(text)));
      return true;
    } catch (Exception failure) {
      if (UNKNOWN_TABLE.matcher(String.valueOf(failure.getMessage()).strip().split("\n")[0]).find()) return false;
      throw failure;
    }
  }

  private static void remove(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException | RuntimeException gone) {
      // Spark's own hook may be removing parts of it.
    }
  }
}
