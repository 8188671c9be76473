package galley;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import scala.Tuple2;
import scala.reflect.ClassTag;

/** Spark's shuffle for blocks, whose keys are the partitions that they go to. */
final class Shuffles {
  private Shuffles() {}

  static RDD<?> shuffled(RDD<Tuple2<Integer, byte[]>> blocks, int partitions) {
    ClassTag<byte[]> block = Scala.tag(byte[].class);
    return new ShuffledRDD<>(blocks, new ByKey(partitions), Scala.<Integer>tag(Integer.class), block, block)
        .setSerializer(new Blocks());
  }

  static int idOf(RDD<?> shuffled) {
    return ((ShuffleDependency<?, ?, ?>) Scala.firstDependencyOf(shuffled)).shuffleId();
  }

  private static final class ByKey extends Partitioner {
    private static final long serialVersionUID = 1;

    private final int partitions;

    ByKey(int partitions) {
      this.partitions = partitions;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object key) {
      return (Integer) key;
    }
  }

  /** Writes a block's length and bytes, and no key. Java's own would hold on to the last hundred blocks. */
  private static final class Blocks extends Serializer implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public boolean supportsRelocationOfSerializedObjects() {
      return true;
    }

    @Override
    public SerializerInstance newInstance() {
      return new SerializerInstance() {
        @Override
        public SerializationStream serializeStream(OutputStream out) {
          return new Writer(new DataOutputStream(out));
        }

        @Override
        public DeserializationStream deserializeStream(InputStream in) {
          return new Reader(new DataInputStream(new BufferedInputStream(in)));
        }

        @Override
        public <T> ByteBuffer serialize(T value, ClassTag<T> tag) {
          throw new UnsupportedOperationException();
        }

        @Override
        public <T> T deserialize(ByteBuffer bytes, ClassTag<T> tag) {
          throw new UnsupportedOperationException();
        }

        @Override
        public <T> T deserialize(ByteBuffer bytes, ClassLoader loader, ClassTag<T> tag) {
          throw new UnsupportedOperationException();
        }
      };
    }
  }

  private static final class Writer extends SerializationStream {
    private final DataOutputStream out;

    Writer(DataOutputStream out) {
      this.out = out;
    }

    @Override
    public <T> SerializationStream writeKey(T key, ClassTag<T> tag) {
      return this;
    }

    @Override
    public <T> SerializationStream writeObject(T block, ClassTag<T> tag) {
      Failures.unchanged(() -> {
        out.writeInt(((byte[]) block).length);
        out.write((byte[]) block);
      });
      return this;
    }

    @Override
    public void flush() {
      Failures.unchanged(out::flush);
    }

    @Override
    public void close() {
      Failures.unchanged(out::close);
    }
  }

  private static final class Reader extends DeserializationStream {
    private final DataInputStream in;
    private byte[] block;

    Reader(DataInputStream in) {
      this.in = in;
    }

    @Override
    public <T> T readKey(ClassTag<T> tag) {
      return null;
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> T readObject(ClassTag<T> tag) {
      Failures.unchanged(this::readBlock);
      return (T) block;
    }

    /** Spark takes an EOFException for the proper end, so a block that is cut short must throw another. */
    private void readBlock() throws IOException {
      int first = in.read();
      if (first < 0) throw new EOFException();
      try {
        block = new byte[first << 24 | in.readUnsignedByte() << 16 | in.readUnsignedShort()];
        in.readFully(block);
      } catch (EOFException end) {
        throw new IOException("a shuffled block is cut short", end);
      }
    }

    @Override
    public void close() {
      Failures.unchanged(in::close);
    }
  }
}
