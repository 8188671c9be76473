package galley;

/** The functions of src/spark/loader.c. */
final class Loader {
  private Loader() {}

  /** Gives why it could not, or null. */
  static native byte[] open(byte[] library);

  /** Gives the line to an idle thread of the engine. */
  static native long take();

  /** An empty message, in reply to the engine's last, gives the line back. */
  static native void send(long line, byte[][] message);

  /** Gives null if the engine has said nothing in that time. */
  static native byte[][] receive(long line, int milliseconds);

  /** From now on the first SIGINT, SIGTERM or SIGHUP is only noted. If the process then fails, it dies of that signal. */
  static native void catchSignals();

  static native boolean hasCaughtSignal();
}
