#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "data/vector.h"
#include "formats/spellings.h"

// The values of text files as SQL's. Where a cast would round or cut, a value does not fit.
namespace galley {

/// How a column spells what can be spelt in several ways.
struct Spelling {
  /// With one, thousands may be set apart. Without, numbers have a point and no groups.
  char decimal_mark = 0;
  DateOrder date_order = DateOrder::unknown;
};

/// A type that is not nested, and how to read it.
struct TextType {
  SqlType sql;
  Spelling spelling;
  /// Nobody asked for such a type, so it may lose nothing: neither the zeros of `007` nor digits that a DOUBLE lacks.
  bool is_inferred = false;
};

/// Nothing if the text does not fit. A BINARY is in Base64.
std::optional<Value> read_exactly(std::string_view text, const TextType& type);

/// For a text that does not fit.
Error misfit_error(std::string_view text, const TextType& type, std::string_view column);

/// The same for a vector, in which an empty text is NULL for all but STRING and BINARY. An error knows its row.
Vector read_exactly(const Vector& texts, const TextType& type, std::string_view column);

}  // namespace galley
