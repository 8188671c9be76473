#pragma once

namespace galley::sql {

/// Where dialects read the same text differently. The defaults are Galley's own.
struct Dialect {
  bool double_quoted_names = true;  ///< Otherwise `"a"` is a string.
  bool nested_comments = true;
  bool parameters = true;       ///< `$name`.
  bool paths_as_tables = true;  ///< `FROM 'file'`.
};

}  // namespace galley::sql
