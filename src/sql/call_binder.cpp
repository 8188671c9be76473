#include <algorithm>

#include "base/calendar.h"
#include "base/unicode.h"
#include "sql/binding.h"
#include "sql/output_names.h"
#include "sql/special_names.h"
#include "sql/types.h"

namespace galley::sql {
namespace {

using Form = Expr::Form;
using Id = SqlType::Id;
using Sort = SqlFunction::Sort;
using Terms = std::vector<Term>;

/// A function that is a way to write a condition or a choice, and so may leave arguments unevaluated.
struct Shorthand {
  std::string_view name;
  std::size_t fewest, most;
  ExprPtr (*bind)(const Terms& terms, Scope& scope, const Span& span);
};

constexpr std::size_t any_number = ~std::size_t{0};

ExprPtr bind_coalesce(const Terms& terms, Scope&, const Span& span) {
  std::vector<ExprPtr> values;
  for (const Term& term : terms) values.push_back(term.value);
  unify(values, "the arguments", span);
  return first_not_null(values);
}

ExprPtr bind_if(const Terms& terms, Scope&, const Span& span) {
  return chosen_among(std::array{as_condition(terms[0].value, "if", span), terms[1].value, terms[2].value},
                      "the results of if", span);
}

ExprPtr bind_nvl2(const Terms& terms, Scope&, const Span& span) {
  return chosen_among(std::array{folded(is_null(terms[0].value)), terms[2].value, terms[1].value},
                      "the results of nvl2", span);
}

ExprPtr bind_nullif(const Terms& terms, Scope& scope, const Span& span) {
  return scope.context.calls.sharing(terms[0].value, [&](const ExprPtr& value) {
    return choice(compared(Meaning::equal, {value}, terms[1], span), null_of(value->type.sql), value);
  });
}

ExprPtr bind_decode(const Terms& terms, Scope& scope, const Span& span) {
  if (terms.size() == 2) return scope.context.calls.scalar("decode", terms, span);
  return scope.context.calls.sharing(terms[0].value, [&](const ExprPtr& value) {
    std::vector<ExprPtr> branches;
    for (std::size_t i = 1; i < terms.size(); ++i) {
      const bool is_sought = i % 2 == 1 && i + 1 < terms.size();
      branches.push_back(is_sought ? compared(Meaning::same, {value}, terms[i], span) : terms[i].value);
    }
    return chosen_among(branches, "the results of decode", span);
  });
}

constexpr std::array<Shorthand, 11> shorthands{{
    {"coalesce", 1, any_number, bind_coalesce},
    {"ifnull", 2, 2, bind_coalesce},
    {"nvl", 2, 2, bind_coalesce},
    {"if", 3, 3, bind_if},
    {"nvl2", 3, 3, bind_nvl2},
    {"nullif", 2, 2, bind_nullif},
    {"decode", 2, any_number, bind_decode},
    {"isnull", 1, 1, [](const Terms& terms, Scope&, const Span&) { return folded(is_null(terms[0].value)); }},
    {"isnotnull", 1, 1,
     [](const Terms& terms, Scope&, const Span&) { return folded(negation(folded(is_null(terms[0].value)))); }},
    {"equal_null", 2, 2,
     [](const Terms& terms, Scope&, const Span& span) { return compared(Meaning::same, terms[0], terms[1], span); }},
    {"typeof", 1, 1,
     [](const Terms& terms, Scope&, const Span&) {
       return constant(Value(catalog_name(terms[0].type())), Id::string);
     }},
}};

/// `int(x)` is `CAST(x AS INT)`.
constexpr std::array<std::string_view, 12> cast_names{"boolean", "tinyint", "smallint", "int",
                                                      "bigint",  "float",   "double",   "decimal",
                                                      "string",  "binary",  "date",     "timestamp"};

constexpr std::array<std::string_view, 6> clock_names{"current_date", "curdate",        "current_timestamp",
                                                      "now",          "localtimestamp", "unix_timestamp"};

void check_count(const std::string& name, std::size_t count, std::size_t fewest, std::size_t most) {
  if (count >= fewest && count <= most) return;
  throw Error(Code::script, "{} takes {}{} argument{}, not {}", name, most > fewest ? "at least " : "", fewest,
              fewest == 1 ? "" : "s", count);
}

/// For the functions of Spark and of other dialects that are missed most.
constexpr auto substitutes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"group_concat", "write concat_ws(separator, collect_list(x))"},
    {"listagg", "write concat_ws(separator, collect_list(x))"},
    {"string_agg", "write concat_ws(separator, collect_list(x))"},
    {"generate_series", "use range or sequence"},
    {"unnest", "use explode"},
    {"read_csv", "write FROM 'path'"},
    {"read_json", "write FROM 'path'"},
    {"read_parquet", "write FROM 'path'"},
    {"strftime", "use date_format"},
    {"strptime", "use to_timestamp"},
    {"to_binary", "use unhex, unbase64 or encode"},
    {"monotonically_increasing_id", "use row_number() OVER (ORDER BY ...)"},
    {"window", "group by date_trunc(unit, time), or by unix_seconds(time) div length"},
});

