#pragma once

#include <string>

#include "sql/syntax.h"

namespace galley::translate {

/// The name that Impala gives a result column that is an expression: its text, in lower case and with regular blanks.
std::string label_of(const sql::Expr& expr);

/// Whether Spark gives the translated expression that name by itself.
bool is_labelled_alike(const sql::Expr& translated, std::string_view label);

}  // namespace galley::translate
