#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "spark/rendezvous.h"

// The engine's side of java/galley/{Call,Message}.java.
namespace galley::spark {

/// A row of byte strings for Java, of which the first is a verb. Numbers are in decimal.
struct Outgoing {
  template <class... Parts>
  explicit Outgoing(Parts&&... first) {
    add(std::forward<Parts>(first)...);
  }

  template <class... Parts>
  void add(Parts&&... more) {
    (add_one(std::forward<Parts>(more)), ...);
  }

  std::vector<std::string> parts;

 private:
  void add_one(std::string part) { parts.push_back(std::move(part)); }
  void add_one(std::uint64_t number) { parts.push_back(std::to_string(number)); }
};

/// One from Java, which is read from front to back. Its bytes last until the call's next `ask`.
class Incoming {
 public:
  explicit Incoming(std::span<const galley_part> parts) : rest_(parts), verb_(bytes()) {}

  std::string_view verb() const { return verb_; }
  bool has_more() const { return !rest_.empty(); }
  std::string_view bytes();
  std::int64_t number();
  std::vector<std::string> rest();

 private:
  std::span<const galley_part> rest_;
  std::string_view verb_;
};

/// A piece of work that Java has asked for. One thread uses it at a time.
class Call : private galley_line {
 public:
  /// Gives the last message of the call, without its verb, and does not throw.
  using Serve = Outgoing (*)(Call& call, Incoming& request);

  /// From now on each request is served on a thread with nothing else to do. Null if none can be started.
  static galley_door* open_door(Serve serve);

  /// Waits for the reply. Throws if Java has stopped listening.
  Incoming ask(const Outgoing& message);
  /// The object lasts as long as the process.
  const Cancellation& cancellation() const { return *cancellation_; }

 private:
  Call();

  static bool add_thread(Serve serve);
  [[noreturn]] void serve_forever(Serve serve);
  void exchange(const Outgoing& message);

  std::optional<Cancellation> cancellation_;
};

/// Differs between any two builds of the library.
std::string build_of_engine();

}  // namespace galley::spark
