#include "connectors/parquet_types.h"

#include <parquet/exception.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/column_names.h"
#include "connectors/hex_text.h"
#include "connectors/parquet_values.h"
#include "formats/csv_index.h"
#include "formats/powers_of_ten.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using parquet::LogicalType;

SqlType plain_type(parquet::Type::type physical) {
  switch (physical) {
    case parquet::Type::BOOLEAN:
      return Id::boolean;
    case parquet::Type::INT32:
      return Id::integer;
    case parquet::Type::INT64:
      return Id::bigint;
    case parquet::Type::INT96:
      return Id::timestamp;
    case parquet::Type::FLOAT:
      return Id::real;
    case parquet::Type::DOUBLE:
      return Id::double_precision;
    case parquet::Type::BYTE_ARRAY:
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return Id::binary;
    default:
      throw parquet::ParquetException("its type is unknown");
  }
}

bool is_unsigned(const LogicalType& logical) {
  return logical.is_int() && !static_cast<const parquet::IntLogicalType&>(logical).is_signed();
}

SqlType leaf_type(const parquet::schema::Node& node) {
  const LogicalType& logical = *node.logical_type();
  const SqlType plain = plain_type(static_cast<const parquet::schema::PrimitiveNode&>(node).physical_type());
  if (logical.is_none() || logical.is_BSON() || logical.is_geometry() || logical.is_geography()) return plain;
  if (logical.is_string() || logical.is_enum() || logical.is_JSON() || logical.is_UUID()) return Id::string;
  if (logical.is_date()) return Id::date;
  if (logical.is_float16()) return Id::real;
  if (logical.is_null()) return Id::null;
  if (logical.is_timestamp()) {
    const bool is_instant = static_cast<const parquet::TimestampLogicalType&>(logical).is_adjusted_to_utc();
    return is_instant ? Id::timestamp : Id::timestamp_ntz;
  }
  if (logical.is_int()) {
    const int bits = static_cast<const parquet::IntLogicalType&>(logical).bit_width() * (is_unsigned(logical) ? 2 : 1);
    if (bits > 64) return SqlType::decimal(20, 0);
    return bits == 8 ? Id::tinyint : bits == 16 ? Id::smallint : bits == 32 ? Id::integer : Id::bigint;
  }
  if (logical.is_decimal()) {
    const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(logical);
    if (decimal.precision() <= SqlType::max_precision) return SqlType::decimal(decimal.precision(), decimal.scale());
  }
  throw parquet::ParquetException("SQL has no type for ", logical.ToString());
}

/// Spark stores an interval as a plain number.
SqlType with_noted_interval(SqlType stored, const Value& noted) {
  if (!noted.is_string() || !(stored.is(Id::integer) || stored.is(Id::bigint))) return stored;
  using Unit = SqlType::Unit;
  const auto [least, most] =
      stored.is(Id::integer) ? std::pair(Unit::year, Unit::month) : std::pair(Unit::day, Unit::second);
  for (int first = std::to_underlying(least); first <= std::to_underlying(most); ++first) {
    for (int last = first; last <= std::to_underlying(most); ++last) {
      const SqlType interval = SqlType::interval(static_cast<Unit>(first), static_cast<Unit>(last));
      if (equal_ignoring_case(interval.name(), noted.as_string())) return interval;
    }
  }
  return stored;
}

/// The type of one occurrence.
SqlType item_type(const ParquetShape& shape, const Value& noted) {
  using Form = ParquetShape::Form;
  if (shape.form == Form::scalar) return with_noted_interval(leaf_type(*shape.node), noted);
  if (shape.form == Form::wrapper) return sql_type_of(shape.fields[0], noted);
  if (shape.form == Form::map) {
    const auto& entry = shape.fields[0].fields;
    return SqlType::map(sql_type_of(entry[0], member_of(noted, "keyType")),
                        entry.size() > 1 ? sql_type_of(entry[1], member_of(noted, "valueType")) : Id::null);
  }
  if (shape.node->logical_type()->is_variant()) throw parquet::ParquetException("SQL has no type for Variant");
  std::vector<SqlType::Member> members;
  members.reserve(shape.fields.size());
  for (const ParquetShape& field : shape.fields) {
    members.push_back({field.name, sql_type_of(field, noted_type(noted, members.size()))});
  }
  return SqlType::structure(std::move(members));
}

