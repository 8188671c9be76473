#include <algorithm>

#include "base/calendar.h"
#include "base/unicode.h"
#include "functions/sql_logic.h"
#include "sql/binding.h"
#include "sql/literals.h"
#include "sql/output_names.h"
#include "sql/types.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;
using Id = SqlType::Id;

ExprPtr bind_name(const Expr& expr, Scope& scope) {
  auto [value, length] = scope.find(expr.names, expr.span);
  if (!value) {
    const std::string name = lower_cased(expr.names[0].text);
    if (expr.names.size() == 1 && (name == "current_date" || name == "current_timestamp")) {
      return bind_clock(name, scope.context);
    }
    throw scope.unknown(expr.names);
  }
  for (const Name& field : std::span(expr.names).subspan(length)) {
    value = scope.context.calls.field(value, field.text, expr.span);
  }
  return value;
}

ExprPtr bind_subscript(const Expr& expr, Scope& scope) {
  const std::vector<Term> terms{bind_term(expr.args[0], scope), bind_term(expr.args[1], scope)};
  const SqlType type = terms[0].type();
  const bool has_fields = (type.is(Id::array) ? type.element() : type).is(Id::structure);
  if (const galley::Expr& index = *terms[1].value;
      has_fields && index.type.sql.is(Id::string) && index.value.is_string()) {
    return scope.context.calls.field(terms[0].value, std::string(index.value.as_string()), expr.span);
  }
  return scope.context.calls.scalar("[]", terms, expr.span);
}

/// `use` gets the term, or one that stands for it and can be repeated.
ExprPtr sharing(const Term& term, Scope& scope, const std::function<ExprPtr(const Term&)>& use) {
  return scope.context.calls.sharing(term.value,
                                     [&](const ExprPtr& value) { return use({value, term.name, term.is_literal}); });
}

ExprPtr connected(const Conditions& conditions, bool needs_all) {
  const ExprPtr tree = needs_all ? all_of(conditions) : any_of(conditions);
  return std::ranges::all_of(conditions, &galley::Expr::is_constant) ? rewrite(tree, folded) : tree;
}

/// In the list of IN, a parameter that is an array stands for its elements.
std::vector<Term> with_arrays_spread(const std::vector<Term>& terms, std::span<const Expr> syntax) {
  if (terms[0].type().is(Id::array)) return terms;
  std::vector<Term> spread;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const SqlType type = terms[i].type();
    if (syntax[i].form != Form::parameter || !type.is(Id::array)) {
      spread.push_back(terms[i]);
      continue;
    }
    for (const Value& element : terms[i].value->value.items()) spread.push_back({constant(element, type.element())});
  }
  return spread;
}

ExprPtr bind_in(const std::vector<Term>& terms, Scope& scope, const Span& span) {
  if (terms.size() == 1) return sql_boolean(false);
  const std::vector<ExprPtr> values = comparable(terms, span);
  const std::span<const ExprPtr> list = std::span(values).subspan(1);
  if (list.size() == 1) return folded(compare(Meaning::equal, values[0], list[0]));
  if (std::ranges::all_of(list, &galley::Expr::is_constant)) {
    std::vector<Value> members;
    for (const ExprPtr& member : list) members.push_back(member->value);
    return folded(call(kernels::sql_in(values[0]->type.kind, std::move(members)), {values[0]}, span));
  }
  return scope.context.calls.sharing(values[0], [&](const ExprPtr& value) {
    Conditions equalities;
    for (const ExprPtr& member : list) equalities.push_back(folded(compare(Meaning::equal, value, member)));
    return connected(equalities, false);
  });
}

std::optional<Meaning> comparison_of(std::string_view sign) {
  constexpr std::array<std::string_view, 7> signs{"=", "<>", "<", "<=", ">", ">=", "<=>"};
  const auto* const found = std::ranges::find(signs, sign);
  if (found == signs.end()) return std::nullopt;
  return static_cast<Meaning>(std::to_underlying(Meaning::equal) + (found - signs.begin()));
}

ExprPtr bind_logic(const Expr& expr, Scope& scope) {
  const std::string& sign = expr.text;
  Conditions operands;
  for (const Expr& operand : expr.args) {
    const ExprPtr value = bind_value(operand, scope);
    const bool converts = value->type.sql.is(Id::string) && !sign.starts_with("IS ");
    operands.push_back(converts ? cast(value, Id::boolean, operand.span) : as_condition(value, sign, operand.span));
  }
  if (sign == "AND" || sign == "OR") return connected(operands, sign == "AND");
  if (sign == "IS UNKNOWN") return folded(is_null(operands[0]));
  const ExprPtr value = sign == "IS TRUE" ? operands[0] : folded(negation(operands[0]));
  return sign == "NOT" ? value : folded(call(kernels::sql_is_true(), {value}));
}

