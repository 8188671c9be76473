#include <algorithm>

#include "base/error.h"
#include "translate/conversions.h"
#include "translate/operators.h"

// AND, OR, NOT and CASE.
namespace galley::translate {
namespace {

using Form = sql::Expr::Form;

/// Every second of the parts from `first` on, which are moved out.
std::vector<Value> take_alternate(std::vector<Value>& parts, std::size_t first, std::size_t end) {
  std::vector<Value> taken;
  for (std::size_t at = first; at < end; at += 2) taken.push_back(std::move(parts[at]));
  return taken;
}

/// `head` has the CASE's subject, if there is one.
Value choice(Context& context, sql::Expr head, std::vector<Value> tests, std::vector<Value> results) {
  Value any = unify(context, results, common_type_of(context, results, "CASE"));
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (at < tests.size()) head.args.push_back(std::move(tests[at].expr));
    head.args.push_back(std::move(results[at].expr));
  }
  any.expr = std::move(head);
  any.may_be_null = any.may_be_null || results.size() == tests.size();
  return any;
}

std::vector<Value> take_results(std::vector<Value>& parts, std::size_t first) {
  std::vector<Value> results = take_alternate(parts, first + 1, parts.size());
  if ((parts.size() - first) % 2 == 1) results.push_back(std::move(parts.back()));
  return results;
}

}  // namespace

Value condition(Context& context, Value value, std::string_view what) {
  if (value.type.kind > Kind::boolean)
    context.reject(formatted("{} needs a BOOLEAN, not {}", what, name_of(value.type)));
  return exact(convert(context, std::move(value), Kind::boolean));
}

Value logic(Context& context, std::string_view operation, std::vector<Value> operands) {
  if (operands.size() == 1 && operation != "NOT") return std::move(operands[0]);
  const bool never_null = std::ranges::none_of(operands, &Value::may_be_null);
  sql::Expr expr{.form = Form::operation, .text = std::string(operation)};
  for (Value& operand : operands) {
    sql::Expr part = condition(context, std::move(operand), operation).expr;
    if (operation != "NOT" && part.form == Form::operation && part.text == operation) {
      part.args.front().span = part.span;
      std::ranges::move(part.args, std::back_inserter(expr.args));
    } else {
      expr.args.push_back(std::move(part));
    }
  }
  return Value(std::move(expr), Kind::boolean).never_null(never_null);
}

Value case_when(Context& context, std::vector<Value> parts) {
  std::vector<Value> tests = take_alternate(parts, 0, parts.size() - 1);
  for (Value& test : tests) test = condition(context, std::move(test), "WHEN");
  return choice(context, {.form = Form::case_when}, std::move(tests), take_results(parts, 0));
}

Value case_value(Context& context, std::vector<Value> parts, std::string_view comparison) {
  std::vector<Value> keys = take_alternate(parts, 1, parts.size() - 1);
  std::vector<Value> results = take_results(parts, 1);
  keys.push_back(std::move(parts.front()));
  const Type type = common_type_of(context, keys, "CASE");
  unify(context, keys, type);
  Value subject = std::move(keys.back());
  keys.pop_back();
  const auto is_plain = [&](const Value& key) {
    return !(subject.may_be_nan && key.may_be_nan) && (comparison == "=" || !key.may_be_null);
  };
  // Spark would draw a random subject anew for each WHEN.
  if (std::ranges::all_of(keys, is_plain) && !any_part(subject.expr, is_random)) {
    sql::Expr head{.form = Form::case_value};
    head.args.push_back(std::move(subject.expr));
    return choice(context, std::move(head), std::move(keys), std::move(results));
  }
  return evaluating_once(context, values_of(std::move(subject)), [&](std::vector<Value>& only) {
    for (Value& key : keys) key = compare(context, comparison, only[0], std::move(key));
    return choice(context, {.form = Form::case_when}, std::move(keys), std::move(results));
  });
}

}  // namespace galley::translate