/// The digits before and after the point, of an integer or a DECIMAL.
std::pair<int, int> digits_of(SqlType type) {
  if (type.is(Id::decimal)) return {type.precision() - type.scale(), type.scale()};
  return {type.is(Id::tinyint) ? 3 : type.is(Id::smallint) ? 5 : type.is(Id::integer) ? 10 : 19, 0};
}

SqlType widest_number(SqlType a, SqlType b) {
  if (a.id() > b.id()) std::swap(a, b);
  if (b.is_integral()) return b;
  if (b.is_floating()) return a.is(Id::bigint) ? SqlType() : a.is(Id::integer) ? Id::double_precision : b;
  if (a.is_floating()) return {};
  const int scale = std::max(digits_of(a).second, digits_of(b).second);
  const int precision = std::max(digits_of(a).first, digits_of(b).first) + scale;
  return precision <= SqlType::max_precision ? SqlType::decimal(precision, scale) : SqlType();
}

SqlType widest_structure(SqlType a, SqlType b) {
  std::vector<SqlType::Member> members(std::from_range, a.members());
  for (const SqlType::Member& member : b.members()) {
    const auto place = find_member(a.members(), member.name);
    if (!place) {
      members.push_back(member);
      continue;
    }
    members[*place].type = widest(members[*place].type, member.type);
    const bool is_ambiguous = &b.members()[*find_member(b.members(), members[*place].name)] != &member;
    if (is_ambiguous || !members[*place].type) return {};
  }
  return SqlType::structure(std::move(members));
}

/// Calls `convert(cell, row)` for the rows that are not NULL.
template <class From, class To>
Vector mapped(const Vector& vector, auto convert) {
  VectorWriter<To> out(vector.size());
  const From* const from = vector.cells<From>();
  To* const to = out.cells();
  const bool* const valid = vector.validity();
  for (std::size_t row = 0; row < vector.size(); ++row) {
    if (valid && !valid[row]) {
      out.set_null(row);
    } else if constexpr (std::is_same_v<To, std::string_view>) {
      to[row] = out.arena().copy(convert(from[row], row));
    } else {
      to[row] = static_cast<To>(convert(from[row], row));
    }
  }
  return out.finish();
}

template <class From>
Vector scaled(const Vector& vector, Kind kind, Int128 factor) {
  if (kind == Kind::float64) return mapped<From, double>(vector, [](From cell, std::size_t) { return cell; });
  const auto multiply = [factor](From cell, std::size_t) { return cell * factor; };
  return kind == Kind::int64 ? mapped<From, std::int64_t>(vector, multiply) : mapped<From, Int128>(vector, multiply);
}

Value widened_value(const Value& value, SqlType from, SqlType to) {
  if (from == to || value.is_null()) return value;
  if (!to.is_nested()) {
    const Vector wide = widened(vector_of(from.kind(), std::span(&value, 1)), from, to);
    const Value borrowed = wide.borrow(0);
    return borrowed.is_string() ? Value(borrowed.as_string()) : borrowed;
  }
  const std::vector<Value>& items = value.items();
  std::vector<Value> wide(to.is(Id::structure) ? to.members().size() : items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const SqlType::Member& member = from.members()[i % from.members().size()];
    const std::size_t place = to.is(Id::structure) ? *find_member(to.members(), member.name) : i;
    wide[place] = widened_value(items[i], member.type, to.members()[place % to.members().size()].type);
  }
  return Value::array(std::move(wide));
}

/// The first row that is outside the bounds. They are far enough inside the cell's range for a sign to tell.
template <class Cell>
std::optional<std::size_t> first_outside(const Vector& vector, Cell least, Cell greatest) {
  using Bits = std::make_unsigned_t<Cell>;
  const std::span cells(vector.cells<Cell>(), vector.size());
  Bits signs = 0;
  for (const Bits cell : cells) signs |= (cell - least) | (greatest - cell);
  if (static_cast<Cell>(signs) >= 0) return std::nullopt;
  return std::ranges::find_if(cells, [&](Cell cell) { return cell < least || cell > greatest; }) - cells.begin();
}

