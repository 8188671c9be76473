#include "tdl/binder.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "data/value_text.h"
#include "eval/non_numbers.h"
#include "functions/records.h"
#include "operations/attribute_checks.h"
#include "operations/attribute_names.h"
#include "operations/coercions.h"
#include "plan/number_uses.h"
#include "tdl/bodies.h"
#include "tdl/interpolation.h"
#include "tdl/operators.h"
#include "tdl/parser.h"
#include "tdl/resolver.h"

namespace galley::tdl {
namespace {

using Form = Term::Form;

void count_non_numbers(const Expr& expr, Ledger& ledger) {
  for (const ExprPtr& argument : expr.arguments) count_non_numbers(*argument, ledger);
  if (!uses_doubtful_constant(expr)) return;
  NonNumbers count(ledger, expr.span);
  count.add(expr.arguments.back()->value);
  count.enter();
}

/// As `uses_count`, for the operand that follows these values.
bool next_operand_counts(const Term& term, const std::vector<Value>& values) {
  if (term.form != Form::operation) return true;
  const Operator op = term.operation.op;
  if (op == Operator::is_null || op == Operator::is_not_null) return false;
  if (values.empty()) return true;
  if (op == Operator::logical_and || op == Operator::when) return truth(values[0]);
  if (op == Operator::logical_or) return !values[0].is_null() && !truth(values[0]);
  return op != Operator::otherwise || values[0].is_null();
}

/// Each operation is carried out as it comes, on the script's own variables.
Value evaluate(Environment& environment, const Term& term, bool counts = true) {
  if (term.form == Form::literal) return term.value;
  if (term.form == Form::variable) return environment.variable(*environment.scope(), term.name);
  std::vector<Value> values;
  values.reserve(term.arguments.size());
  for (const Term& argument : term.arguments)
    values.push_back(evaluate(environment, argument, counts && next_operand_counts(term, values)));
  try {
    if (term.form == Form::call) return call_function(environment, term, values);
    const auto operands = values | std::views::transform([](const Value& value) { return constant(value); }) |
                          std::ranges::to<std::vector>();
    const ExprPtr expr = apply_term(term, operands, term.span);
    if (Ledger* const ledger = environment.console().ledger(); ledger && counts) count_non_numbers(*expr, *ledger);
    return environment.evaluate(expr);
  } catch (Error& error) {
    error.at(term.span);
    throw;
  }
}

/// Binds terms that have no effects to the columns of a stream, with the functions that they call written out.
class PlanBinder {
 public:
  PlanBinder(Environment& environment, const Stream& stream) : environment_(environment), stream_(stream) {}

  /// Null if writing a function out would change the meaning, or be too long.
  ExprPtr bind(const Term& term) { return bind(term, {*environment_.scope(), {}, nullptr}); }
  ExprPtr bind_call(const Routine& function, const std::vector<ExprPtr>& arguments, const Span& span) {
    return write_out(function, arguments, span);
  }

  const std::vector<AttributeUse>& attributes_read() const { return attributes_read_; }

 private:
  static constexpr std::uint64_t most_parts = 20'000;

  struct Call {
    const Variables& scope;
    std::map<std::string, ExprPtr> parameters;
    std::shared_ptr<const Span> caller;
    std::string_view record_name;
  };

  ExprPtr bind(const Term& term, const Call& call) {
    if (call.caller && ++inlined_parts_ > most_parts) return nullptr;
    Span span = term.span;
    span.caller = call.caller;
    std::vector<ExprPtr> operands;
    for (const Term& argument : term.arguments) {
      if (!operands.emplace_back(bind(argument, call))) return nullptr;
    }
    switch (term.form) {
      case Form::literal:
        return constant(snapshot_.copy(term.value));
      case Form::variable:
        if (const auto found = call.parameters.find(term.name); found != call.parameters.end()) return found->second;
        return constant(snapshot_.copy(environment_.variable(call.scope, term.name)));
      case Form::attribute:
        return attribute(term.name, span);
      case Form::record_function:
        return bind_record_function(term.record_function, operands, span);
      case Form::call:
        return write_out(*term.routine, operands, span);
      default:
        note_attribute_of_record(term, operands, call);
        return apply_term(term, operands, span);
    }
  }

  ExprPtr attribute(const std::string& name, const Span& span) {
    attributes_read_.push_back({name, span});
    return stream_.attribute(name, span);
  }

