package galley;

import java.io.Serializable;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/** How much memory outside of Java's heap a task may use. */
final class Grants implements Serializable {
  private static final long serialVersionUID = 1;
  /** For the JVM's own needs beside its heap, and for our libraries. */
  private static final long RESERVED_MEBIBYTES = 256;
  /** Spark refuses to start with much less. */
  private static final long LEAST_HEAP_MEBIBYTES = 512;
  private static final long LEAST_BYTES = 64 << 20;
  private static final String TASK_MEMORY = "spark.galley.taskMemory";
  private static final Pattern HEAP_OPTION = Pattern.compile("-Xm[sn]|HeapSize|NewSize|InitialRAM");
  /** A standalone worker tells an executor its cores only on the command line. */
  private static final Pattern CORES = Pattern.compile(" --cores (\\d+)");

  private final long ofTask;
  private final long besideHeap;
  private final long executorMemory;
  private final long fromHeap;

  Grants(SparkConf conf, SparkContext context, long driversMemory) {
    long given = setting(conf, TASK_MEMORY, conf::getSizeAsBytes);
    // With a local master there is no executor to have been granted any.
    int slots = Math.max(context.defaultParallelism() / conf.getInt("spark.task.cpus", 1), 1);
    ofTask = given < 0 && context.isLocal() ? driversMemory / slots : given;

    executorMemory = executorMebibytes(conf) << 20;
    double share = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1);
    long usual = Math.max((long) (share * executorMebibytes(conf)),
        conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m"));
    long overhead = conf.getSizeAsMb("spark.executor.memoryOverhead", usual + "m");
    besideHeap = offHeap(conf) + (Math.max(overhead - RESERVED_MEBIBYTES, 0) << 20);
    fromHeap = mebibytesFromHeap(conf) << 20;
  }

  /**
   * Settings that were made for a program in Java give nearly all memory to the heap, where we keep only blocks. So
   * unless they provide for native code, the executors' JVMs are told to leave half of it unused.
   */
  static String heapOption(SparkConf conf) {
    long taken = mebibytesFromHeap(conf);
    return taken == 0 ? "" : "-XX:MaxHeapSize=" + (executorMebibytes(conf) - taken) + "m";
  }

  private static long mebibytesFromHeap(SparkConf conf) {
    // Kubernetes starts a JVM with all of its heap, and a smaller one could not start.
    boolean isFixed = conf.get("spark.master", "").startsWith("k8s:") || HEAP_OPTION.matcher(
        conf.get("spark.executor.defaultJavaOptions", "") + conf.get("spark.executor.extraJavaOptions", "")).find();
    if (isFixed || offHeap(conf) > 0 || conf.contains(TASK_MEMORY)) return 0;
    return Math.max(Math.min(executorMebibytes(conf) / 2, executorMebibytes(conf) - LEAST_HEAP_MEBIBYTES), 0);
  }

  private static long executorMebibytes(SparkConf conf) {
    return conf.getSizeAsMb("spark.executor.memory", "1g");
  }

  private static long offHeap(SparkConf conf) {
    return conf.getBoolean("spark.memory.offHeap.enabled", false) ? conf.getSizeAsBytes("spark.memory.offHeap.size", "0") : 0;
  }

  /** One of Galley's own, which is a size or a count. -1 if it is not set. */
  static long setting(SparkConf conf, String key, ToLongFunction<String> parse) {
    if (!conf.contains(key)) return -1;
    long value;
    try {
      value = parse.applyAsLong(key);
    } catch (IllegalArgumentException notNumber) {
      value = -1;
    }
    if (value >= 0) return value;
    String example = key.endsWith("partitions") ? "a whole number" : "a size such as 64m";
    throw new Failures.Explained(key + " takes " + example + ", not '" + conf.get(key) + "'");
  }

  long bytesFor(TaskContext task) {
    if (ofTask >= 0) return Math.max(ofTask, 1);
    Matcher given = CORES.matcher(System.getProperty("sun.java.command", ""));
    int cores = given.find() ? Integer.parseInt(given.group(1)) : SparkEnv.get().conf().getInt("spark.executor.cores", 1);
    // Only what the heap has really given up counts.
    long ofExecutor = besideHeap + Math.max(Math.min(fromHeap, executorMemory - Runtime.getRuntime().maxMemory()), 0);
    return Math.max(ofExecutor / Math.max(cores / task.cpus(), 1), LEAST_BYTES);
  }
}