/// Big-endian two's complement of any length. Nothing if it does not fit.
std::optional<Int128> integer_of(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const char sign = static_cast<std::int8_t>(bytes[0]) < 0 ? '\xFF' : '\0';
  for (; bytes.size() > sizeof(Int128); bytes.remove_prefix(1)) {
    if (bytes[0] != sign || ((bytes[1] ^ sign) & 0x80) != 0) return std::nullopt;
  }
  // Stored bytes can be read past their end.
  Int128 number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return std::byteswap(number) >> (sizeof number - bytes.size()) * 8;
}

std::int64_t micros_of_nanos(std::int64_t nanos) { return nanos / 1000 - (nanos % 1000 < 0); }

}  // namespace

const Value& member_of(const Value& object, std::string_view name) {
  static const Value null;
  const Value* const found = object.has_members() ? object.members().find(name) : nullptr;
  return found ? *found : null;
}

const Value& noted_type(const Value& noted_structure, std::size_t field) {
  static const Value null;
  const std::span fields = elements_of(member_of(noted_structure, "fields"));
  return field < fields.size() ? member_of(fields[field], "type") : null;
}

SqlType sql_type_of(const ParquetShape& shape, const Value& noted) {
  return shape.repeated ? SqlType::array(item_type(shape, member_of(noted, "elementType"))) : item_type(shape, noted);
}

std::optional<std::size_t> find_member(std::span<const SqlType::Member> members, std::string_view name) {
  return place_of_name(members, name, &SqlType::Member::name);
}

SqlType widest(SqlType a, SqlType b) {
  if (a == b || b.is(Id::null)) return a;
  if (a.is(Id::null)) return b;
  if (a.is_numeric() && b.is_numeric()) return widest_number(a, b);
  if (std::min(a.id(), b.id()) == Id::binary && std::max(a.id(), b.id()) == Id::geometry) return Id::binary;
  if (a.id() != b.id()) return {};
  if (a.is_interval()) {
    return SqlType::interval(std::min(a.first_unit(), b.first_unit()), std::max(a.last_unit(), b.last_unit()));
  }
  if (a.is(Id::structure)) return widest_structure(a, b);
  const SqlType first = widest(a.members().front().type, b.members().front().type);
  if (a.is(Id::array)) return first ? SqlType::array(first) : SqlType();
  const SqlType value = widest(a.value(), b.value());
  return first && value ? SqlType::map(first, value) : SqlType();
}

Vector widened(const Vector& vector, SqlType from, SqlType to) {
  if (from == to) return vector;
  if (from.is(Id::null)) return Vector::repeating(to.kind(), {}, vector.size());
  if (to.is_nested()) {
    return mapped<Value, Value>(vector,
                                [&](const Value& value, std::size_t) { return widened_value(value, from, to); });
  }
  const Int128 factor = to.is(Id::decimal) ? power_of_ten(to.scale() - digits_of(from).second) : 1;
  if (from.kind() == to.kind() && factor == 1) return vector;
  if (from.kind() == Kind::int32) return scaled<std::int32_t>(vector, to.kind(), factor);
  return from.kind() == Kind::int64 ? scaled<std::int64_t>(vector, to.kind(), factor)
                                    : scaled<Int128>(vector, to.kind(), factor);
}

ParquetConversion::ParquetConversion(const parquet::ColumnDescriptor& column, SqlType wanted)
    : column_(column),
      own_(leaf_type(*column.schema_node())),
      wanted_(wanted ? wanted : own_),
      is_text_(own_.is(Id::string) && !column.logical_type()->is_UUID()) {}

Vector ParquetConversion::operator()(const Vector& stored) const { return widened(of_own_type(stored), own_, wanted_); }

Vector ParquetConversion::of_own_type(const Vector& stored) const {
  if (own_.is(Id::null)) return Vector::repeating(own_.kind(), {}, stored.size());
  if (stored.kind() == Kind::string) return of_bytes(stored);
  return stored.kind() == Kind::int32 || stored.kind() == Kind::int64 ? of_integers(stored) : stored;
}

