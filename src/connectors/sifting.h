#pragma once

#include "connectors/text_division.h"

// Parts the good records of text files from the bad ones.
namespace galley {

/// How a source reads its records.
struct Sieve {
  /// Its parsers set aside what they cannot split, and give each record's text in the last column of their blocks.
  Portable<ReadFields> reading;
  /// The fields whose values can fail to convert, ascending. They are always read, so that which records are kept does
  /// not depend on what a plan wants of them.
  std::vector<std::size_t> fallible;
};

/// Reads the good records.
Portable<ReadFields> kept_by(const Sieve& sieve);

/// For `Source::verdicts`. The console outlives the source.
std::shared_ptr<const Source> verdicts_of(const Sieve& sieve, InputFiles files, const std::vector<TextRanges>& texts,
                                          std::size_t split_bytes, Console& console);

}  // namespace galley