Error unknown_function(const std::string& name, const Context& context) {
  for (const auto& [missing, hint] : substitutes) {
    if (equal_ignoring_case(name, missing)) {
      return Error(Code::script, "there is no function {}", shown(name)).hint(std::string(hint));
    }
  }
  std::vector<std::string> known = context.environment->registry().sql_functions.names();
  known.append_range(higher_order_names());
  for (const Shorthand& shorthand : shorthands) known.emplace_back(shorthand.name);
  for (const std::string_view clock : clock_names) known.emplace_back(clock);
  return Error(Code::script, "there is no function {}", shown(name)).hint(suggestion(lower_cased(name), known));
}

ExprPtr bind_scalar(const Expr& call, const std::string& name, Scope& scope) {
  if (std::ranges::contains(call.args, Form::lambda, &Expr::form)) return bind_higher_order(call, scope);
  Context& context = scope.context;
  if (name == "identifier") throw Error(Code::script, "IDENTIFIER(...) is not supported for anything but a table");
  if (name == "make_interval") {
    throw Error(Code::script, "make_interval is supported only right beside the + or - that moves a time by it")
        .hint("make_ym_interval and make_dt_interval can stand anywhere");
  }
  if (name == "grouping" || name == "grouping_id") {
    if (name == "grouping") check_count(name, call.args.size(), 1, 1);
    Deferred part{Deferred::Grouping{}, {}, call.span};
    const bool preferred = std::exchange(scope.prefers_columns, true);
    for (const Expr& key : call.args) part.operands.push_back(bind_value(key, scope));
    scope.prefers_columns = preferred;
    return scope.defer(std::move(part), name, Type::of(name == "grouping" ? Id::tinyint : Id::bigint));
  }
  if (ExprPtr time = call.args.empty() ? bind_clock(name, context) : nullptr) return time;

  const Terms terms = bind_terms(call.args, scope);
  if (const auto* shorthand = std::ranges::find(shorthands, name, &Shorthand::name); shorthand != shorthands.end()) {
    check_count(name, terms.size(), shorthand->fewest, shorthand->most);
    return shorthand->bind(terms, scope, call.span);
  }
  if (std::ranges::contains(cast_names, name)) {
    check_count(name, terms.size(), 1, 1);
    return cast(terms[0].value, type_of({.name = name}), call.span);
  }
  if (context.calls.find(name)) return context.calls.scalar(name, terms, call.span);
  if (std::ranges::contains(higher_order_names(), name)) return bind_higher_order(call, scope);
  if (std::ranges::contains(clock_names, name)) check_count(name, terms.size(), 0, 0);
  std::vector<ExprPtr> arguments;
  for (const Term& term : terms) arguments.push_back(term.value);
  if (ExprPtr value = context.environment->call_defined(call.text, arguments, call.span)) return value;
  throw unknown_function(call.text, context);
}

