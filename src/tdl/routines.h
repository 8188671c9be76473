#pragma once

#include "tdl/environment.h"
#include "tdl/term.h"

// Executing a definition: its defaults are evaluated, its strings expanded and its calls bound.
namespace galley::tdl {

/// A COMMENT is not expanded.
inline std::string content_of(const Text& comment) { return comment.text; }

std::vector<Routine::Parameter> resolve_parameters(Environment& environment, const Definition& definition);

Routine define_function(Environment& environment, const DefineFunction& function);
Routine define_transform(Environment& environment, const Definition& definition);

/// The variables that a scope's statements touch.
struct ScopeNames {
  /// Assigned in the scope itself.
  std::set<std::string> own;
  /// Assigned in it, or in a loop in it.
  std::set<std::string> assigned;
  /// Bound by a FETCH in the scope itself.
  std::set<std::string> fetched;
};

ScopeNames names_in(const std::vector<Action>& actions);

}  // namespace galley::tdl
