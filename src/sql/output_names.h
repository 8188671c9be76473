#pragma once

#include <string>

#include "sql/syntax.h"

namespace galley::sql {

/// What Spark calls a column that has no alias: `a`, `sum(x)`, `count(1)`, `(a + 1)`.
std::string output_name(const Expr& expr);

}  // namespace galley::sql