bool is_make_interval(const Expr& expr) {
  return expr.form == Form::call && !expr.clauses && equal_ignoring_case(expr.text, "make_interval");
}

/// No type holds both months and days, so the time moves by the months first, and then by the rest.
ExprPtr bind_calendar_shift(const Expr& time, const std::string& sign, const Expr& interval, Scope& scope,
                            const Span& span) {
  enum Part { years, months, weeks, days, hours, minutes, seconds, count };
  std::vector<Term> parts = bind_terms(interval.args, scope);
  if (parts.size() > count) throw Error(Code::script, "make_interval takes at most 7 arguments, not {}", parts.size());
  const auto number = [](std::int32_t n) { return Term{constant(Value(n), Id::integer)}; };
  parts.resize(count, number(0));
  const auto of = [&](const std::string& name, const std::vector<Term>& terms) {
    return Term{scope.context.calls.scalar(name, terms, span)};
  };
  const auto whole = [&](Part part) { return Term{cast(parts[part].value, Id::integer, span)}; };

  ExprPtr start = bind_value(time, scope);
  const SqlType type = start->type.sql;
  if (type.is(Id::string) || type.is(Id::null)) start = cast(start, Id::timestamp, span);
  if (!start->type.sql.is(Id::date) && !start->type.sql.is_timestamp()) {
    throw Error(Code::script, "make_interval moves a DATE or a TIMESTAMP, not {}", type.name());
  }
  Term rest = of("+", {of("*", {whole(weeks), number(7)}), whole(days)});
  const Term time_of_day = of("make_dt_interval", {number(0), parts[hours], parts[minutes], parts[seconds]});
  if (!type.is(Id::date)) {
    rest = of("+", {of("make_dt_interval", {rest}), time_of_day});
  } else if (const galley::Expr& length = *time_of_day.value;
             !length.is_constant() || length.value.is_null() || length.value.as_long() != 0) {
    throw Error(Code::script, "make_interval cannot move a DATE by hours, minutes or seconds")
        .hint("CAST it to TIMESTAMP");
  }
  const Term end = of(sign, {of(sign, {{start}, of("make_ym_interval", {parts[years], parts[months]})}), rest});
  return type.is(Id::string) ? cast(end.value, type, span) : end.value;
}

ExprPtr bind_operation(const Expr& expr, Scope& scope) {
  const std::string& sign = expr.text;
  const Span& span = expr.span;
  constexpr std::array<std::string_view, 6> logical{"AND", "OR", "NOT", "IS TRUE", "IS FALSE", "IS UNKNOWN"};
  if (std::ranges::contains(logical, sign)) return bind_logic(expr, scope);
  if ((sign == "+" || sign == "-") && expr.args.size() == 2) {
    const Expr &left = expr.args[0], &right = expr.args[1];
    if (is_make_interval(right)) return bind_calendar_shift(left, sign, right, scope, span);
    if (is_make_interval(left) && sign == "+") return bind_calendar_shift(right, sign, left, scope, span);
  }

  Calls& calls = scope.context.calls;
  std::vector<Term> terms;
  terms.reserve(expr.args.size());
  for (const Expr& operand : expr.args) terms.push_back(bind_term(operand, scope));
  if (const std::optional<Meaning> meaning = comparison_of(sign)) return compared(*meaning, terms[0], terms[1], span);
  if (sign == "IS DISTINCT FROM") return folded(negation(compared(Meaning::same, terms[0], terms[1], span)));
  if (sign == "IS NULL") return folded(is_null(terms[0].value));
  if (sign == "IN") return bind_in(with_arrays_spread(terms, expr.args), scope, span);
  if (sign == "BETWEEN") {
    return sharing(terms[0], scope, [&](const Term& value) {
      return connected({compared(Meaning::greater_or_equal, value, terms[1], span),
                        compared(Meaning::less_or_equal, value, terms[2], span)},
                       true);
    });
  }
  if (sign.contains("LIKE ")) {
    return sharing(terms[0], scope, [&](const Term& text) {
      Conditions matches;
      for (const Term& pattern : std::span(terms).subspan(1)) {
        matches.push_back(calls.scalar(sign.starts_with('I') ? "ilike" : "like", {text, pattern}, span));
      }
      return connected(matches, sign.ends_with("ALL"));
    });
  }
  if (sign != "||") return calls.scalar(lower_cased(sign), terms, span);
  ExprPtr joined = terms[0].value;
  for (const Term& next : std::span(terms).subspan(1)) joined = calls.scalar(sign, {{joined}, next}, span);
  return joined;
}

/// `condition` binds what follows a WHEN.
ExprPtr bind_case(std::span<const Expr> parts, Scope& scope, const Span& span, const auto& condition) {
  std::vector<ExprPtr> branches;
  branches.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    branches.push_back(i % 2 == 0 && i + 1 < parts.size() ? condition(parts[i]) : bind_value(parts[i], scope));
  }
  return chosen_among(branches, "the results of CASE", span);
}

