#pragma once

#include <optional>
#include <span>

#include "data/sql_type.h"

// Which of SQL's types turn into which without a CAST, as in Spark's ANSI mode.
namespace galley {

/// The narrowest type for the values of both, as UNION, CASE and comparisons need.
std::optional<SqlType> common_type(SqlType a, SqlType b);
/// VOID for no types.
std::optional<SqlType> common_type(std::span<const SqlType> types);

/// Whether an argument of type `from` is accepted for a function's parameter of type `to`.
bool converts_implicitly(SqlType from, SqlType to);

/// The narrowest DECIMAL that holds an integral type, or the DECIMAL itself.
SqlType as_decimal(SqlType type);

}  // namespace galley
