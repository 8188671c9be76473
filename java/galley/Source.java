package galley;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;

/** Blocks in numbered partitions, which tasks can read. */
abstract class Source implements Serializable {
  private static final long serialVersionUID = 1;

  /** The blocks of one partition. */
  interface Reader {
    /** Gives null after the last. */
    byte[] next();
  }

  /** Null if the blocks are in none. */
  abstract RDD<?> rdd();

  abstract Reader open(Partition partition, TaskContext task);

  /** No stage will read it again. Spark would wait for a collection of the driver's garbage, which is rare. */
  abstract void discard();

  /** A shuffled RDD, or a persisted one. */
  static final class OfRdd extends Source {
    private static final long serialVersionUID = 1;

    private final RDD<?> rdd;

    OfRdd(RDD<?> rdd) {
      this.rdd = rdd;
    }

    @Override
    RDD<?> rdd() {
      return rdd;
    }

    @Override
    Reader open(Partition partition, TaskContext task) {
      scala.collection.Iterator<?> elements = rdd.iterator(partition, task);
      return () -> {
        Object element = elements.hasNext() ? elements.next() : null;
        return (byte[]) (element instanceof Tuple2 ? ((Tuple2<?, ?>) element)._2() : element);
      };
    }

    @Override
    void discard() {
      if (rdd instanceof StageRdd) {
        rdd.unpersist(false);
      } else if (rdd.context().cleaner().isDefined()) {
        rdd.context().cleaner().get().doCleanupShuffle(Shuffles.idOf(rdd), false);
      }
    }
  }

  /** Blocks that the driver hands out, as partition 0. */
  static final class Shared extends Source {
    private static final long serialVersionUID = 1;
    /** So much goes along with a stage's code, which spares each executor a fetch. */
    private static final int MOST_ENCLOSED_BYTES = 256 << 10;

    private byte[] enclosed;
    private final ArrayList<Broadcast<byte[]>> packs = new ArrayList<>();

    void add(SparkContext context, List<byte[]> blocks) {
      byte[] pack = Packs.packed(blocks);
      if (enclosed == null && pack.length <= MOST_ENCLOSED_BYTES) {
        enclosed = pack;
      } else {
        packs.add(context.broadcast(pack, Scala.tag(byte[].class)));
      }
    }

    @Override
    RDD<?> rdd() {
      return null;
    }

    @Override
    Reader open(Partition partition, TaskContext task) {
      return new Reader() {
        private final Iterator<Broadcast<byte[]>> rest = packs.iterator();
        private Iterator<byte[]> blocks = enclosed == null ? Collections.emptyIterator() : Packs.blocksOf(enclosed).iterator();

        @Override
        public byte[] next() {
          while (!blocks.hasNext() && rest.hasNext()) blocks = Packs.blocksOf(rest.next().value()).iterator();
          return blocks.hasNext() ? blocks.next() : null;
        }
      };
    }

    @Override
    void discard() {
      packs.forEach(Broadcast::destroy);
    }
  }
}
