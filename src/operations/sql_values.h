#pragma once

#include "plan/node.h"

// Where the values of the two languages meet.
namespace galley {

/// What TDL sees in a value of SQL. Numbers other than DECIMAL, Booleans and strings are themselves, an ARRAY is an
/// array, a STRUCT or a MAP is a Map, and all else is its text. A value that has no SQL type is left as it is.
ExprPtr as_tdl_value(const ExprPtr& value);

/// What SQL sees in a value of TDL: its type if that is proved, else its text. One that has an SQL type keeps it.
ExprPtr as_sql_value(const ExprPtr& value);

/// A variable's value as a constant of SQL. An array is an ARRAY, of texts unless its elements are of one type.
ExprPtr sql_constant(const Value& value);

/// New columns that hold these values, and no others.
Rel project_only(Rel input, std::vector<op::Definition> definitions);

}  // namespace galley
