#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "translate/statements.h"

namespace galley::translate {

struct Notice {
  /// `FILE:LINE:COLUMN`.
  std::string place;
  Finding finding;
};

/// What has become of a piece of a script.
struct Outcome {
  /// Empty if the piece has only comments. Else from the statement's first word to the end of the piece.
  std::string_view written;
  std::string place;
  std::optional<Notice> refusal;
  std::vector<Notice> warnings;
  Translated translated;
  /// As in `Context::reads`.
  std::set<std::string> reads;

  /// The offset of the statement, among those of the comments and the remarks.
  std::uint32_t begin = 0;
  std::vector<sql::Comment> comments;
  std::vector<sql::Comment> remarks;
};

}  // namespace galley::translate
