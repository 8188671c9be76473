#pragma once

namespace galley {

enum class ResultFormat {
  /// Aligned, for people. The first rows settle the widths, and a wider value later on widens its column from there.
  table,
  /// A header, and then each value as its text. NULL is nothing, and the empty text is `""`.
  csv,
  /// An object for each row.
  jsonl,
};

}  // namespace galley
