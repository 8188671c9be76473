#include <algorithm>

#include "base/unicode.h"
#include "spi/sql_coercion.h"
#include "sql/binding.h"
#include "sql/types.h"

namespace galley::sql {
namespace {

using Id = SqlType::Id;

struct Usage {
  std::string_view name;
  /// A letter for each argument: `a`rray, `m`ap, `v`alue or `l`ambda. `aggregate` may have one more lambda.
  std::string_view arguments;
  std::string_view doc;
};

constexpr std::array<Usage, 12> usages{{
    {"transform", "al", "transform(array, x -> y) or transform(array, (x, index) -> y)"},
    {"filter", "al", "filter(array, x -> condition) or filter(array, (x, index) -> condition)"},
    {"exists", "al", "exists(array, x -> condition)"},
    {"forall", "al", "forall(array, x -> condition)"},
    {"aggregate", "avl", "aggregate(array, start, (state, x) -> state[, state -> result])"},
    {"reduce", "avl", "reduce(array, start, (state, x) -> state[, state -> result])"},
    {"array_sort", "al", "array_sort(array, (a, b) -> a negative INT if a comes first)"},
    {"zip_with", "aal", "zip_with(array, array, (a, b) -> y)"},
    {"map_filter", "ml", "map_filter(map, (key, value) -> condition)"},
    {"transform_keys", "ml", "transform_keys(map, (key, value) -> key)"},
    {"transform_values", "ml", "transform_values(map, (key, value) -> value)"},
    {"map_zip_with", "mml", "map_zip_with(map, map, (key, a, b) -> value)"},
}};

class HigherOrderBinder {
 public:
  HigherOrderBinder(const Expr& call, const Usage& usage, Scope& scope) : call_(call), usage_(usage), scope_(scope) {}

  ExprPtr bind() {
    bind_values();
    const std::string_view name = usage_.name;
    if (values_[0]->type.sql.is(Id::map)) return bind_of_maps();
    if (name == "exists" || name == "forall") return bind_quantifier();
    if (usage_.arguments == "avl") return bind_fold();

    const SqlType array = values_[0]->type.sql;
    if (name == "zip_with") {
      const Lambda lambda = bind_lambda(2, {array.element(), values_[1]->type.sql.element()});
      return make(HigherOrder::zip_with, lambda, SqlType::array(lambda.body->type.sql));
    }
    if (name == "array_sort") {
      const Lambda lambda = bind_lambda(1, {array.element(), array.element()});
      if (!lambda.body->type.sql.is(Id::integer)) throw misuse("needs a lambda that gives INT");
      return make(HigherOrder::sort, lambda, array);
    }
    std::vector<SqlType> parameters{array.element()};
    if (call_.args[1].names.size() == 2) parameters.emplace_back(Id::integer);
    const Lambda lambda = bind_lambda(1, parameters);
    if (name == "filter") return make(HigherOrder::filter, as_predicate(lambda), array);
    return make(HigherOrder::transform, lambda, SqlType::array(lambda.body->type.sql));
  }

 private:
  Error misuse(const std::string& problem) const {
    return Error(Code::script, "{} {}", usage_.name, problem).hint(std::string(usage_.doc));
  }

  void bind_values() {
    const std::string_view letters = usage_.arguments;
    if (call_.args.size() != letters.size() && (letters != "avl" || call_.args.size() != 4)) {
      throw misuse(formatted("does not take {} arguments", call_.args.size()));
    }
    for (std::size_t i = 0; letters[i] != 'l'; ++i) {
      ExprPtr value = bind_value(call_.args[i], scope_);
      if (letters[i] != 'v') {
        const SqlType empty = letters[i] == 'a' ? SqlType::array(Id::null) : SqlType::map(Id::null, Id::null);
        if (value->type.sql.is(Id::null)) value = cast(value, empty);
        if (!value->type.sql.is(empty.id())) throw misuse("does not take " + value->type.sql.name());
      }
      values_.push_back(std::move(value));
    }
  }

