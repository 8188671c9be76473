#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres_catalog.h"
#include "connectors/postgres_conversion.h"
#include "spi/source.h"

namespace galley {

/// Makes rows into what COPY FROM STDIN takes: its binary form, or its text if only the server can read some column.
class PostgresEncoder {
 public:
  /// The fields go to the columns of their names. The table outlives this.
  PostgresEncoder(const PostgresTable& table, std::span<const Field> fields);

  std::string statement() const;
  std::string_view header() const;
  std::string_view trailer() const;

  /// It is an error if a value does not fit its column.
  void append(std::string& out, const Batch& batch, std::size_t row) const;

 private:
  struct Target {
    std::size_t field;
    SqlType type;
    const PostgresColumn* column;
    PostgresConversion conversion;
  };

  Value converted(const Value& value, const Target& target) const;
  std::vector<std::size_t> shape_of(const Value& array, const Target& target) const;
  Error misfit(const Value& value, SqlType type, const Target& target) const;

  void append_binary(std::string& out, const Value& value, const Target& target) const;
  void append_binary_elements(std::string& out, const Value& value, std::size_t depth, const Target& target) const;
  void append_text(std::string& out, const Value& value, const Target& target) const;
  void append_text_elements(std::string& out, const Value& value, std::size_t depth, const Target& target) const;

  const PostgresTable& table_;
  std::vector<Target> targets_;
  bool is_binary_ = true;
};

}  // namespace galley