  void note_attribute_of_record(const Term& term, std::span<const ExprPtr> operands, const Call& call) {
    if ((!term.calls("ATTR") && !term.calls("STRUCT_ATTR")) || !operands[1]->is_constant()) return;
    const Term& whole = term.arguments[0];
    const bool is_record = whole.form == Form::record_function
                               ? whole.record_function == RecordFunction::object
                               : whole.form == Form::variable && whole.name == call.record_name;
    if (is_record) attributes_read_.push_back({text_of(operands[1]->value), term.span});
  }

  ExprPtr bind_record_function(RecordFunction function, std::span<const ExprPtr> operands, const Span& span) {
    if (function == RecordFunction::key) return reference(stream_.key);
    if (function == RecordFunction::hashcode) return stream_.record_hash(span);
    if (function == RecordFunction::attribute && operands[0]->is_constant())
      return attribute(text_of(operands[0]->value), span);
    return apply_record_function(function, stream_, stream_.whole_record(span), operands, span);
  }

  static bool holds(const ExprPtr& whole, const ExprPtr& part) {
    return whole == part ||
           std::ranges::any_of(whole->arguments, [&](const ExprPtr& inner) { return holds(inner, part); });
  }

  ExprPtr write_out(const Routine& function, const std::vector<ExprPtr>& arguments, const Span& span) {
    Call call{*function.scope, {}, std::make_shared<const Span>(span), function.record_name};
    for (const auto& [parameter, argument] : std::views::zip(function.parameters, arguments)) {
      call.parameters[parameter.name] =
          or_else(argument, constant(snapshot_.copy(parameter.fallback.value_or(Value()))));
    }
    if (!function.key_name.empty()) call.parameters[function.key_name] = reference(stream_.key);
    if (!function.record_name.empty()) call.parameters[function.record_name] = stream_.whole_record(span);
    ExprPtr result = bind(function.body[0].terms[0], call);
    if (!result || result->size > most_parts || result->depth > max_expression_depth / 2) return nullptr;
    // An argument is evaluated exactly once: it may not draw twice, nor lose its error.
    const auto would_differ = [&](const ExprPtr& argument) {
      return argument->is_random || (argument->may_fail && !holds(result, argument));
    };
    return std::ranges::any_of(arguments, would_differ) ? nullptr : result;
  }

  Environment& environment_;
  const Stream& stream_;
  DeepCopier snapshot_;
  std::vector<AttributeUse> attributes_read_;
  std::uint64_t inlined_parts_ = 0;
};

}  // namespace

std::string expand(Environment& environment, const Text& text) {
  return interpolate(text.text, [&](std::string_view content) {
    return text_of(loose_value(environment, parse_interpolated(environment, content, text.span)));
  });
}

Expression parse_interpolated(const Environment& environment, std::string_view content, const Span& place) {
  try {
    return parse_expression(content, place, word_operators_of(environment.registry()));
  } catch (Error& error) {
    error.hint("braces in a string hold an expression; write \\{ and \\} for braces themselves");
    throw;
  }
}

Value loose_value(Environment& environment, const Expression& expression) {
  return evaluate(environment, resolve(environment, expression, Context::loose));
}

Value parameter_value(Environment& environment, const Expression& expression) {
  return evaluate(environment, resolve(environment, expression, Context::parameter));
}

ExprPtr written_out(Environment& environment, const Routine& function, const std::vector<ExprPtr>& arguments,
                    const Span& span) {
  return PlanBinder(environment, Stream()).bind_call(function, arguments, span);
}

void respell_attributes(Term& term, const Stream& stream) {
  if (term.form == Form::attribute) term.name = attribute_meant(stream, term.name);
  for (Term& argument : term.arguments) respell_attributes(argument, stream);
}

std::vector<NamedExpr> compute(Environment& environment, Stream& stream, const PerRecord& work, const Span& span) {
  PlanBinder binder(environment, stream);
  bool is_plain = true;
  const auto bind = [&](const Term& term) {
    ExprPtr expr = is_plain && !term.has_effects ? binder.bind(term) : nullptr;
    is_plain = expr != nullptr;
    return expr;
  };
  const ExprPtr condition = work.condition ? bind(*work.condition) : nullptr;
  std::vector<NamedExpr> values;
  values.reserve(work.values.size());
  for (const auto& [name, term] : work.values) values.push_back({name, bind(term)});
  if (!is_plain) return compute_row_by_row(environment, stream, work, span);
  check_attributes(stream, binder.attributes_read(), environment.console());
  if (condition) stream.apply(op::Filter{as_truth(condition)});
  return values;
}

}  // namespace galley::tdl
