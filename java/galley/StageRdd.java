package galley;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.JavaConverters;
import scala.collection.immutable.Seq;

/** A stage, with a partition for each task. Its elements are the blocks that the engine emits. */
final class StageRdd<T> extends RDD<T> {
  private static final long serialVersionUID = 1;

  /** What only one task is sent. */
  static final class Part implements Partition {
    private static final long serialVersionUID = 1;

    private final int index;
    final byte[] assignment;
    /** For each input, its place in the stage's sources, and its partition if it is an RDD. */
    final int[] sources;
    final Partition[] partitions;

    Part(int index, Stage.Task task, Source[] all) {
      this.index = index;
      assignment = task.assignment;
      sources = task.sources;
      partitions = new Partition[sources.length];
      for (int input = 0; input < sources.length; ++input) {
        RDD<?> rdd = all[sources[input]].rdd();
        if (rdd != null) partitions[input] = rdd.partitions()[task.partitions[input]];
      }
    }

    @Override
    public int index() {
      return index;
    }
  }

  final byte[] code;
  final Source[] sources;
  final Executors executors;
  private final boolean isKeyed;
  private final transient Stage stage;

  private StageRdd(SparkContext context, Stage stage, Source[] sources, Executors executors, Class<?> element) {
    // The other constructor takes a Seq.
    super(context.emptyRDD(Scala.tag(Object.class)), Scala.tag(element));
    this.stage = stage;
    this.sources = sources;
    this.executors = executors;
    code = stage.code;
    isKeyed = element == Tuple2.class;
    setName(stage.name);
  }

  static RDD<byte[]> of(SparkContext context, Stage stage, Source[] sources, Executors executors) {
    return new StageRdd<>(context, stage, sources, executors, byte[].class);
  }

  /** Each block is paired with the partition that it is for. */
  static RDD<Tuple2<Integer, byte[]>> keyed(SparkContext context, Stage stage, Source[] sources, Executors executors) {
    return new StageRdd<>(context, stage, sources, executors, Tuple2.class);
  }

  @SuppressWarnings("unchecked")
  T element(int partition, byte[] block) {
    return (T) (isKeyed ? new Tuple2<>(partition, block) : block);
  }

  @Override
  public Iterator<T> compute(Partition part, TaskContext task) {
    executors.prepareThisOne();
    return JavaConverters.asScalaIterator(new TaskBlocks<>(this, (Part) part, task));
  }

  @Override
  public Partition[] getPartitions() {
    Partition[] parts = new Partition[stage.tasks.size()];
    for (int at = 0; at < parts.length; ++at) parts[at] = new Part(at, stage.tasks.get(at), sources);
    return parts;
  }

  @Override
  public Seq<String> getPreferredLocations(Partition part) {
    return Scala.seq(stage.tasks.get(part.index()).hosts);
  }

  @Override
  public Seq<Dependency<?>> getDependencies() {
    List<Dependency<?>> dependencies = new ArrayList<>();
    for (int source = 0; source < sources.length; ++source) {
      if (sources[source].rdd() != null) dependencies.add(new Reading<>(sources[source].rdd(), stage, source));
    }
    return Scala.seq(dependencies);
  }

  private static final class Reading<P> extends NarrowDependency<P> {
    private static final long serialVersionUID = 1;

    private final transient Stage stage;
    private final int source;

    Reading(RDD<P> parent, Stage stage, int source) {
      super(parent);
      this.stage = stage;
      this.source = source;
    }

    @Override
    public Seq<Object> getParents(int part) {
      Stage.Task task = stage.tasks.get(part);
      List<Object> parents = new ArrayList<>();
      for (int input = 0; input < task.sources.length; ++input) {
        if (task.sources[input] == source) parents.add(task.partitions[input]);
      }
      return Scala.seq(parents);
    }
  }
}
