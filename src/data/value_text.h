#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/value.h"

// A value's text, and the conversions that go by it.
namespace galley {

/// The text that `||`, STRING, RAISE and the writers give a value. NULL is `null`.
void append_text(std::string& out, const Value& value, int depth = 0);
std::string text_of(const Value& value);

/// Compact JSON. A Structured record that has only the empty name is written as that value.
void append_json(std::string& out, const Value& value);

/// A text as it stands between JSON's quotes.
void append_json_escaped(std::string& out, std::string_view text);
/// For JSON that Galley writes of its own. Invalid bytes are replaced, and nothing is left that a reader could take for
/// a line break.
std::string json_string(std::string_view text);
std::string json_strings(std::span<const std::string> texts);

/// TDL's truth(v): only TRUE, and the text `true` in any case.
bool truth(std::string_view text);
bool truth(const Value& value);

/// TDL's number(v), or nothing if the value is not a number.
std::optional<Number> number_of(const Value& value);

/// number(v) for where it is an error to have none.
Number required_number(const Value& value);

/// A value for a message: `NULL`, a number, or its text in apostrophes.
std::string shown(const Value& value);

}  // namespace galley
