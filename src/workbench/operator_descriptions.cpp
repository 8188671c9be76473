#include <algorithm>

#include "tdl/operator_rules.h"
#include "workbench/descriptions.h"
#include "workbench/shapes.h"

namespace galley {
namespace {

struct OperatorNote {
  tdl::Operator op;
  std::string_view operands, result, doc;
  /// Otherwise a NULL operand makes it NULL.
  bool handles_null = false;
};

constexpr auto operator_notes = [] {
  using enum tdl::Operator;
  return std::to_array<OperatorNote>({
      {to_int, "Any", "Integer", "The number as an Integer, cut toward zero. It is an error if there is none."},
      {to_long, "Any", "Long", "The number as a Long, cut toward zero. It is an error if there is none."},
      {to_double, "Any", "Double", "The number as a Double. It is an error if there is none."},
      {to_bool, "Any", "Boolean", "True for TRUE, and for the text true in any letter case."},
      {to_string, "Any", "String", "The value's text."},
      {to_raw, "Any", "PlainText", "A PlainText record of the value's text."},
      {to_struct, "Any", "Structured", "A Structured record, from a text of JSON or from a Map."},
      {hashcode, "Any", "Integer", "The hash code, as Java computes it.", true},
      {random, "Number", "Integer", "A random whole number from 0 up to just below the operand."},
      {complement, "Number", "Long", "Every bit flipped."},
      {power, "Number", "Double", "The first to the power of the second."},
      {multiply, "Number", "Number", "The product, in the wider of the two types. Integers wrap around."},
      {divide, "Number", "Double", "The quotient, always as a Double."},
      {remainder, "Number", "Double", "The remainder, with the sign of the first."},
      {add, "Number", "Number", "The sum, in the wider of the two types. Integers wrap around."},
      {subtract, "Number", "Number", "The difference, in the wider of the two types. Integers wrap around."},
      {concatenate, "Any", "String", "The two texts, one after the other."},
      {shift_left, "Number", "Long", "The bits moved to the left."},
      {shift_right, "Number", "Long", "The bits moved to the right, keeping the sign."},
      {bit_and, "Number", "Long", "The bits that are set in both."},
      {bit_xor, "Number", "Long", "The bits that are set in just one."},
      {bit_or, "Number", "Long", "The bits that are set in either."},
      {less, "Number", "Boolean", "Whether the first number is less. Texts that are no numbers give NULL."},
      {less_or_equal, "Number", "Boolean", "Whether the first number is less or the same."},
      {greater, "Number", "Boolean", "Whether the first number is greater. Texts that are no numbers give NULL."},
      {greater_or_equal, "Number", "Boolean", "Whether the first number is greater or the same."},
      {equal, "Any", "Boolean", "Whether the two are equal. FALSE if either is NULL.", true},
      {not_equal, "Any", "Boolean", "Whether the two differ. FALSE if either is NULL.", true},
      {equal_or_null, "Any", "Boolean", "Whether the two are equal."},
      {not_equal_or_null, "Any", "Boolean", "Whether the two differ."},
      {like, "String", "Boolean", "Whether the regular expression on the right matches the whole text."},
      {digest, "String", "String", "The digest of the text in hex, by the algorithm that the right side names."},
      {in, "Any", "Boolean", "Whether the array on the right holds the value, with the same type.", true},
      {not_in, "Any", "Boolean", "Whether the array on the right does not hold the value.", true},
      {is_null, "Any", "Boolean", "Whether the value is NULL.", true},
      {is_not_null, "Any", "Boolean", "Whether the value is other than NULL.", true},
      {between, "Number", "Boolean", "Whether the number is within two literal bounds, both included."},
      {not_between, "Number", "Boolean", "Whether the number is outside two literal bounds."},
      {logical_not, "Boolean", "Boolean", "The opposite."},
      {logical_and, "Boolean", "Boolean", "Whether both are true. FALSE AND NULL is NULL."},
      {logical_or, "Boolean", "Boolean", "Whether either is true. NULL if the left side is NULL.", true},
      {logical_xor, "Boolean", "Boolean", "Whether just one is true. NULL if the left side is NULL.", true},
      {when, "Any", "Any", "The right side if the left is true, else NULL."},
      {otherwise, "Any", "Any", "The left side, or the right if that is NULL.", true},
  });
}();

Value operator_shape(const tdl::OperatorRule& rule, const OperatorNote& note) {
  return shape::object({{"symbol", rule.spelling},
                        {"descr", note.doc},
                        {"arity", rule.operands},
                        {"argTypes", std::vector(rule.operands, std::string(note.operands))},
                        {"resultType", note.result},
                        {"priority", rule.priority},
                        {"rightAssoc", rule.grouping == tdl::Grouping::right},
                        {"handleNull", note.handles_null}});
}

static_assert(std::ranges::all_of(tdl::operator_rules, [](const tdl::OperatorRule& rule) {
  return std::ranges::contains(operator_notes, rule.op, &OperatorNote::op);
}));

}  // namespace

std::vector<Value> operator_descriptions(const Registry& registry) {
  std::vector<Value> all;
  all.reserve(tdl::operator_rules.size());
  for (const tdl::OperatorRule& rule : tdl::operator_rules)
    all.push_back(operator_shape(rule, *std::ranges::find(operator_notes, rule.op, &OperatorNote::op)));
  for (const std::string& word : registry.operators.names()) {
    const auto& [function, priority] = *registry.operators.find(word);
    const int operands = static_cast<int>(function->parameters.size());
    const std::string operand = type_name(Type{function->parameters[0].kind, false});
    const std::string result = type_name(Type{function->result.kind, false});
    all.push_back(
        operator_shape({word, {}, priority, operands == 1 ? tdl::Grouping::right : tdl::Grouping::left, operands},
                       {{}, operand, result, function->doc, function->parameters[0].takes_null}));
  }
  return all;
}

}  // namespace galley
