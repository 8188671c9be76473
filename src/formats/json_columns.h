#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "formats/exact_text.h"
#include "formats/field_names.h"
#include "formats/json_cursor.h"

// JSON as SQL's values. Nothing is lost on the way: a value fits its type or is an error.
namespace galley {

/// Any type, and how to read it. A STRING takes a string's content, and any other value as JSON.
struct JsonType {
  /// A type that was declared.
  static JsonType of(SqlType sql, Spelling spelling, std::string path);

  /// If it is inferred, a key that a STRUCT does not have is an error. Otherwise it is passed over.
  TextType text;
  /// For messages: `address.city`.
  std::string path;
  /// As `SqlType::members`.
  std::vector<JsonType> members;
  FieldNames keys;
};

/// Calls `visit(cursor)` at the object of each text in the batch's one column, and passes over blank texts. An error
/// gets its place. Returns the rows that had an object.
std::vector<std::uint32_t> for_each_json_object(const Batch& texts, TextArena& arena,
                                                const std::function<void(JsonCursor&)>& visit);

/// The `wanted` members of the STRUCT `record`, from a batch of texts.
Batch read_json_records(const Batch& texts, const JsonType& record, std::span<const std::size_t> wanted);

/// A nested value from each text. An error knows its row.
Vector read_json_values(const Vector& texts, const JsonType& type);

Error repeated_key_error(std::string_view key);

}  // namespace galley
