#pragma once

#include "formats/csv_block.h"

// Finds the objects in JSON that does not have one on each line. What is inside them is left to `JsonCursor`.
namespace galley {

/// The offset past the object that `text` begins with, or `npos` if it does not end there.
std::size_t end_of_json_object(std::string_view text);

/// As `parse_csv_block`, for objects that follow each other, or that stand `in_array` after its opening bracket. The
/// batch has their texts.
CsvBlock parse_json_block(const CsvText& text, std::size_t limit, bool in_array);

/// For a record that begins with something else.
Error no_json_object_error(std::string_view record);

}  // namespace galley
