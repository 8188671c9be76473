#pragma once

#include <span>

#include "translate/forms.h"

// Impala's conversions, the implicit ones and CAST.
namespace galley::translate {

/// One that Impala makes by itself. A number that only widens stays held as it was.
Value convert(Context& context, Value value, const Type& type);

/// `CAST(value AS type)`.
Value cast(Context& context, Value value, const Type& type);

/// The type to which Impala converts them all. `what` is for messages: `CASE`.
Type common_type_of(Context& context, std::span<const Value> values, std::string_view what);

/// Converts values that Spark brings to one type by itself, like the results of a CASE, with as few casts as will do.
/// Returns what is proved about any one of them, with no expression. They go into that expression as they are held.
Value unify(Context& context, std::span<Value> values, const Type& type);

// The parts of `cast`. Each is given a stand-in that is not the literal NULL, and a type other than the value's.

/// Among numbers and BOOLEAN.
Value cast_number(Context& context, const Value& number, const Type& type);
/// From a text to a number.
Value parse_number(Context& context, const Value& text, const Type& type);
/// From a number or a BOOLEAN to a STRING.
Value print_number(Context& context, const Value& number);
/// From a text to a STRING, a VARCHAR or a CHAR.
Value fit_text(Context& context, const Value& text, const Type& type);
/// From a TIMESTAMP or a DATE to a STRING, a number, a BOOLEAN or the other of the two, and back.
Value cast_time(Context& context, const Value& value, const Type& type);

/// `CAST(value AS type FORMAT 'format')`, where one side is a STRING and the other a TIMESTAMP or a DATE.
Value cast_with_format(Context& context, const Value& value, const Type& type, std::string_view format);

}  // namespace galley::translate
