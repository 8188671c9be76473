package galley;

import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** The driver's process: the engine, and a Spark context from when a command line first needs one. */
final class Application implements AutoCloseable {
  private static final Map<String, String> DEFAULTS = Map.of(
      // Blocks are compressed already.
      "spark.shuffle.compress", "false",
      "spark.shuffle.spill.compress", "false",
      "spark.broadcast.compress", "false",
      // Most tasks end sooner than Spark would wait for a better place. It still prefers one that is free.
      "spark.locality.wait", "0",
      "spark.shuffle.reduceLocality.enabled", "false");
  private static final Pattern LOCAL_CLUSTER = Pattern.compile("local-cluster\\[\\s*(\\d+)\\s*,\\s*(\\d+).*");
  private static final String OPTIONS = "spark.executor.extraJavaOptions";
  private static final int CONNECT_MILLISECONDS = 20_000;

  final File home;
  private final SparkConf submitted = new SparkConf();
  private volatile SparkContext context;

  Application() {
    // Spark would copy the command line, with its variables and passwords, to its pages and its event log.
    System.clearProperty("sun.java.command");
    // In cluster mode nobody watches, and the log is all that there is.
    if (!isInCluster()) Quiet.silenceLog();
    home = Home.loadOnDriver(submitted);
    Loader.catchSignals();
  }

  boolean isInCluster() {
    return submitted.get("spark.submit.deployMode", "client").equals("cluster");
  }

  /** Those of spark-submit, for a command line to add to. */
  SparkConf settings() {
    SparkConf conf = submitted.clone();
    DEFAULTS.forEach(conf::setIfMissing);
    return conf;
  }

  SparkContext context(SparkConf conf) {
    if (context == null) {
      checkMasterListens(conf.get("spark.master", ""));
      SparkConf own = conf.clone();
      if (own.get("spark.master", "").startsWith("local")) own.setIfMissing("spark.ui.enabled", "false");
      // These come first, so that the user's own win.
      own.set(OPTIONS, compilerOptions(own) + " " + Grants.heapOption(own) + " " + own.get(OPTIONS, ""));
      context = new SparkContext(own);
    }
    return context;
  }

  boolean lacksExecutors() {
    // The driver counts as one.
    return context != null && !context.isLocal() && context.statusTracker().getExecutorInfos().length <= 1;
  }

  /** Then they are sure to come. */
  boolean ownsExecutors() {
    return context.master().startsWith("local");
  }

  /** How many tasks will run at once, when all executors are there that the settings ask for. 0 if they do not tell. */
  static int expectedSlots(SparkConf conf) {
    String master = conf.get("spark.master", "");
    int cpus = conf.getInt("spark.task.cpus", 1);
    Matcher played = LOCAL_CLUSTER.matcher(master);
    if (played.matches()) return Integer.parseInt(played.group(1)) * (Integer.parseInt(played.group(2)) / cpus);
    if (master.startsWith("local")) return 0;
    int executors = conf.getInt("spark.executor.instances", 2);
    if (conf.getBoolean("spark.dynamicAllocation.enabled", false)) {
      int most = conf.getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE);
      int least = Math.max(conf.getInt("spark.dynamicAllocation.minExecutors", 0),
          conf.getInt("spark.dynamicAllocation.initialExecutors", 0));
      executors = most <= 10_000 ? most : Math.max(executors, least);
    } else if (master.startsWith("spark:")) {
      return conf.getInt("spark.cores.max", 0) / cpus;
    }
    return executors * Math.max(conf.getInt("spark.executor.cores", 1) / cpus, 1);
  }

  /** Java only moves blocks, so its slow compiler would take cores from the engine for nothing. Ciphers do need it. */
  private static String compilerOptions(SparkConf conf) {
    boolean encrypts = Stream.of("io.encryption", "network.crypto", "ssl.rpc")
        .anyMatch(part -> conf.getBoolean("spark." + part + ".enabled", false));
    return encrypts ? "" : "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m";
  }

  /** Spark would try for a minute, and then fail with words that do not name the cause. */
  private static void checkMasterListens(String master) {
    if (!master.startsWith("spark://")) return;
    String why = "";
    for (String item : master.substring("spark://".length()).split(",")) {
      URI address = URI.create("spark://" + item);
      if (address.getHost() == null || address.getPort() < 0) return;
      try (Socket socket = new Socket()) {
        socket.connect(new InetSocketAddress(address.getHost(), address.getPort()), CONNECT_MILLISECONDS);
        return;
      } catch (IOException failure) {
        why = failure instanceof UnknownHostException ? "unknown host" : Failures.summary(failure);
      }
    }
    throw new Failures.Explained("cannot reach the Spark master " + master + ": " + why);
  }

  @Override
  public void close() {
    if (context != null) Quiet.withoutTraces(context::stop);
  }
}
