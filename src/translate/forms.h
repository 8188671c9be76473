#pragma once

#include <functional>
#include <span>
#include <vector>

#include "translate/context.h"
#include "translate/value.h"

// Building the expressions of Spark.
namespace galley::translate {

/// What takes the place of a parameter. An integer goes in as it is held, and every other value `exact`.
struct Operand {
  Operand(Value value);
  Operand(std::int64_t number) : Operand(literal(number)) {}
  Operand(int number) : Operand(literal(number)) {}
  Operand(std::string_view text) : Operand(literal(text)) {}
  Operand(const std::string& text) : Operand(literal(text)) {}
  Operand(const char* text) : Operand(literal(std::string_view(text))) {}

  sql::Expr expr;
};

/// An expression of Spark SQL with the parameters `$1`, `$2` ..., which is parsed once. The variables of its lambdas
/// end in `_`, as no column is written so without its table.
struct Template {
  consteval Template(const char* text) : text(text) {}

  const char* text;
};

/// The template's tree, with the operands in it.
sql::Expr filled(Template form, std::span<const Operand> operands);

/// `spark(Kind::integer, "octet_length($1) + $2", text, 1)`. Spark must give it the type, or `held_as` must follow.
template <class... Operands>
Value spark(const Type& type, Template form, const Operands&... operands) {
  return {filled(form, std::initializer_list<Operand>{Operand(operands)...}), type};
}

/// These two are for a name or a number of operands that varies. An operation is spelt as in `sql::Expr`.
Value spark_call(const Type& type, std::string_view name, std::vector<Operand> operands);
Value spark_operation(const Type& type, std::string_view operation, std::vector<Operand> operands);
/// `operands` are a condition and a result in turn, and then the ELSE if their number is odd.
Value spark_case(const Type& type, std::vector<Operand> operands);

/// Spark's own CAST of the value as it is held, unless it is held in that type.
Value spark_cast(Value value, const Type& type);
/// The same, but NULL for what has no value in the type, also in ANSI mode.
Value cast_or_null(const Context& context, Value value, const Type& type);

/// Runs a rewrite that may use each of its arguments many times. It is given stand-ins, which have all the proofs. If
/// an argument is large or random, and is used twice, the result computes it once and names it in a lambda.
Value evaluating_once(Context& context, std::vector<Value> arguments,
                      const std::function<Value(std::vector<Value>&)>& rewrite);

/// Whether the expression or a part of it, outside subqueries, passes the test.
bool any_part(const sql::Expr& expr, const std::function<bool(const sql::Expr&)>& test);

bool has_subquery(const sql::Expr& expr);
/// Whether it is a call that gives another value each time.
bool is_random(const sql::Expr& expr);

/// `values_of(a, b)` moves, which a list in braces would not.
template <class... Values>
std::vector<Value> values_of(Values&&... values) {
  std::vector<Value> all;
  all.reserve(sizeof...(values));
  (all.push_back(std::forward<Values>(values)), ...);
  return all;
}

}  // namespace galley::translate
