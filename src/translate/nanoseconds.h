#pragma once

#include <span>
#include <string_view>

#include "translate/forms.h"

// Times that are finer than Spark's microseconds. A constant one stays a literal that has all nine digits, and no
// `whole()`. A computed one is a mark around its text. Either is refused unless a rewrite takes it apart.
namespace galley::translate {

bool is_fine_time(const sql::Expr& expr);
/// The text in the mark of a computed fine time, or else the expression itself.
sql::Expr& unmarked(sql::Expr& expr);

/// Cuts a fine time to microseconds, and leaves any other value.
Value without_nanoseconds(Value value);
/// What that cuts off: from 0 to 999.
Value extra_nanoseconds(const Value& time);
/// Puts the two together again.
Value with_nanoseconds(Value time, const Value& extra);

/// As Impala prints a TIMESTAMP. These texts are in the order of the times.
Value text_of_timestamp(const Value& time);
/// The first digits of the fraction of a fine time, as a number.
Value fraction_digits_of(const Value& time, int count);

/// Puts operands that Spark can compare in the place of fine times. `operation` is a comparison, BETWEEN or IN.
void compare_without_nanoseconds(std::string_view operation, std::span<Value> operands);
/// Makes each CASE, `coalesce` and the like that has fine times choose among their texts.
void choose_among_texts(sql::Expr& expr);

}  // namespace galley::translate