ExprPtr bind_membership(const Expr& expr, const Table& table, Scope& scope) {
  std::vector<Term> values;
  values.reserve(expr.args.size());
  for (const Expr& operand : expr.args) values.push_back(bind_term(operand, scope));
  if (values.size() != table.attributes.size()) {
    throw Error(Code::script, "IN compares {} values with a subquery of {} columns", values.size(),
                table.attributes.size());
  }
  Conditions equalities;
  for (std::size_t i = 0; i < values.size(); ++i) {
    // A condition is evaluated for each pair of rows, and the value must be the same in them all.
    if (ExprPtr& value = values[i].value; value->is_random) {
      value = scope.defer({Deferred::Shared{}, {value}, expr.span}, "value", Type::of(value->type.sql));
    }
    equalities.push_back(compared(Meaning::equal, values[i], {reference(table.attributes[i].column)}, expr.span));
  }
  return all_of(equalities);
}

ExprPtr bind_subquery(const Expr& expr, Scope& scope) {
  using Use = Deferred::Subquery::Form;
  const Table table = bind_query(*expr.query, scope.context, &scope);
  const Use use = expr.form == Form::subquery ? Use::scalar : expr.form == Form::exists ? Use::exists : Use::in;
  if (use == Use::scalar && table.attributes.size() != 1) {
    throw Error(Code::script, "a subquery that stands for a value must have one column, not {}",
                table.attributes.size());
  }
  std::vector<ColumnId> read(std::from_range, outer_columns(*table.plan));
  std::ranges::sort(read);
  Deferred part{Deferred::Subquery{table.plan, use}, {}, expr.span};
  for (const ColumnId id : read) {
    if (const Column* column = scope.own_column(id)) part.operands.push_back(reference(*column));
  }
  if (use == Use::in) part.operands.push_back(bind_membership(expr, table, scope));
  const SqlType type = use == Use::scalar ? table.attributes[0].column.type.sql : Id::boolean;
  return scope.defer(std::move(part), use == Use::in ? "in" : "exists", Type::of(type, use != Use::exists));
}

/// `DATE 'today'` and the like. Null for any other text or type.
ExprPtr named_time(std::string_view text, SqlType type, const Context& context) {
  if (!type.is(Id::date) && !type.is_timestamp()) return nullptr;
  constexpr std::int64_t day = seconds_per_day * 1'000'000;
  const std::int64_t today = floor_div(context.start_time, day) * day;
  const std::array<std::pair<std::string_view, std::int64_t>, 5> times{{{"epoch", 0},
                                                                        {"now", context.start_time},
                                                                        {"today", today},
                                                                        {"tomorrow", today + day},
                                                                        {"yesterday", today - day}}};
  for (const auto& [name, time] : times) {
    if (equal_ignoring_case(name, trimmed(text))) return cast(constant(Value(time), Id::timestamp), type);
  }
  return nullptr;
}

ExprPtr bind_cast(const Expr& expr, Scope& scope) {
  const ExprPtr value = bind_value(expr.args[0], scope);
  const SqlType type = type_of(*expr.type);
  const bool is_constant_text = value->type.sql.is(Id::string) && value->value.is_string();
  if (ExprPtr time = is_constant_text ? named_time(value->value.as_string(), type, scope.context) : nullptr)
    return time;
  return cast(value, type, expr.span, expr.text == "TRY_CAST");
}

ExprPtr bind_form(const Expr& expr, Scope& scope) {
  switch (expr.form) {
    case Form::parameter:
      if (ExprPtr value = scope.context.environment->parameter(expr.text)) return value;
      throw Error(Code::script, "the parameter ${} has no value", expr.text);
    case Form::name:
      return bind_name(expr, scope);
    case Form::field:
      return scope.context.calls.field(bind_value(expr.args[0], scope), expr.text, expr.span);
    case Form::subscript:
      return bind_subscript(expr, scope);
    case Form::operation:
      return bind_operation(expr, scope);
    case Form::call:
      return bind_call(expr, scope);
    case Form::cast:
      return bind_cast(expr, scope);
    case Form::typed:
      if (ExprPtr time = named_time(expr.text, type_of(*expr.type), scope.context)) return time;
      return bind_literal(expr);
    case Form::case_when:
      return bind_case(expr.args, scope, expr.span,
                       [&](const Expr& when) { return bind_condition(when, scope, "WHEN"); });
    case Form::case_value:
      return sharing(bind_term(expr.args[0], scope), scope, [&](const Term& value) {
        return bind_case(std::span(expr.args).subspan(1), scope, expr.span, [&](const Expr& when) {
          return compared(Meaning::equal, value, bind_term(when, scope), when.span);
        });
      });
    case Form::row:
      return scope.context.calls.scalar("struct", bind_terms(expr.args, scope), expr.span);
    case Form::subquery:
    case Form::exists:
    case Form::in_query:
      return bind_subquery(expr, scope);
    case Form::star:
      throw Error(Code::script, "* is allowed only in a select list or as a function's argument");
    case Form::alias:
      throw Error(Code::script, "an alias is not allowed here");
    case Form::lambda:
      throw Error(Code::script, "a lambda is allowed only as an argument of a function such as transform");
    default:
      return bind_literal(expr);
  }
}

}  // namespace

