package galley;

/**
 * A piece of work on one of the engine's threads. The engine asks and Java replies, in turns, until it says "done".
 * One thread uses it at a time.
 */
final class Call implements AutoCloseable {
  /** How soon a signal or a kill is noticed. A message ends the wait at once. */
  static final int PATIENCE_MILLISECONDS = 50;

  private final long line = Loader.take();
  private boolean owesReply;
  private boolean isDone;

  Call(Message request) {
    Loader.send(line, request.parts());
  }

  /** For work that asks nothing. */
  static Message answerTo(Message request) {
    Call call = new Call(request);
    Message answer;
    do {
      answer = call.receive();
    } while (answer == null);
    return answer;
  }

  /** Gives null if the engine is still busy. */
  Message receive() {
    byte[][] parts = Loader.receive(line, PATIENCE_MILLISECONDS);
    if (parts == null) return null;
    Message message = new Message(parts);
    isDone = message.verb().equals("done");
    owesReply = !isDone;
    if (isDone) Loader.send(line, new byte[0][]);
    return message;
  }

  void reply(Message reply) {
    Loader.send(line, reply.parts());
    owesReply = false;
  }

  /** The engine still ends the call in the usual way. */
  void cancel() {
    answerTo(new Message("cancel").add(line));
  }

  /** Stops the work, and waits until it has given back all that it holds. */
  @Override
  public void close() {
    if (!isDone) cancel();
    while (!isDone) {
      if (owesReply) reply(new Message("closed"));
      receive();
    }
  }
}
