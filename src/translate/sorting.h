#pragma once

#include "translate/queries.h"

// ORDER BY, LIMIT and OFFSET. In Impala NULL is greater than all else, and NaN less; in Spark it is the other way
// round.
namespace galley::translate {

sql::WindowSpec translate_window(Scope& scope, const sql::WindowSpec& window);

/// Gives the result the ORDER BY, LIMIT and OFFSET of `written`. If its body is a SELECT, the scope is that of its
/// `items`. For any other there are none, and the scope is empty.
void sort_and_limit(Scope& scope, const sql::Query& written, Order order, std::span<const Item> items, Result& result);

}  // namespace galley::translate