ExprPtr bind_value(const Expr& expr, Scope& scope) try {
  const Descent descent(scope.context, expr.span);
  // What GROUP BY computes from columns means the same in HAVING, even if an alias has a column's name.
  const bool is_key = scope.aliases == Scope::Aliases::after_keys && !scope.prefers_columns && !expr.args.empty() &&
                      !scope.key_names.empty() && std::ranges::contains(scope.key_names, output_name(expr));
  const bool preferred = std::exchange(scope.prefers_columns, scope.prefers_columns || is_key);
  ExprPtr value = bind_form(expr, scope);
  scope.prefers_columns = preferred;
  return value;
} catch (Error& error) {
  error.at(expr.span);
  throw;
}

Term bind_term(const Expr& expr, Scope& scope) {
  const Expr& bare = expr.form == Form::alias ? expr.args[0] : expr;
  Term term{.value = bind_value(bare, scope), .is_literal = bare.form == Form::number};
  if (expr.form == Form::alias || expr.form == Form::name) term.name = output_name(expr);
  if (expr.form == Form::field) term.name = expr.text;
  return term;
}

std::vector<Term> bind_terms(std::span<const Expr> exprs, Scope& scope) {
  std::vector<Term> terms;
  for (const Expr& expr : exprs) {
    if (expr.form != Form::star) {
      terms.push_back(bind_term(expr, scope));
      continue;
    }
    for (Item& item : bind_star(expr, scope)) terms.push_back({std::move(item.value), std::move(item.name)});
  }
  return terms;
}

ExprPtr bind_condition(const Expr& expr, Scope& scope, std::string_view what) {
  return as_condition(bind_value(expr, scope), what, expr.span);
}

std::vector<Item> bind_star(const Expr& star, Scope& scope) {
  if (star.names.empty()) {
    if (scope.attributes.empty()) throw Error(Code::script, "* has no columns to stand for").at(star.span);
    return scope.star("", star.span);
  }
  for (const Scope* level = &scope; level && star.names.size() == 1; level = level->outer) {
    if (std::vector<Item> items = level->star(star.names[0].text, star.span); !items.empty()) return items;
  }
  if (!scope.find(star.names, star.span).first) {
    throw Error(Code::script, "there is no table or struct {}", shown(star.names[0].text)).at(star.span);
  }
  const ExprPtr value = bind_value({.form = Form::name, .span = star.span, .names = star.names}, scope);
  if (!value->type.sql.is(Id::structure)) {
    throw Error(Code::script, ".* needs a table or a STRUCT, not {}", value->type.sql.name()).at(star.span);
  }
  std::vector<Item> items;
  for (const SqlType::Member& field : value->type.sql.members()) {
    items.push_back({scope.context.calls.field(value, field.name, star.span), field.name, star.span});
  }
  return items;
}

SortTerm sort_term(ExprPtr value, const SortItem& item) {
  check_comparable(value->type.sql, "order by", item.value.span);
  return {std::move(value), item.descending, item.nulls_first.value_or(!item.descending)};
}

std::int64_t bind_count(const Expr& expr, Context& context, std::string_view what) {
  Scope scope(context, {}, nullptr);
  ExprPtr count = bind_value(expr, scope);
  // A variable from the command line is always a text.
  if (expr.form == Form::parameter && count->type.sql.is(Id::string)) {
    count = cast(count, Id::bigint, expr.span, true);
  }
  if (!count->is_constant() || !count->type.sql.is_integral() || count->value.is_null()) {
    throw Error(Code::script, "{} must be a constant whole number", what).at(expr.span);
  }
  return cast(count, Id::bigint)->value.as_long();
}

ExprPtr chosen_among(std::span<const ExprPtr> branches, std::string_view what, const Span& span) {
  std::vector<ExprPtr> results;
  for (std::size_t i = 1; i < branches.size(); i += 2) results.push_back(branches[i]);
  results.push_back(branches.size() % 2 ? branches.back() : null_of(Id::null));
  unify(results, what, span);
  ExprPtr value = results.back();
  for (std::size_t i = results.size() - 1; i-- > 0;) value = choice(branches[2 * i], results[i], value);
  return value;
}

}  // namespace galley::sql
