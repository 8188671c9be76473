#pragma once

#include <tuple>

#include "galley/detail/cells.h"
#include "spi/source.h"

// A plug-in's types, values and columns, to and from ours.
namespace galley {

SqlType sql_type_of(plugin::Type type);
/// Nothing for a type that plug-ins do not have.
std::optional<plugin::Type> plugin_type_of(SqlType type);

/// It is an error that names `owner` if a name is empty or comes twice.
std::vector<Field> fields_of(std::string_view owner, std::span<const plugin::Column> columns);

/// Each of these two points at the text of its argument.
plugin::Value to_plugin(const Value& value, plugin::Type type);
/// Nothing if it does not fit the type.
std::optional<Value> from_plugin(const plugin::Value& value, plugin::Type type);

/// Fills `values` with a row of these vectors.
void read_row(std::span<const Vector> vectors, std::size_t row, std::span<const plugin::Column> columns,
              std::vector<plugin::Value>& values);

/// Of the rows from `first` on.
plugin::detail::Cells cells_of(const Vector& vector, std::size_t first = 0);
std::vector<plugin::detail::Cells> cells_of(std::span<const Vector> vectors, std::size_t first = 0);

/// A new vector that a plug-in fills.
class ResultVector final : public plugin::detail::Results {
 public:
  ResultVector(plugin::Type type, std::size_t capacity);

  void set_null(std::size_t row) override;
  void set_bytes(std::size_t row, std::string_view bytes) override;
  void set(std::size_t row, const Value& value);

  Vector finish(std::size_t rows) { return writer_.finish(rows); }

 private:
  bool is_text_;
  Kind kind_;
  UntypedVectorWriter writer_;
};

/// Room for a cell of any kind, for code that has one row.
class OneCell final : public plugin::detail::Results {
 public:
  explicit OneCell(plugin::Type type);
  OneCell(const OneCell&) = delete;

  /// As an argument. It points at the value's text.
  plugin::detail::Cells hold(const Value& value);

  void set_null(std::size_t /*row*/) override { is_valid_ = false; }
  void set_bytes(std::size_t row, std::string_view bytes) override;
  /// As a result, which owns its text.
  Value take();

 private:
  bool is_text_;
  Kind kind_;
  bool is_valid_ = true;
  std::tuple<bool, std::int32_t, std::int64_t, double, std::string_view, Value> cells_;
};

}  // namespace galley
