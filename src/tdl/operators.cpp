#include "tdl/operators.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "functions/number_uses.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "functions/text_operators.h"
#include "operations/coercions.h"
#include "operations/typed_calls.h"
#include "tdl/spatial_calls.h"

namespace galley::tdl {
namespace {

using OperandList = std::span<const ExprPtr>;

ExprPtr negated(const ExprPtr& truth) { return call(kernels::logical_not(), {truth}); }

/// Each operand as a number of one kind, or NULL if it is none.
ExprPtr call_on_numbers(const FunctionPtr& function, OperandList operands, const Span& span = {}) {
  std::vector<ExprPtr> numbers;
  for (const ExprPtr& operand : operands)
    numbers.push_back(cast_number(as_number(operand), function->parameter(0).kind));
  return call(function, std::move(numbers), span);
}

ExprPtr call_on_each(const FunctionPtr& function, OperandList operands, ExprPtr (*convert)(const ExprPtr&),
                     const Span& span) {
  std::vector<ExprPtr> converted(operands.size());
  std::ranges::transform(operands, converted.begin(), convert);
  return call(function, std::move(converted), span);
}

ExprPtr as_any(const ExprPtr& value) { return widened(value, Kind::any); }

/// One Double settles the kind, whatever the other side's spelling turns out to be.
Kind arithmetic_kind(Kind a, Kind b) {
  return a == Kind::float64 || b == Kind::float64 ? Kind::float64 : std::max(a, b);
}

ExprPtr arithmetic(kernels::Arithmetic operation, OperandList operands) {
  const std::array numbers{as_number(operands[0]), as_number(operands[1])};
  return call_on_numbers(kernels::arithmetic(operation, arithmetic_kind(numbers[0]->type.kind, numbers[1]->type.kind)),
                         numbers);
}

/// Two integers must compare exactly. Doubles do that too if one is an Integer: rounding cannot carry a Long across it.
Kind comparison_kind(OperandList numbers) {
  const auto [narrow, wide] = std::minmax(numbers[0]->type.kind, numbers[1]->type.kind);
  if (wide <= Kind::int64) return Kind::int64;
  return narrow == Kind::int32 ? Kind::float64 : arithmetic_kind(narrow, wide);
}

ExprPtr ordering(kernels::Order order, OperandList operands) {
  const std::array numbers{as_number(operands[0]), as_number(operands[1])};
  return call_on_numbers(kernels::compare(order, comparison_kind(numbers)), numbers);
}

/// NULL if either side is. The left side's type says how the two are compared.
ExprPtr equality(OperandList operands, const Span& span) {
  const ExprPtr& left = operands[0];
  const ExprPtr& right = operands[1];
  // A right side that is no number is an error only beside a left side that is not NULL.
  if (is_numeric(left->type.kind) && (is_numeric(right->type.kind) || !left->type.nullable)) {
    const std::array numbers{left, as_required_number(right, false, span)};
    return call_on_numbers(kernels::equal(comparison_kind(numbers)), numbers);
  }
  if (left->type.kind == Kind::boolean) return call(kernels::equal(Kind::boolean), {left, as_truth(right)});
  if (left->type.kind == Kind::string && right->type.kind == Kind::string)
    return call(kernels::equal(Kind::string), {left, right});
  return call_on_each(kernels::equal(Kind::any), operands, as_any, span);
}

ExprPtr between(const Piece::Operation& operation, const ExprPtr& value) {
  const std::array operands{value, constant(Value(operation.low.to_double())),
                            constant(Value(operation.high.to_double()))};
  return call_on_numbers(kernels::between(), operands);
}

ExprPtr false_if_null(const ExprPtr& truth) { return or_else(truth, constant(Value(false))); }

ExprPtr apply_operator(const Piece::Operation& operation, OperandList operands, const Span& span) {
  using kernels::Arithmetic;
  using kernels::Bitwise;
  using kernels::Order;
  const ExprPtr& first = operands[0];
  switch (operation.op) {
    case Operator::to_int:
      return cast_number(as_required_number(first, false, span), Kind::int32);
    case Operator::to_long:
      return cast_number(as_required_number(first, false, span), Kind::int64);
    case Operator::to_double:
      return cast_number(as_required_number(first, false, span), Kind::float64);
    case Operator::to_bool:
      return as_truth(first);
    case Operator::to_string:
      return as_text(first);
    case Operator::to_raw:
      return call(kernels::to_plain_text(), {as_any(first)}, span);
    case Operator::to_struct:
      if (first->type.kind == Kind::string) return call(kernels::parse_json(), {first}, span);
      return call(kernels::to_structured(), {as_any(first)}, span);
    case Operator::hashcode:
      return hash_of(first);
    case Operator::random:
      return call_on_numbers(kernels::random_below(), operands);
    case Operator::complement:
      return call_on_numbers(kernels::bitwise(Bitwise::complement), operands);
    case Operator::power:
      return call_on_numbers(kernels::power(), operands);
    case Operator::multiply:
      return arithmetic(Arithmetic::multiply, operands);
    case Operator::divide:
      return call_on_numbers(kernels::divide(), operands);
    case Operator::remainder:
      return call_on_numbers(kernels::remainder(), operands);
    case Operator::add:
      return arithmetic(Arithmetic::add, operands);
    case Operator::subtract:
      return arithmetic(Arithmetic::subtract, operands);
    case Operator::concatenate:
      return call_on_each(kernels::concatenate(), operands, as_text, span);
    case Operator::shift_left:
      return call_on_numbers(kernels::bitwise(Bitwise::shift_left), operands);
    case Operator::shift_right:
      return call_on_numbers(kernels::bitwise(Bitwise::shift_right), operands);
    case Operator::bit_and:
      return call_on_numbers(kernels::bitwise(Bitwise::both), operands);
    case Operator::bit_xor:
      return call_on_numbers(kernels::bitwise(Bitwise::differ), operands);
    case Operator::bit_or:
      return call_on_numbers(kernels::bitwise(Bitwise::either), operands);
    case Operator::less:
      return ordering(Order::less, operands);
    case Operator::less_or_equal:
      return ordering(Order::less_or_equal, operands);
    case Operator::greater:
      return ordering(Order::greater, operands);
    case Operator::greater_or_equal:
      return ordering(Order::greater_or_equal, operands);
    case Operator::equal:
      return false_if_null(equality(operands, span));
    case Operator::not_equal:
      return false_if_null(negated(equality(operands, span)));
    case Operator::equal_or_null:
      return equality(operands, span);
    case Operator::not_equal_or_null:
      return negated(equality(operands, span));
    case Operator::like:
      return call_on_each(like_operator(), operands, as_text, span);
    case Operator::digest:
      return call_on_each(digest_operator(), operands, as_text, span);
    case Operator::in:
      return call_on_each(kernels::member_of(), operands, as_any, span);
    case Operator::not_in:
      return negated(call_on_each(kernels::member_of(), operands, as_any, span));
    case Operator::is_null:
      return is_null_value(first);
    case Operator::is_not_null:
      return is_not_null_value(first);
    case Operator::between:
      return between(operation, first);
    case Operator::not_between:
      return negated(between(operation, first));
    case Operator::logical_not:
      return negated(as_truth(first));
    case Operator::logical_and:
      return call_on_each(kernels::logical_and(), operands, as_truth, span);
    case Operator::logical_or:
      return call_on_each(kernels::logical_or(), operands, as_truth, span);
    case Operator::logical_xor:
      return call_on_each(kernels::logical_xor(), operands, as_truth, span);
    case Operator::when:
      return call(kernels::when(operands[1]->type.kind), {as_truth(first), operands[1]});
    case Operator::otherwise:
      return or_else(first, operands[1]);
    case Operator::unknown:
      break;
  }
  throw Error(Code::internal, "internal error: an unknown operator was applied");
}

bool takes_numbers(Operator op) {
  using enum Operator;
  static constexpr std::array all{random,     complement, power,         multiply,    divide,           remainder,
                                  add,        subtract,   shift_left,    shift_right, bit_and,          bit_xor,
                                  bit_or,     less,       less_or_equal, greater,     greater_or_equal, between,
                                  not_between};
  return std::ranges::contains(all, op);
}

/// The attribute or variable that a warning is to name. For any other operand it is only a place.
Span name_in(const Term& operand) {
  if (operand.form == Term::Form::attribute || operand.form == Term::Form::variable) return operand.span;
  const bool reads_attribute =
      operand.calls("ATTR") || operand.calls("STRUCT_ATTR") ||
      (operand.form == Term::Form::record_function && operand.record_function == RecordFunction::attribute);
  if (reads_attribute && operand.arguments.back().form == Term::Form::literal) return operand.arguments.back().span;
  return {operand.span.source, operand.span.begin, operand.span.begin};
}

/// number(v), marked so that the values that are none are counted.
ExprPtr used_as_number(const ExprPtr& value, const Term& operand) {
  // A DECIMAL acts as its text.
  const SqlType source = value->arguments.size() == 1 ? value->arguments[0]->type.sql : SqlType();
  const bool is_decimal = source && source.is(SqlType::Id::decimal) && value->type.sql;
  ExprPtr number = as_number(value);
  if (number == value || is_decimal) return number;
  return call(kernels::use_as_number(number->arguments[0]->type.kind), number->arguments, name_in(operand));
}

}  // namespace

ExprPtr apply_term(const Term& term, std::vector<ExprPtr> operands, const Span& span) {
  if (term.form == Term::Form::operation) {
    if (takes_numbers(term.operation.op)) {
      for (auto&& [value, operand] : std::views::zip(operands, term.arguments)) value = used_as_number(value, operand);
    }
    return apply_operator(term.operation, operands, span);
  }
  if (term.form == Term::Form::builtin && term.builtin->result.sql)
    return call_typed(term.builtin, std::move(operands), span);
  if (term.form == Term::Form::builtin)
    return reading_columns(call_converting(term.builtin, std::move(operands), span));
  ExprPtr text = as_word(operands.front());
  for (const ExprPtr& part : std::span(operands).subspan(1))
    text = call(kernels::concatenate(), {text, as_word(part)}, span);
  return text;
}

ExprPtr apply_record_function(RecordFunction function, const Stream& stream, const ExprPtr& record,
                              OperandList operands, const Span& span) {
  if (function == RecordFunction::hashcode) return hash_of(record);
  if (function == RecordFunction::names) return call(kernels::attribute_names(), {record}, span);
  if (function == RecordFunction::values) return call(kernels::attribute_values(), {record}, span);
  return function == RecordFunction::attribute ? stream.attribute_of(record, as_word(operands[0]), span) : record;
}

}  // namespace galley::tdl