/// `percentile_cont(p) WITHIN GROUP (ORDER BY x DESC)` is `percentile_cont(x, p, true)`.
Terms bind_arguments(const Expr& call, const std::string& name, const CallClauses& clauses, Scope& scope) {
  const bool is_count = name == "count";
  if (is_count && call.args.empty()) throw Error(Code::script, "count needs an argument").hint("write count(*)");
  if (is_count && call.args.size() == 1 && call.args[0].form == Form::star && call.args[0].names.empty() &&
      !clauses.distinct) {
    return {};
  }
  if (is_count && call.args.size() == 1 && call.args[0].form == Form::star && !call.args[0].names.empty()) {
    throw Error(Code::script, "count({}.*) could mean all rows, or those without a NULL", call.args[0].names[0].text)
        .hint("write count(*), or name the columns");
  }
  Terms terms = bind_terms(call.args, scope);
  const auto is_present = [](const Term& term) { return term.value->is_constant() && !term.value->value.is_null(); };
  if (is_count && !clauses.distinct && std::ranges::all_of(terms, is_present)) return {};

  const bool needs_order = name == "percentile_cont" || name == "percentile_disc";
  if (clauses.within_group.size() != (needs_order ? 1 : 0)) {
    throw Error(Code::script, "{} {} WITHIN GROUP", name, needs_order ? "needs one key in" : "does not take");
  }
  if (needs_order) {
    check_count(name, terms.size(), 1, 1);
    terms.insert(terms.begin(), bind_term(clauses.within_group[0].value, scope));
    terms.push_back({sql_boolean(clauses.within_group[0].descending)});
  }
  return terms;
}

/// An aggregate belongs to the innermost query whose columns it reads.
Scope& owner_of(const std::vector<ExprPtr>& operands, Scope& scope) {
  ColumnSet read;
  for (const ExprPtr& operand : operands) add_columns_of(*operand, read);
  for (Scope* level = &scope; level; level = level->outer) {
    if (std::ranges::any_of(read, [&](ColumnId column) { return level->own_column(column); })) return *level;
  }
  return scope;
}

ExprPtr bind_aggregate_or_window(const Expr& call, const std::string& name, Sort sort, Scope& scope) {
  const CallClauses none;
  const CallClauses& clauses = call.clauses ? *call.clauses : none;
  if (sort == Sort::window && !clauses.over) throw Error(Code::script, "the window function {} needs OVER", name);
  if (sort == Sort::window && clauses.filter) throw Error(Code::script, "{} does not take FILTER", name);
  if (clauses.over && clauses.distinct) throw Error(Code::script, "DISTINCT in a window function is not supported");

  const bool preferred = std::exchange(scope.prefers_columns, scope.prefers_columns || !clauses.over);
  const Terms terms = bind_arguments(call, name, clauses, scope);
  Conditions filters;
  if (scope.pivot_filter) filters.push_back(scope.pivot_filter);
  if (clauses.filter) filters.push_back(bind_condition(*clauses.filter, scope, "FILTER"));
  scope.prefers_columns = preferred;
  const ExprPtr filter = filters.empty() ? nullptr : all_of(filters);
  auto [function, arguments] =
      scope.context.calls.resolve(name, terms, call.span, clauses.ignore_nulls.value_or(false));

  if (clauses.over) {
    Deferred::Window window{.arguments = std::move(arguments), .filter = filter};
    if (const auto* own = std::get_if<WindowPtr>(&function)) {
      window.function = *own;
    } else {
      window.function = std::get<AggregatePtr>(function);
    }
    return bind_window(std::move(window), call, scope);
  }
  const AggregatePtr aggregate = std::get<AggregatePtr>(function);
  const bool is_distinct = clauses.distinct && aggregate->meaning != AggregateFunction::Meaning::extreme;
  if (filter) arguments.push_back(filter);
  Scope& owner = owner_of(arguments, scope);
  return owner.defer({Deferred::Aggregate{aggregate, is_distinct, filter != nullptr}, std::move(arguments), call.span},
                     output_name(call), aggregate->result);
}

