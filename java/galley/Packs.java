package galley;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Several blocks as one array, which any of Spark's serializers takes. */
final class Packs {
  /** About the most that a process holds of blocks that pass through it. */
  static final int USUAL_BYTES = 8 << 20;

  private Packs() {}

  static byte[] packed(List<byte[]> blocks) {
    ByteBuffer pack = ByteBuffer.allocate(Math.toIntExact(blocks.stream().mapToLong(Packs::bytesFor).sum()));
    for (byte[] block : blocks) pack.putInt(block.length).put(block);
    return pack.array();
  }

  static long bytesFor(byte[] block) {
    return Integer.BYTES + (long) block.length;
  }

  static List<byte[]> blocksOf(byte[] pack) {
    List<byte[]> blocks = new ArrayList<>();
    for (ByteBuffer rest = ByteBuffer.wrap(pack); rest.hasRemaining(); ) {
      byte[] block = new byte[rest.getInt()];
      rest.get(block);
      blocks.add(block);
    }
    return blocks;
  }
}
