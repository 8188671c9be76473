#pragma once

#include "tdl/environment.h"
#include "tdl/term.h"

namespace galley::tdl {

/// Where an expression stands, which decides what a bare name in it is.
enum class Context {
  loose,      ///< An error.
  parameter,  ///< Its own text.
  record,     ///< An attribute.
};

/// `late_names` are the variables that a body will have, but that do not exist yet. A `{…}` that reads one of them is
/// evaluated whenever its string is.
Term resolve(Environment& environment, const Expression& expression, Context context,
             const std::set<std::string>& late_names = {});

Term builtin_term(const Environment& environment, std::string_view name, std::vector<Term> arguments);

bool is_builtin_function(const Environment& environment, std::string_view name);

/// Adds the variables that the functions which a term calls may assign.
void add_assigned(const Term& term, std::set<std::string>& names);

}  // namespace galley::tdl
