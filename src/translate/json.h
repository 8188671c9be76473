#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "translate/context.h"

// A constant JSON text, as Impala's library RapidJSON reads and writes it.
namespace galley::translate {

struct Json {
  bool is_object() const { return text.starts_with('{'); }
  bool is_array() const { return text.starts_with('['); }

  /// As it is written again, without blanks.
  std::string text;
  /// The content of a string.
  std::optional<std::string> string;
  /// Of a member of an object.
  std::string key;
  std::vector<Json> children;
};

/// Nothing if it is no JSON. One that nests too deep is refused.
std::optional<Json> read_json(const Context& context, std::string_view text);

}  // namespace galley::translate
