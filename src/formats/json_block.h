#pragma once

#include "formats/csv_block.h"
#include "formats/json_cursor.h"

// Finds the objects in JSON that does not have one on each line. What is inside them is left to `JsonCursor`.
namespace galley {

/// A blank, or the record separator of RFC 7464.
inline bool is_between_json_texts(char c) { return JsonCursor::is_blank(c) || c == '\x1E'; }

/// The offset past the object that `text` begins with, or `npos` if it does not end there.
std::size_t end_of_json_object(std::string_view text);

enum class JsonObjects {
  in_sequence,
  in_array,        ///< After its opening bracket.
  in_inner_array,  ///< The same, but its closing bracket and what follows are left to the caller.
};

/// As `parse_csv_block`. The batch has the objects' texts. With `sets_aside`, an object that is not valid UTF-8 is
/// passed over, and an array's other elements are records too.
CsvBlock parse_json_block(const CsvText& text, std::size_t limit, JsonObjects where, bool sets_aside = false);

/// Whether the text is one valid object, with or without blanks around it.
bool is_json_object(std::string_view text);

/// For a record that begins with something else.
Error no_json_object_error(std::string_view record);

}  // namespace galley
