package galley;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

/**
 * The `Scheduler` of src/cluster/scheduler.h. No method but `abandon` waits: a broadcast starts as soon as those that it
 * reads are there, beside any others, and a shuffle runs as a part of the first job that needs it.
 */
final class Scheduler {
  static final Executor THREADS = java.util.concurrent.Executors.newCachedThreadPool(work -> {
    Thread thread = new Thread(work, "galley-scheduler");
    thread.setDaemon(true);
    return thread;
  });

  private static final long STOPPING_NANOSECONDS = TimeUnit.SECONDS.toNanos(20);

  /** A stage and what comes of it. */
  private static final class Node {
    final List<Node> inputs = new ArrayList<>();
    final Jobs jobs;
    CompletableFuture<Source> source;
    Results results;
    /** The engine, and the stages that may have to run again. */
    int holders = 1;

    Node(Jobs jobs) {
      this.jobs = jobs;
    }
  }

  private final SparkContext context;
  private final int expectedSlots;
  private final Executors executors;
  private final Map<Integer, Node> nodes = new HashMap<>();
  private int lastId;
  private String statement;

  Scheduler(SparkContext context, int expectedSlots, Executors executors) {
    this.context = context;
    this.expectedSlots = expectedSlots;
    this.executors = executors;
  }

  int slots() {
    return Math.max(expectedSlots, context.defaultParallelism() / context.conf().getInt("spark.task.cpus", 1));
  }

  void describe(String statement) {
    this.statement = statement;
  }

  int shuffle(int partitions, Stage stage) {
    return define(stage, (node, sources) -> shuffled(stage, sources, partitions));
  }

  /** If it has more than `mostBytes` after all, the stage runs again into a shuffle, which spares the driver. */
  int broadcast(long mostBytes, Stage stage) {
    return define(stage, (node, sources) -> {
      Results own = new Results(StageRdd.of(context, stage, sources, executors), node.jobs);
      Source.Shared shared = new Source.Shared();
      long bytes = 0;
      for (List<byte[]> blocks = own.next(); !blocks.isEmpty(); blocks = own.next()) {
        bytes += blocks.stream().mapToLong(Packs::bytesFor).sum();
        if (bytes > mostBytes) {
          own.discard();
          shared.discard();
          return shuffled(stage, sources, 1);
        }
        shared.add(context, blocks);
      }
      return shared;
    });
  }

  private Source shuffled(Stage stage, Source[] sources, int partitions) {
    return new Source.OfRdd(Shuffles.shuffled(StageRdd.keyed(context, stage, sources, executors), partitions));
  }

  int share(List<byte[]> blocks) {
    Source.Shared shared = new Source.Shared();
    shared.add(context, blocks);
    Node node = new Node(new Jobs(context, statement, ""));
    node.source = CompletableFuture.completedFuture(shared);
    nodes.put(++lastId, node);
    return lastId;
  }

  /** `await` tells when it has run. */
  int store(String levelName, Stage stage) {
    StorageLevel level = levelNamed(levelName);
    return define(stage, (node, sources) -> {
      RDD<byte[]> rdd = StageRdd.of(context, stage, sources, executors).persist(level);
      node.jobs.runAll(rdd, new Complete(level.useDisk()), (task, nothing) -> {});
      return new Source.OfRdd(rdd);
    });
  }

  /** Its blocks are for `fetch`, and no stage can read them. */
  int run(Stage stage) {
    return define(stage, (node, sources) -> {
      node.results = new Results(StageRdd.of(context, stage, sources, executors), node.jobs);
      return new Source.Shared();
    });
  }

  CompletableFuture<?> await(int id) {
    return nodes.get(id).source;
  }

  /** Gives no block only after the last. */
  CompletableFuture<List<byte[]>> fetch(int id) {
    Node node = nodes.get(id);
    return node.source.thenApplyAsync(ran -> node.results.next(), THREADS);
  }

  List<byte[]> takeNotes() {
    // The lock under which Spark adds to it.
    synchronized (executors.notes) {
      List<byte[]> notes = executors.notes.value();
      executors.notes.reset();
      return notes;
    }
  }

  void release(int id) {
    letGo(nodes.remove(id));
  }

  /** Cancels all jobs, and waits for their tasks, so that none writes while the engine clears away what is staged. */
  void abandon() throws InterruptedException {
    nodes.values().forEach(node -> node.jobs.cancel());
    long start = System.nanoTime();
    while (!context.isStopped() && System.nanoTime() - start < STOPPING_NANOSECONDS && isBusy()) Thread.sleep(2);
  }

  private boolean isBusy() {
    if (nodes.values().stream().anyMatch(node -> node.jobs.isRunning())) return true;
    Iterator<Tuple2<String, Object>> counts = ((TaskSchedulerImpl) context.taskScheduler()).runningTasksByExecutors().iterator();
    while (counts.hasNext()) {
      if ((Integer) counts.next()._2() > 0) return true;
    }
    return false;
  }

  private int define(Stage stage, BiFunction<Node, Source[], Source> work) {
    Node node = new Node(new Jobs(context, statement, stage.name));
    for (int id : stage.sources) node.inputs.add(nodes.get(id));
    CompletableFuture<Void> ready =
        CompletableFuture.allOf(node.inputs.stream().map(input -> input.source).toArray(CompletableFuture<?>[]::new));
    for (Node input : node.inputs) {
      ++input.holders;
      // The first failure need not wait for the other inputs.
      input.source.whenComplete((source, failure) -> {
        if (failure != null) ready.completeExceptionally(failure);
      });
    }
    node.source = ready.thenApplyAsync(nothing -> {
      node.jobs.labelThisThread();
      return work.apply(node, node.inputs.stream().map(input -> input.source.join()).toArray(Source[]::new));
    }, THREADS);
    nodes.put(++lastId, node);
    return lastId;
  }

  private void letGo(Node node) {
    if (--node.holders > 0) return;
    node.jobs.cancel();
    node.source.thenAcceptAsync(source -> {
      source.discard();
      if (node.results != null) node.results.discard();
    }, THREADS);
    node.inputs.forEach(this::letGo);
  }

  private static StorageLevel levelNamed(String name) {
    try {
      return StorageLevel.fromString(name.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException unknown) {
      throw new Failures.Explained("@storage_level is '" + name + "', which is none of Spark's storage levels\nhint: these"
          + " are NONE, DISK_ONLY, MEMORY_ONLY, MEMORY_AND_DISK, OFF_HEAP, and forms such as MEMORY_AND_DISK_SER_2");
    }
  }

  /** Spark computes a persisted partition to its end, unless it can only be in memory and does not fit. */
  private static final class Complete extends AbstractFunction1<Iterator<byte[]>, Boolean> implements Serializable {
    private static final long serialVersionUID = 1;

    private final boolean isComplete;

    Complete(boolean isComplete) {
      this.isComplete = isComplete;
    }

    @Override
    public Boolean apply(Iterator<byte[]> blocks) {
      while (!isComplete && blocks.hasNext()) blocks.next();
      return true;
    }
  }
}
