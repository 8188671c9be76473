#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "base/console.h"
#include "exec/engine.h"
#include "tdl/syntax.h"

namespace galley {

class DataStatements;
struct Definitions;

namespace tdl {
class Environment;
}

/// What an option of the statement OPTIONS is until a script sets it.
Value default_option(const std::string& name);

/// Runs scripts, and holds what they leave behind: variables, options and data sets.
class Session {
 public:
  /// With `explain` it prints each plan in place of the script's own lines, and writes nothing. Subqueries and ANALYZE
  /// still run, as the statements after them depend on their results.
  Session(const Settings& settings, Console& console, const Cancellation& cancellation,
          std::optional<ExplainOptions> explain = {});
  ~Session();

  /// Sets a global variable, even one that a script cannot.
  void define(const std::string& name, Value value);

  void run(const tdl::Block& script);

  /// Checks the names, parameters and record types of a task of `galley dist`, and touches no data.
  void rehearse(const tdl::Create& create, const tdl::Alter& alter, const tdl::Copy& copy);

  /// Is given each statement, at any depth, and a way to execute it.
  using Supervisor = std::function<void(const tdl::Statement&, const std::function<void()>& execute)>;
  /// From now on statements only make plans. None runs, nothing is written, and a subquery is empty.
  void only_check(Supervisor supervisor);

  // For those who look into a session between its scripts.
  tdl::Environment& environment();
  DataStatements& data();
  Engine& engine();
  const Definitions& definitions() const;

  /// A page of HTML with a layer for each of these data sets.
  std::string map_of(std::span<const std::string> data_sets);

 private:
  class Interpreter;

  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace galley