/// `explode_outer` is `explode` with OUTER.
std::string without_outer(const std::string& name) {
  constexpr std::array<std::string_view, 3> outer_names{"explode_outer", "posexplode_outer", "inline_outer"};
  return std::ranges::contains(outer_names, name) ? name.substr(0, name.find('_')) : name;
}

void check_no_clauses(const Expr& call) {
  if (!call.clauses) return;
  const CallClauses& clauses = *call.clauses;
  throw Error(Code::script, "{} is no aggregate or window function, so it does not take {}", call.text,
              clauses.over           ? "OVER"
              : clauses.distinct     ? "DISTINCT"
              : clauses.filter       ? "FILTER"
              : clauses.ignore_nulls ? "IGNORE NULLS"
                                     : "WITHIN GROUP")
      .at(call.span);
}

}  // namespace

std::vector<std::string> special_function_names() {
  std::vector<std::string> names{
      "all",          "case",          "cast",         "exists",   "explode_outer", "extract",          "grouping",
      "grouping_id",  "identifier",    "inline_outer", "interval", "make_interval", "posexplode_outer", "some",
      "timestampadd", "timestampdiff", "try_cast"};
  names.append_range(higher_order_names());
  for (const Shorthand& shorthand : shorthands) names.emplace_back(shorthand.name);
  for (const std::string_view name : cast_names) names.emplace_back(name);
  for (const std::string_view name : clock_names) names.emplace_back(name);
  return names;
}

ExprPtr bind_clock(std::string_view name, const Context& context) {
  if (!std::ranges::contains(clock_names, name)) return nullptr;
  const std::int64_t seconds = floor_div(context.start_time, 1'000'000);
  if (name == "unix_timestamp") return constant(Value(seconds), Id::bigint);
  if (name.ends_with("date")) {
    return constant(Value(static_cast<std::int32_t>(floor_div(seconds, seconds_per_day))), Id::date);
  }
  return constant(Value(context.start_time), name == "localtimestamp" ? Id::timestamp_ntz : Id::timestamp);
}

ExprPtr bind_call(const Expr& call, Scope& scope) {
  const std::string name = lower_cased(call.text);
  if (is_generator(call, scope.context)) {
    throw Error(Code::script, "the table function {} must stand alone in a select list, or in FROM", name);
  }
  const SqlFunction* const family = scope.context.calls.find(name);
  if (family && family->sort != Sort::scalar) return bind_aggregate_or_window(call, name, family->sort, scope);
  ExprPtr value = bind_scalar(call, name, scope);
  check_no_clauses(call);
  return value;
}

bool is_generator(const Expr& expr, const Context& context) {
  const SqlFunction* const family =
      expr.form == Form::call ? context.calls.find(without_outer(lower_cased(expr.text))) : nullptr;
  return family && family->sort == Sort::table;
}

Generator bind_generator(const Expr& call, Scope& scope, bool is_outer) {
  const std::string written = lower_cased(call.text);
  const std::string name = without_outer(written);
  if (!is_generator(call, scope.context)) {
    if (!scope.context.calls.find(name)) throw unknown_function(call.text, scope.context).at(call.span);
    throw Error(Code::script, "{} is no table function", name).at(call.span);
  }
  check_no_clauses(call);
  auto [function, arguments] = scope.context.calls.resolve(name, bind_terms(call.args, scope), call.span);
  op::Generate step{
      .function = std::get<TableFunctionPtr>(function), .is_outer = is_outer || name != written, .span = call.span};
  for (const Field& field : step.function->columns) {
    step.outputs.push_back(new_column(field.name, Type::of(field.type.sql, field.type.nullable || step.is_outer)));
  }
  return {std::move(step), std::move(arguments)};
}

void generate(Stage& stage, Generator generator) {
  for (const ExprPtr& argument : generator.arguments) {
    generator.step.arguments.push_back(
        stage.column(stage.lower(argument, "a table function's argument"), "argument").id);
  }
  stage.add(std::move(generator.step));
}

}  // namespace galley::sql
