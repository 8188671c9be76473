#include "plugins/values.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;

constexpr std::array sql_ids{Id::boolean, Id::integer, Id::bigint, Id::double_precision,
                             Id::string,  Id::binary,  Id::date,   Id::timestamp};

bool is_utf8(std::string_view bytes) { return is_ascii(bytes) || find_invalid_utf8(bytes) == std::string_view::npos; }

/// Not for NULL.
plugin::Type type_of(const plugin::Value& value) { return static_cast<plugin::Type>(value.index() - 1); }

Value boxed_as_it_is(const plugin::Value& value) {
  return std::visit(
      []<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          return Value();
        } else if constexpr (std::is_same_v<Held, plugin::Bytes>) {
          return Value::borrowing({reinterpret_cast<const char*>(held.data()), held.size()});
        } else if constexpr (std::is_same_v<Held, plugin::Date>) {
          return Value(static_cast<std::int32_t>(held.time_since_epoch().count()));
        } else if constexpr (std::is_same_v<Held, plugin::Timestamp>) {
          return Value(std::int64_t{held.time_since_epoch().count()});
        } else {
          return boxed(held);
        }
      },
      value);
}

}  // namespace

std::string plugin::to_text(const Value& value) {
  return is_null(value) ? "null" : sql_text(boxed_as_it_is(value), sql_type_of(type_of(value)));
}

SqlType sql_type_of(plugin::Type type) { return sql_ids.at(std::to_underlying(type)); }

std::optional<plugin::Type> plugin_type_of(SqlType type) {
  if (type.is(Id::tinyint) || type.is(Id::smallint)) return plugin::Type::int32;
  if (type.is(Id::real)) return plugin::Type::float64;
  if (type.is(Id::timestamp_ntz)) return plugin::Type::timestamp;
  if (type.is(Id::geometry)) return plugin::Type::binary;
  const auto* const found = std::ranges::find(sql_ids, type.id());
  return found == sql_ids.end() ? std::nullopt : std::optional(static_cast<plugin::Type>(found - sql_ids.begin()));
}

std::vector<Field> fields_of(std::string_view owner, std::span<const plugin::Column> columns) {
  std::vector<Field> fields;
  for (const auto& [name, type] : columns) {
    if (name.empty()) throw Error(Code::script, "{} has a column without a name", owner);
    if (std::ranges::contains(fields, name, &Field::name))
      throw Error(Code::script, "{} has two columns named {}", owner, shown(name));
    fields.push_back({name, Type::of(sql_type_of(type))});
  }
  return fields;
}

plugin::Value to_plugin(const Value& value, plugin::Type type) {
  if (value.is_null()) return {};
  switch (type) {
    case plugin::Type::boolean:
      return value.as_bool();
    case plugin::Type::int32:
      return value.as_int();
    case plugin::Type::int64:
      return value.as_long();
    case plugin::Type::float64:
      return value.as_double();
    case plugin::Type::string:
      return value.as_string();
    case plugin::Type::binary:
      return std::as_bytes(std::span(value.as_string().data(), value.as_string().size()));
    case plugin::Type::date:
      return plugin::Date(std::chrono::days(value.as_int()));
    case plugin::Type::timestamp:
      return plugin::Timestamp(std::chrono::microseconds(value.as_long()));
  }
  std::unreachable();
}

std::optional<Value> from_plugin(const plugin::Value& value, plugin::Type type) {
  using enum plugin::Type;
  if (plugin::is_null(value) || type_of(value) == type) return boxed_as_it_is(value);
  if (type_of(value) != int32 && type_of(value) != int64) return std::nullopt;
  const std::int64_t whole = boxed_as_it_is(value).as_long();
  if (type == float64) return Value(static_cast<double>(whole));
  return type == int64 ? std::optional(Value(whole)) : std::nullopt;
}

void read_row(std::span<const Vector> vectors, std::size_t row, std::span<const plugin::Column> columns,
              std::vector<plugin::Value>& values) {
  values.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) values[i] = to_plugin(vectors[i].borrow(row), columns[i].type);
}

plugin::detail::Cells cells_of(const Vector& vector, std::size_t first) {
  const void* const values =
      visit_shared_kind(vector.kind(), [&]<class Cell>() -> const void* { return vector.cells<Cell>() + first; });
  return {values, vector.validity() ? vector.validity() + first : nullptr};
}

std::vector<plugin::detail::Cells> cells_of(std::span<const Vector> vectors, std::size_t first) {
  std::vector<plugin::detail::Cells> cells;
  cells.reserve(vectors.size());
  for (const Vector& vector : vectors) cells.push_back(cells_of(vector, first));
  return cells;
}

ResultVector::ResultVector(plugin::Type type, std::size_t capacity)
    : is_text_(type == plugin::Type::string), kind_(sql_type_of(type).kind()), writer_(kind_, capacity) {
  values = writer_.untyped_cells();
}

void ResultVector::set_null(std::size_t row) {
  visit_shared_kind(kind_, [&]<class Cell>() { static_cast<Cell*>(values)[row] = Cell{}; });
  writer_.validity()[row] = false;
}

void ResultVector::set_bytes(std::size_t row, std::string_view bytes) {
  TextArena& arena = writer_.arena();
  static_cast<std::string_view*>(values)[row] =
      is_text_ && !is_utf8(bytes) ? arena.copy(from_utf8_lossy(bytes)) : arena.copy(bytes);
}

void ResultVector::set(std::size_t row, const Value& value) {
  if (value.is_null()) return set_null(row);
  if (value.is_string()) return set_bytes(row, value.as_string());
  visit_shared_kind(kind_, [&]<class Cell>() { static_cast<Cell*>(values)[row] = unboxed<Cell>(value); });
}

OneCell::OneCell(plugin::Type type) : is_text_(type == plugin::Type::string), kind_(sql_type_of(type).kind()) {
  values = visit_shared_kind(kind_, [&]<class Cell>() -> void* { return &std::get<Cell>(cells_); });
}

plugin::detail::Cells OneCell::hold(const Value& value) {
  is_valid_ = !value.is_null();
  if (is_valid_) visit_shared_kind(kind_, [&]<class Cell>() { std::get<Cell>(cells_) = unboxed<Cell>(value); });
  return {values, &is_valid_};
}

void OneCell::set_bytes(std::size_t /*row*/, std::string_view bytes) {
  std::get<Value>(cells_) = is_text_ && !is_utf8(bytes) ? Value(from_utf8_lossy(bytes)) : Value(bytes);
}

Value OneCell::take() {
  if (!std::exchange(is_valid_, true)) return {};
  if (kind_ == Kind::string) return std::move(std::get<Value>(cells_));
  return visit_shared_kind(kind_, [&]<class Cell>() { return boxed(std::get<Cell>(cells_)); });
}

}  // namespace galley
