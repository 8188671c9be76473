#pragma once

#include <array>
#include <vector>

#include "data/value.h"
#include "workbench/exchange.h"

namespace galley {

/// A sort of thing that `\SHOW` lists.
struct Entity {
  std::string_view word;
  const char* path;
};

/// Of those that begin with a prefix, the first is meant.
inline constexpr auto entities = std::to_array<Entity>({{"DS", "/ds"},
                                                        {"VARIABLES", "/variable"},
                                                        {"PACKAGES", "/package"},
                                                        {"TRANSFORMS", "/transform"},
                                                        {"OPERATIONS", "/operation"},
                                                        {"INPUT", "/input"},
                                                        {"OUTPUT", "/output"},
                                                        {"OPTIONS", "/options"},
                                                        {"OPERATORS", "/operator"},
                                                        {"FUNCTIONS", "/function"},
                                                        {"PROCEDURES", "/exec/procedure"}});

/// In any letter case. Null if none begins so.
const Entity* entity_starting(std::string_view prefix);

/// What a workbench has said of a failure, ready to be shown.
struct Complaint {
  std::string text;
};

/// The REPL's only way to its session, so that it is the same in one process and as a client.
class SessionLink {
 public:
  explicit SessionLink(Answer answer) : answer_(std::move(answer)) {}

  /// The body of the reply. A failure is thrown as a `Complaint`.
  std::string text(const Request& request) const;
  /// NULL if there is none.
  Value json(const Request& request) const;

  std::vector<std::string> names(const std::string& path) const;
  Value description(const std::string& path, const std::string& name) const {
    return json({"GET", path, {{"name", name}}});
  }

 private:
  Answer answer_;
};

}  // namespace galley
