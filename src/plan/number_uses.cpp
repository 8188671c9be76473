#include "plan/number_uses.h"

#include <algorithm>

namespace galley {

bool has_number_use(const Expr& expr) {
  return is_number_use(expr) ||
         std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return has_number_use(*argument); });
}

bool uses_doubtful_constant(const Expr& expr) {
  return is_number_use(expr) && expr.arguments.back()->is_constant() &&
         kernels::is_doubtful_number(expr.arguments.back()->value);
}

// By their names, as a cluster's tasks have copies of the kernels.
bool uses_count(const Expr& call, std::size_t argument, const Value& first) {
  const auto is_tdl = [&](std::string_view name) { return !call.type.sql && call.function->name == name; };
  if (is_tdl("is_null") || call.means(Meaning::is_null)) return false;
  if (argument == 0) return true;
  const auto first_is = [&](bool truth) { return first.tag() == Value::Tag::boolean && first.as_bool() == truth; };
  if (is_tdl("AND") || is_tdl("?") || call.means(Meaning::conjunction)) return first_is(true);
  if (is_tdl("OR")) return first_is(false);
  if (is_tdl(":") || call.means(Meaning::fallback)) return first.is_null();
  if (call.means(Meaning::disjunction)) return !first_is(true);
  return !call.means(Meaning::choice) || first_is(true) == (argument == 1);
}

bool uses_always_count(const Expr& call, std::size_t argument) {
  return uses_count(call, argument, Value(true)) && uses_count(call, argument, Value(false));
}

}  // namespace galley
