package galley;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Queue;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** Has the engine run one task: feeds it its inputs, and gives what it emits. The other side is src/spark/executor.cpp. */
final class TaskBlocks<T> implements Iterator<T> {
  /** Small blocks cross to the engine together, as each crossing wakes a thread. */
  private static final int BYTES_AT_ONCE = 1 << 20;

  private final StageRdd<T> stage;
  private final StageRdd.Part part;
  private final TaskContext task;
  private final Source.Reader[] inputs;
  private final Call call;
  private final Queue<T> emitted = new ArrayDeque<>();
  private boolean isDone;

  TaskBlocks(StageRdd<T> stage, StageRdd.Part part, TaskContext task) {
    this.stage = stage;
    this.part = part;
    this.task = task;
    inputs = new Source.Reader[part.sources.length];
    call = new Call(new Message("task").add(stage.code).add(part.assignment).add(task.cpus())
        .add(stage.executors.grants.bytesFor(task)).add(task.taskAttemptId()));
    // Whatever is thrown here reaches Spark as it is, which a failed fetch must.
    task.addTaskCompletionListener((TaskCompletionListener) ended -> call.close());
  }

  @Override
  public boolean hasNext() {
    while (emitted.isEmpty() && !isDone) {
      task.killTaskIfInterrupted();
      Message message = call.receive();
      if (message != null) serve(message);
    }
    return !emitted.isEmpty();
  }

  @Override
  public T next() {
    if (!hasNext()) throw new NoSuchElementException();
    return emitted.remove();
  }

  private void serve(Message message) {
    switch (message.verb()) {
      case "read":
        call.reply(nextOf(input(message.number())));
        break;
      case "emit":
        call.reply(new Message("ok"));
        keepBlocksOf(message);
        break;
      default:
        isDone = true;
        String outcome = message.text();
        if (!outcome.equals("succeeded")) throw Failures.ofTask(message.text(), message.bytes(), outcome.equals("passing"));
        stage.executors.notes.add(message.bytes());
        keepBlocksOf(message);
    }
  }

  private void keepBlocksOf(Message message) {
    while (message.hasMore()) emitted.add(stage.element(message.number(), message.bytes()));
  }

  private static Message nextOf(Source.Reader input) {
    List<byte[]> blocks = new ArrayList<>();
    for (long bytes = 0; bytes < BYTES_AT_ONCE; ) {
      byte[] block = input.next();
      if (block == null) return new Message("last").addAll(blocks);
      blocks.add(block);
      bytes += block.length;
    }
    return new Message("more").addAll(blocks);
  }

  private Source.Reader input(int at) {
    if (inputs[at] == null) inputs[at] = stage.sources[part.sources[at]].open(part.partitions[at], task);
    return inputs[at];
  }
}
