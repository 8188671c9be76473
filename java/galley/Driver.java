package galley;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** Has the engine run one command line, and does what it asks for. The other side is src/spark/spark_cluster.cpp. */
final class Driver {
  private static final long SILENT_NANOSECONDS = TimeUnit.SECONDS.toNanos(15);

  private final Application application;
  private volatile Scheduler scheduler;
  /** The reply to a request that takes its time. */
  private CompletableFuture<Message> awaited;
  private long lastSeenExecutors;
  private boolean hasToldOfWait;

  private Driver(Application application) {
    this.application = application;
  }

  /** Gives the exit code. */
  static int run(Application application, List<byte[]> words) {
    Driver driver = new Driver(application);
    try (Call call = new Call(new Message("run").addAll(words))) {
      boolean isInterrupted = false;
      while (true) {
        Message request = call.receive();
        if (request != null && request.verb().equals("done")) return request.number();
        if (!isInterrupted && Loader.hasCaughtSignal()) {
          isInterrupted = true;
          call.cancel();
        }
        if (request != null) call.reply(driver.replyTo(request));
      }
    }
  }

  private Message replyTo(Message request) {
    try {
      return serve(request);
    } catch (ExecutionException | InterruptedException | RuntimeException | OutOfMemoryError failure) {
      return Failures.replyFor(failure, scheduler == null ? "Spark did not start" : "Spark could not run the job");
    }
  }

  private Message serve(Message request) throws ExecutionException, InterruptedException {
    Message reply = new Message("ok");
    switch (request.verb()) {
      case "start":
        return begin(CompletableFuture.supplyAsync(() -> start(request), Scheduler.THREADS));
      case "slots":
        return reply.add(scheduler.slots());
      case "describe":
        scheduler.describe(request.text());
        return reply;
      case "shuffle":
        return reply.add(scheduler.shuffle(request.number(), new Stage(request)));
      case "broadcast":
        return reply.add(scheduler.broadcast(Long.parseLong(request.text()), new Stage(request)));
      case "share":
        return reply.add(scheduler.share(request.rest()));
      case "store":
        return reply.add(scheduler.store(request.text(), new Stage(request)));
      case "run":
        return reply.add(scheduler.run(new Stage(request)));
      case "await":
        return begin(scheduler.await(request.number()).thenApply(source -> reply));
      case "fetch":
        return begin(scheduler.fetch(request.number()).thenApply(reply::addAll));
      case "wait":
        return awaitedReply();
      case "abandon":
        if (scheduler != null) scheduler.abandon();
        return reply;
      case "notes":
        return reply.addAll(scheduler.takeNotes());
      case "release":
        scheduler.release(request.number());
        return reply;
      default:
        throw new IllegalArgumentException("unknown request " + request.verb());
    }
  }

  private Message start(Message request) {
    SparkConf conf = application.settings();
    String name = request.text().strip();
    long driversMemory = Long.parseLong(request.text());
    if (conf.get("spark.app.name", Main.class.getName()).equals(Main.class.getName())) conf.setAppName(name);
    for (int left = request.number(); left > 0; --left) conf.set(request.text(), request.text());
    Message reply = new Message("ok");
    for (String size : List.of("minTaskBytes", "maxTaskBytes", "broadcastBytes")) {
      reply.add(Grants.setting(conf, "spark.galley." + size, conf::getSizeAsBytes));
    }
    reply.add(Grants.setting(conf, "spark.galley.partitions", key -> Long.parseLong(conf.get(key))));

    SparkContext context = application.context(conf);
    Grants grants = new Grants(conf, context, driversMemory);
    int expectedSlots = Application.expectedSlots(conf);
    // Then only the executors can tell how large the cluster is.
    while (expectedSlots == 0 && application.lacksExecutors()) {
      if (context.isStopped()) throw new CancellationException("the master has ended the application");
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Call.PATIENCE_MILLISECONDS));
    }
    scheduler = new Scheduler(context, expectedSlots, new Executors(context, application.home, grants, request));
    return reply;
  }

  private Message begin(CompletableFuture<Message> reply) throws ExecutionException, InterruptedException {
    awaited = reply;
    lastSeenExecutors = System.nanoTime();
    return awaitedReply();
  }

  private Message awaitedReply() throws ExecutionException, InterruptedException {
    try {
      return awaited.get(Call.PATIENCE_MILLISECONDS, TimeUnit.MILLISECONDS);
    } catch (TimeoutException notYet) {
      Message reply = new Message("waiting");
      if (System.nanoTime() - lastSeenExecutors < SILENT_NANOSECONDS) return reply;
      boolean isStarved = application.lacksExecutors() && !application.ownsExecutors();
      if (isStarved && !hasToldOfWait) {
        reply.add("galley: waiting for executors. Has the cluster the free cores and memory that the settings ask for?");
      }
      hasToldOfWait = isStarved;
      lastSeenExecutors = System.nanoTime();
      return reply;
    }
  }
}
