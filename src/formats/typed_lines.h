#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"

// Rows of SQL's values as lines of CSV or JSON. Texts are not checked: they are valid UTF-8 if the values are.
namespace galley {

/// DECIMALs are exact numbers, and NaN and the infinities strings. A BINARY is in Base64, and a MAP an object.
class JsonLines {
 public:
  explicit JsonLines(const std::vector<SqlType::Member>& columns);

  void append(std::string& out, const Batch& batch) const;

 private:
  /// For each column its type, and what comes before its value.
  std::vector<SqlType::Member> columns_;
};

/// One value as `JsonLines` writes it.
void append_json_for_files(std::string& out, const Value& value, SqlType type);

class CsvLines {
 public:
  struct Style {
    std::string delimiter = ",";
    std::string null_text;
    /// For files: nested values are JSON, BINARYs are Base64, and whatever the adapter `csv` could take for something
    /// else is in quotes. Otherwise each value is as a cast to STRING gives it.
    bool reads_back = false;
    /// Whether a text that a spreadsheet would compute gets an apostrophe in front.
    bool escapes_formulas = false;
  };

  CsvLines(std::vector<SqlType::Member> columns, Style style);

  std::string header() const;
  void append(std::string& out, const Batch& batch) const;

 private:
  bool needs_quotes(std::string_view text) const;
  void append_field(std::string& out, std::string_view text) const;

  std::vector<SqlType::Member> columns_;
  Style style_;
  /// The bytes that call for quotes.
  std::array<bool, 256> is_special_{};
};

}  // namespace galley