  Lambda bind_lambda(std::size_t place, const std::vector<SqlType>& types) {
    const Expr& syntax = call_.args[place];
    if (syntax.form != Expr::Form::lambda || syntax.names.size() != types.size()) {
      throw misuse(formatted("needs a lambda of {} parameter{}", types.size(), types.size() == 1 ? "" : "s"))
          .at(syntax.span);
    }
    Lambda lambda;
    for (std::size_t i = 0; i < types.size(); ++i) {
      const Name& name = syntax.names[i];
      for (const Column& earlier : lambda.parameters) {
        if (!equal_ignoring_case(earlier.name, name.text)) continue;
        throw Error(Code::script, "the lambda has two parameters {}", shown(name.text)).at(name.span);
      }
      lambda.parameters.push_back(new_column(name.text, Type::of(types[i])));
    }
    scope_.variables.append_range(lambda.parameters);
    lambda.body = bind_value(syntax.args[0], scope_);
    scope_.variables.resize(scope_.variables.size() - types.size());
    return lambda;
  }

  Lambda as_predicate(Lambda lambda) const {
    lambda.body = as_condition(lambda.body, formatted("the lambda of {}", usage_.name), call_.args.back().span);
    return lambda;
  }

  ExprPtr make(HigherOrder function, const Lambda& lambda, SqlType result) const {
    return scope_.context.calls.higher_order(function, values_, lambda, result, call_.span);
  }

  /// As a fold with OR or AND it stops asking once the answer is known.
  ExprPtr bind_quantifier() {
    const bool needs_all = usage_.name == "forall";
    Lambda lambda = as_predicate(bind_lambda(1, {values_[0]->type.sql.element()}));
    lambda.parameters.insert(lambda.parameters.begin(), new_column("so_far", Type::of(Id::boolean)));
    const Conditions both{reference(lambda.parameters[0]), lambda.body};
    lambda.body = needs_all ? all_of(both) : any_of(both);
    values_.push_back(sql_boolean(needs_all));
    return make(HigherOrder::fold, lambda, Id::boolean);
  }

  ExprPtr bind_fold() {
    const SqlType state = values_[1]->type.sql;
    Lambda step = bind_lambda(2, {state, values_[0]->type.sql.element()});
    if (const SqlType next = step.body->type.sql; common_type(state, next) != state) {
      throw misuse(formatted("starts with {}, but its lambda gives {}", state.name(), next.name()));
    }
    step.body = cast(step.body, state, call_.span);
    if (call_.args.size() == 3) return make(HigherOrder::fold, step, state);

    const Lambda finish = bind_lambda(3, {state});
    const SqlType result = finish.body->type.sql;
    Calls& calls = scope_.context.calls;
    return calls.sharing(values_[0], [&](const ExprPtr& array) {
      const ExprPtr last = calls.higher_order(HigherOrder::fold, {array, values_[1]}, step, state, call_.span);
      return choice(folded(is_null(array)), null_of(result),
                    calls.higher_order(HigherOrder::apply, {last}, finish, result, call_.span));
    });
  }

  ExprPtr bind_of_maps() {
    const SqlType map = values_[0]->type.sql;
    if (usage_.name == "map_zip_with") {
      const SqlType other = values_[1]->type.sql;
      const SqlType key = unified_type(std::array{map.key(), other.key()}, "the keys of the maps");
      for (ExprPtr& value : values_) value = cast(value, SqlType::map(key, value->type.sql.value()), call_.span);
      const Lambda lambda = bind_lambda(2, {key, map.value(), other.value()});
      return make(HigherOrder::map_zip_with, lambda, SqlType::map(key, lambda.body->type.sql));
    }
    const Lambda lambda = bind_lambda(1, {map.key(), map.value()});
    const SqlType given = lambda.body->type.sql;
    if (usage_.name == "map_filter") return make(HigherOrder::map_filter, as_predicate(lambda), map);
    if (usage_.name == "transform_values")
      return make(HigherOrder::transform_values, lambda, SqlType::map(map.key(), given));
    check_comparable(given, "make keys of", call_.span);
    return make(HigherOrder::transform_keys, lambda, SqlType::map(given, map.value()));
  }

  const Expr& call_;
  const Usage& usage_;
  Scope& scope_;
  /// The arguments before the lambda.
  std::vector<ExprPtr> values_;
};

}  // namespace

ExprPtr bind_higher_order(const Expr& call, Scope& scope) {
  const std::string name = lower_cased(call.text);
  const auto* const usage = std::ranges::find(usages, name, &Usage::name);
  if (usage == usages.end()) {
    throw Error(Code::script, "{} does not take a lambda", call.text).hint(suggestion(name, higher_order_names()));
  }
  return HigherOrderBinder(call, *usage, scope).bind();
}

std::vector<std::string> higher_order_names() {
  std::vector<std::string> names;
  names.reserve(usages.size());
  for (const Usage& usage : usages) names.emplace_back(usage.name);
  return names;
}

}  // namespace galley::sql
