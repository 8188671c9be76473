#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "base/console.h"
#include "exec/engine.h"
#include "tdl/syntax.h"

namespace galley {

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

  /// A page of HTML with a layer for each of these data sets.
  std::string map_of(std::span<const std::string> data_sets);

 private:
  class Interpreter;

  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace galley
