package galley;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.FutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.rdd.RDD;
import scala.Function1;
import scala.collection.Iterator;

/** The jobs of one stage, which run one after the other. Another thread can cancel them. */
final class Jobs {
  private final SparkContext context;
  private final String statement;
  private final String stageName;
  private FutureAction<?> last;
  private boolean isCancelled;

  Jobs(SparkContext context, String statement, String stageName) {
    this.context = context;
    this.statement = statement;
    this.stageName = stageName;
  }

  /** Spark's pages name an RDD or a job by what the thread that makes it has set. */
  void labelThisThread() {
    context.setJobDescription(statement);
    context.setCallSite(stageName);
  }

  <R> void runAll(RDD<byte[]> rdd, Function1<Iterator<byte[]>, R> work, BiConsumer<Integer, R> take) {
    run(rdd, work, IntStream.range(0, rdd.getNumPartitions()).boxed().collect(Collectors.toList()), take);
  }

  <R> void run(RDD<byte[]> rdd, Function1<Iterator<byte[]>, R> work, List<Integer> tasks, BiConsumer<Integer, R> take) {
    FutureAction<?> job;
    synchronized (this) {
      if (isCancelled) throw new CancellationException();
      labelThisThread();
      job = last = Scala.submit(rdd, work, tasks, take);
    }
    try {
      job.get();
    } catch (SparkException failure) {
      throw new CompletionException(failure);
    }
  }

  synchronized void cancel() {
    isCancelled = true;
    if (isRunning()) last.cancel();
  }

  synchronized boolean isRunning() {
    return last != null && !last.isCompleted();
  }
}
