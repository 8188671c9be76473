#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_arena.h"

// JSON as SQL's functions read it. Unlike simdjson, this parser keeps the digits of a number, which a DECIMAL needs.
// Unlike `JsonCursor`, it takes what Spark takes beyond the standard, gives a tree that several paths can walk, and
// throws nothing, as a malformed text is often just NULL.
namespace galley {

/// A value of a document. Its elements or members follow it in memory, and it is the range of them.
struct JsonNode {
  enum class Form : std::uint8_t { null, boolean, integer, real, string, array, object };

  struct Iterator {
    const JsonNode& operator*() const { return *node; }
    void operator++() { node += node->extent; }
    bool operator==(const Iterator&) const = default;

    const JsonNode* node;
  };

  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {this + extent}; }
  bool is(Form other) const { return form == other; }

  /// Of a member of an object.
  std::string_view name;
  /// A string's content. Any other value as it is written.
  std::string_view text;
  /// The number of nodes that it takes up, its own included.
  std::uint32_t extent = 1;
  Form form = Form::null;
};

/// Strings may always stand between apostrophes.
struct JsonDialect {
  /// Bare `NaN`, `Infinity` and `-INF`.
  bool has_non_numbers = false;
  /// Tabs and line breaks that are not escaped.
  bool has_control_characters = false;
};

/// One thread uses it at a time, for one text after another.
class JsonDocument {
 public:
  /// The first value of the text, or null if that is malformed or nests deeper than `max_value_depth`. It points into
  /// the text, and lasts until the next call.
  const JsonNode* parse(std::string_view text, JsonDialect dialect);

  /// What follows the value and its blanks. If there was no value, the text from about the fault on.
  std::string_view rest() const { return rest_; }

 private:
  bool read_value(std::string_view name, int depth);
  bool read_parts(bool has_names, int depth);
  bool read_string(std::string_view& content);
  bool read_escape(std::u16string& units);
  bool read_word(JsonNode& node);
  void skip_blanks();
  bool skip(char sign);

  std::vector<JsonNode> nodes_;
  TextArena unescaped_;
  std::string_view rest_;
  JsonDialect dialect_;
};

/// Appends a text in quotes, with U+FFFD for what is not UTF-8.
void append_json_string(std::string& out, std::string_view text);

/// Appends a value without blanks. A number with a point or an exponent is written as the nearest DOUBLE.
void append_compact_json(std::string& out, const JsonNode& node);

/// A string's content, and any other value as compact JSON.
std::string text_of_json(const JsonNode& node);

/// The value of a number, or of a text that spells NaN or an infinity.
std::optional<double> double_of_json(const JsonNode& node);

}  // namespace galley
