package galley;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.storage.StreamBlockId;
import org.apache.spark.util.TaskFailureListener;
import org.apache.spark.util.io.ChunkedByteBuffer;
import scala.Option;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

/**
 * Brings a stage's blocks to the driver. A task with few gives them as its result. One with many leaves them with its
 * executor in packs, which the driver fetches one by one, so that neither its heap nor maxResultSize is a limit.
 */
final class Results {
  /** Spark itself sends a result of 1 MiB by a detour. */
  private static final long MOST_OF_TASK = 960 << 10;
  private static final long MOST_OF_JOB = 32 << 20;

  private final RDD<byte[]> rdd;
  private final Jobs jobs;
  private final Gather gather;
  /** For each task a pack, or the attempt and the number of packs that it has left. */
  private final Object[] results;
  private int task;
  private int fetched;

  Results(RDD<byte[]> rdd, Jobs jobs) {
    this.rdd = rdd;
    this.jobs = jobs;
    results = new Object[rdd.getNumPartitions()];
    long allowed = rdd.context().conf().getSizeAsBytes("spark.driver.maxResultSize", "1g");
    long ofJob = allowed > 0 ? Math.min(allowed / 4, MOST_OF_JOB) : MOST_OF_JOB;
    gather = new Gather(Math.min(ofJob / results.length, MOST_OF_TASK));
    jobs.runAll(rdd, gather, (place, result) -> results[place] = result);
  }

  /** Gives no block only after the last. */
  synchronized List<byte[]> next() {
    List<byte[]> blocks = new ArrayList<>();
    for (long bytes = 0; task < results.length && bytes < Packs.USUAL_BYTES; ) {
      byte[] pack = nextPack();
      bytes += pack.length;
      blocks.addAll(Packs.blocksOf(pack));
    }
    return blocks;
  }

  /** Frees the packs that were not fetched. */
  synchronized void discard() {
    for (; task < results.length; ++task, fetched = 0) {
      if (!(results[task] instanceof long[])) continue;
      long[] left = (long[]) results[task];
      for (; fetched < left[1]; ++fetched) store().master().removeBlock(idOf(left[0], fetched));
    }
  }

  private byte[] nextPack() {
    for (int losses = 1; results[task] instanceof long[]; ++losses) {
      long[] left = (long[]) results[task];
      BlockId id = idOf(left[0], fetched);
      Option<ChunkedByteBuffer> found = store().getRemoteBytes(id);
      if (found.isDefined()) {
        byte[] pack = found.get().toArray();
        store().master().removeBlock(id);
        if (++fetched >= left[1]) endTask();
        return pack;
      }
      if (losses >= rdd.context().conf().getInt("spark.task.maxFailures", 4)) {
        throw new Failures.Explained("the rows of a task were lost " + losses + " times on their way to the driver");
      }
      // Another attempt makes the same packs, or its notes tell the engine that it has not.
      jobs.run(rdd, gather, List.of(task), (place, result) -> results[task] = result);
    }
    byte[] pack = (byte[]) results[task];
    endTask();
    return pack;
  }

  private void endTask() {
    results[task++] = null;
    fetched = 0;
  }

  private static BlockManager store() {
    return SparkEnv.get().blockManager();
  }

  private static BlockId idOf(long attempt, int pack) {
    return new StreamBlockId(pack, attempt);
  }

  private static final class Gather extends AbstractFunction1<Iterator<byte[]>, Object> implements Serializable {
    private static final long serialVersionUID = 1;

    private final long mostBytes;

    Gather(long mostBytes) {
      this.mostBytes = mostBytes;
    }

    @Override
    public Object apply(Iterator<byte[]> emitted) {
      long attempt = TaskContext.get().taskAttemptId();
      List<byte[]> blocks = new ArrayList<>();
      long bytes = 0;
      int packs = 0;
      while (emitted.hasNext()) {
        if (bytes >= Packs.USUAL_BYTES) {
          leave(idOf(attempt, packs++), blocks);
          bytes = 0;
        }
        blocks.add(emitted.next());
        bytes += Packs.bytesFor(blocks.get(blocks.size() - 1));
      }
      if (packs == 0 && bytes <= mostBytes) return Packs.packed(blocks);
      leave(idOf(attempt, packs++), blocks);
      return new long[] {attempt, packs};
    }

    private static void leave(BlockId id, List<byte[]> blocks) {
      ChunkedByteBuffer pack = new ChunkedByteBuffer(ByteBuffer.wrap(Packs.packed(blocks)));
      blocks.clear();
      store().putBytes(id, pack, StorageLevel.MEMORY_AND_DISK_SER(), true, Scala.tag(byte[].class));
      TaskContext.get().addTaskFailureListener((TaskFailureListener) (task, failure) -> store().removeBlock(id, true));
    }
  }
}
