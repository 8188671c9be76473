#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/json_document.h"
#include "formats/sql_text.h"

// SQL's values to JSON, and from a document that is parsed already. Dates, timestamps, intervals and BINARY are strings
// there, which the caller may spell in a way of its own.
namespace galley {

/// As `sql_text`, but a timestamp as Spark's JSON has it: `2024-05-01T10:20:30.123Z`, without the Z if it has no zone.
std::string iso_text(const Value& value, SqlType type);

struct SqlJsonWriter {
  /// Appends compact JSON. A map's keys are their texts, and NaN and the infinities are strings.
  void append(std::string& out, const Value& value, SqlType type) const;
  /// Appends a member to the object that `out` ends in, which is still open.
  void append_field(std::string& out, std::string_view name, const Value& value, SqlType type) const;

  /// Whether a field that is NULL is left out. A map's NULLs always stay.
  bool omits_nulls = false;
  std::function<std::string(const Value&, SqlType)> spell = sql_text;
};

struct SqlJsonReader {
  struct Misfit {
    const JsonNode* node;
    SqlType type;
  };

  /// A value that does not fit its type is NULL, and so is an array or a map with such a part, up to the nearest field
  /// of a struct. Fields go by their exact names, and the last of equal names wins. Anything fits a STRING.
  Value read(const JsonNode& node, SqlType type);

  std::function<std::optional<Value>(std::string_view, SqlType)> parse = parse_sql_value;
  /// The first that the last `read` met.
  std::optional<Misfit> misfit;
};

}  // namespace galley