Vector ParquetConversion::of_integers(const Vector& stored) const {
  const LogicalType& logical = *column_.logical_type();
  const bool is_short = stored.kind() == Kind::int32;
  const auto check = [&]<class Cell>(Cell least, Cell greatest) {
    if (const auto row = first_outside(stored, least, greatest))
      fail_at(*row, formatted("{}", stored.cells<Cell>()[*row]));
  };
  if (is_unsigned(logical) && own_.kind() != Kind::int32) {
    return is_short ? mapped<std::int32_t, std::int64_t>(stored, [](std::uint32_t cell, std::size_t) { return cell; })
                    : mapped<std::int64_t, Int128>(stored, [](std::uint64_t cell, std::size_t) { return cell; });
  }
  if (own_.is(Id::tinyint)) check(INT8_MIN, INT8_MAX);
  if (own_.is(Id::smallint)) check(INT16_MIN, INT16_MAX);
  if (own_.is(Id::decimal)) {
    const auto greatest = static_cast<std::int64_t>(power_of_ten(own_.precision()) - 1);
    if (!is_short) {
      check(-greatest, greatest);
      return stored;
    }
    check(static_cast<std::int32_t>(-greatest), static_cast<std::int32_t>(greatest));
    return scaled<std::int32_t>(stored, Kind::int64, 1);
  }
  if (!own_.is_timestamp()) return stored;
  const auto unit = static_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
  if (unit == LogicalType::TimeUnit::MICROS) return stored;
  if (unit == LogicalType::TimeUnit::NANOS) {
    return mapped<std::int64_t, std::int64_t>(stored,
                                              [](std::int64_t nanos, std::size_t) { return micros_of_nanos(nanos); });
  }
  check(INT64_MIN / 1000, INT64_MAX / 1000);
  return scaled<std::int64_t>(stored, Kind::int64, 1000);
}

Vector ParquetConversion::of_bytes(const Vector& stored) const {
  using Bytes = std::string_view;
  if (is_text_) {
    for (std::size_t row = 0; row < stored.size(); ++row) {
      const Bytes text = stored.cells<Bytes>()[row];
      if (!is_ascii(text) && !is_valid_utf8(text))
        throw invalid_text(text, from_utf8_lossy(column_.path()->ToDotString())).on_row(row);
    }
    return stored;
  }
  if (own_.is(Id::string)) {
    TextArena scratch;
    return mapped<Bytes, Bytes>(stored, [&](Bytes bytes, std::size_t) {
      scratch.clear();
      return uuid_text(bytes, scratch);
    });
  }
  if (own_.is(Id::real)) {
    return mapped<Bytes, double>(
        stored, [](Bytes bytes, std::size_t) { return std::bit_cast<_Float16>(std::array{bytes[0], bytes[1]}); });
  }
  if (own_.is(Id::timestamp)) {
    return mapped<Bytes, std::int64_t>(stored, [&](Bytes bytes, std::size_t row) {
      constexpr Int128 micros_per_day = 86'400'000'000;
      parquet::Int96 parts{};
      std::memcpy(&parts, bytes.data(), sizeof parts);
      const auto [days, nanos] = days_and_nanos(parts);
      const Int128 micros = days * micros_per_day + micros_of_nanos(nanos);
      if (micros < INT64_MIN || micros > INT64_MAX) fail_at(row, formatted("of day {}", days));
      return micros;
    });
  }
  if (!own_.is(Id::decimal)) return stored;
  const auto digits = [&, limit = power_of_ten(own_.precision())](Bytes bytes, std::size_t row) {
    const std::optional<Int128> number = integer_of(bytes);
    if (!number) fail_at(row, formatted("of {} bytes", bytes.size()));
    if (*number <= -limit || *number >= limit) fail_at(row, formatted("{}", *number));
    return *number;
  };
  return own_.kind() == Kind::int64 ? mapped<Bytes, std::int64_t>(stored, digits)
                                    : mapped<Bytes, Int128>(stored, digits);
}

void ParquetConversion::fail_at(std::size_t row, std::string_view value) const {
  throw Error(Code::data, "the stored value {} in Parquet column {} does not fit {}", value,
              shown(from_utf8_lossy(column_.path()->ToDotString())), own_.name())
      .on_row(row);
}

}  // namespace galley
