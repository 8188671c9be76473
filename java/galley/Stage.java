package galley;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A `Scheduler::Stage` of src/cluster/scheduler.h. */
final class Stage {
  static final class Task {
    byte[] assignment;
    /** For each input, a place in the stage's `sources`, and a partition of that. */
    int[] sources;
    int[] partitions;
    final List<String> hosts = new ArrayList<>();
  }

  final String name;
  final byte[] code;
  final List<Task> tasks = new ArrayList<>();
  /** The ids of all that its tasks read. */
  final List<Integer> sources;

  Stage(Message message) {
    name = message.text();
    code = message.bytes();
    Map<Integer, Integer> places = new LinkedHashMap<>();
    while (message.hasMore()) {
      Task task = new Task();
      task.assignment = message.bytes();
      task.sources = new int[message.number()];
      task.partitions = new int[task.sources.length];
      for (int input = 0; input < task.sources.length; ++input) {
        task.sources[input] = places.computeIfAbsent(message.number(), id -> places.size());
        task.partitions[input] = message.number();
      }
      for (int left = message.number(); left > 0; --left) task.hosts.add(message.text());
      tasks.add(task);
    }
    sources = new ArrayList<>(places.keySet());
  }
}
