#pragma once

#include "translate/forms.h"

// Impala's operators. The operands are as the expression has them: not converted, and perhaps NULL or of unknown type.
// Each function may use an operand many times, so a caller with large operands goes through `evaluating_once`.
namespace galley::translate {

/// `+`, `-`, `*`, `/`, `%`, `DIV`, `&`, `|` or `^`.
Value arithmetic(Context& context, std::string_view operation, const Value& left, const Value& right);
/// `-x`, which Impala reads as `-1 * x`.
Value negated(Context& context, const Value& number);
/// `~x`.
Value complement(Context& context, const Value& number);

/// `time + INTERVAL count unit`, or with `-`. The unit is singular and in upper case.
Value add_interval(Context& context, const Value& time, const Value& count, std::string_view unit, bool subtracts);

/// `LIKE`, `ILIKE`, `RLIKE` or `IREGEXP`.
Value match(Context& context, std::string_view operation, const Value& text, const Value& pattern);

/// `=`, `<>`, `<`, `<=`, `>`, `>=` or `<=>`.
Value compare(Context& context, std::string_view operation, Value left, Value right);
/// The two, converted so that Spark's `=` is right for them but for NaN.
std::vector<Value> comparable(Context& context, Value left, Value right);
Value between(Context& context, std::vector<Value> subject_and_bounds);
Value is_in(Context& context, std::vector<Value> subject_and_list);

/// `AND`, `OR` or `NOT`.
Value logic(Context& context, std::string_view operation, std::vector<Value> operands);
/// The value as what WHERE, ON, WHEN and the like take. `what` is for messages.
Value condition(Context& context, Value value, std::string_view what);

/// `CASE WHEN`, with conditions and results in turn, and then the ELSE if their number is odd.
Value case_when(Context& context, std::vector<Value> parts);
/// `CASE subject WHEN`, with the subject first. The comparison is `=`, or for `decode` it is `<=>`.
Value case_value(Context& context, std::vector<Value> parts, std::string_view comparison = "=");

}  // namespace galley::translate
