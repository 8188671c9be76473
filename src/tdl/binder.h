#pragma once

#include <string>

#include "operations/stream.h"
#include "tdl/environment.h"
#include "tdl/term.h"

// Expressions of statements at script level.
namespace galley::tdl {

/// A string or a name with its `{…}` filled in.
std::string expand(Environment& environment, const Text& text);

/// What stands between the braces of a `{…}`.
Expression parse_interpolated(const Environment& environment, std::string_view content, const Span& place);

/// The value of an expression in which a bare name is an error, as in IF, a path or PARTITION.
Value loose_value(Environment& environment, const Expression& expression);

/// The value of an expression in which a bare name is its own text, as in LET and after `@name =`.
Value parameter_value(Environment& environment, const Expression& expression);

/// A call of a function that is a formula and needs no record, as one expression. Null if that would change its
/// meaning.
ExprPtr written_out(Environment& environment, const Routine& function, const std::vector<ExprPtr>& arguments,
                    const Span& span);

/// Gives the bare names in a term the letter case of the attributes that they mean.
void respell_attributes(Term& term, const Stream& stream);

/// What one step works out for each record: first the condition, if there is one, and then the values in order.
struct PerRecord {
  std::optional<Term> condition;
  std::vector<std::pair<std::string, Term>> values;
};

/// Keeps the records for which the condition is TRUE, and gives the values as expressions over the stream's new plan.
/// They see copies of the variables as they are now.
std::vector<NamedExpr> compute(Environment& environment, Stream& stream, const PerRecord& work, const Span& span);

}  // namespace galley::tdl
