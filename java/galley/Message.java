package galley;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A row of byte strings, of which the first is a verb. Numbers are in decimal. It is read from front to back. */
final class Message {
  private final List<byte[]> parts;
  private int next = 1;

  Message(String verb) {
    parts = new ArrayList<>();
    add(verb);
  }

  Message(byte[][] parts) {
    this.parts = Arrays.asList(parts);
  }

  Message add(byte[] part) {
    parts.add(part);
    return this;
  }

  Message add(String text) {
    return add(text.getBytes(UTF_8));
  }

  Message add(long number) {
    return add(Long.toString(number));
  }

  Message addAll(List<byte[]> more) {
    parts.addAll(more);
    return this;
  }

  byte[][] parts() {
    return parts.toArray(new byte[0][]);
  }

  String verb() {
    return new String(parts.get(0), UTF_8);
  }

  boolean hasMore() {
    return next < parts.size();
  }

  byte[] bytes() {
    return parts.get(next++);
  }

  String text() {
    return new String(bytes(), UTF_8);
  }

  int number() {
    return Integer.parseInt(text());
  }

  List<byte[]> rest() {
    return parts.subList(next, parts.size());
  }
}
