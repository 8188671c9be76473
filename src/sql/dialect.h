#pragma once

#include <string_view>

namespace galley::sql {

struct Expr;
class TokenReader;

/// How a variable begins that Spark puts its value for, in any place, before it parses: `${hivevar:day}`.
inline constexpr std::string_view variable_start = "${hivevar:";

/// Where dialects read the same text differently. The defaults are Galley's own.
struct Dialect {
  bool double_quoted_names = true;  ///< Otherwise `"a"` is a string.
  bool nested_comments = true;
  bool parameters = true;       ///< `$name`.
  bool paths_as_tables = true;  ///< `FROM 'file'`.
  /// Impala's tokens. A word may hold `$`, any letter, and a variable. `&&` is AND, and a string is any bytes. There
  /// is no `2L`, `r'..'`, `X'..'`, `==`, `!<` or `->`.
  bool impala_tokens = false;
  /// Another grammar of expressions, for the rules that dialects share: CASE, windows, sort keys and GROUP BY.
  Expr (*read_expression)(TokenReader& reader) = nullptr;
};

}  // namespace galley::sql
