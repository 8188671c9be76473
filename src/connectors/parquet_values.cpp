#include "connectors/parquet_values.h"

#include <arrow/util/decimal.h>

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/hex_text.h"

namespace galley {
namespace {

constexpr std::size_t max_decimal_bytes = 32;
constexpr std::size_t max_decimal_scale = 1000;

/// The digits of a big-endian integer in two's complement.
std::string integer_text(std::string_view bytes) {
  if (bytes.size() > sizeof(std::int64_t)) {
    const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return arrow::Decimal256::FromBigEndian(data, static_cast<std::int32_t>(bytes.size()))->ToIntegerString();
  }
  std::int64_t value = !bytes.empty() && static_cast<unsigned char>(bytes[0]) >= 0x80 ? -1 : 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return number_text(value);
}

std::string from_latin1(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) append_code_point(text, static_cast<unsigned char>(byte));
  return text;
}

Value signed_bytes(std::string_view bytes) {
  std::vector<Value> items;
  items.reserve(bytes.size());
  for (const char byte : bytes) items.emplace_back(std::int32_t{static_cast<std::int8_t>(byte)});
  return Value::array(std::move(items));
}

}  // namespace

Error invalid_text(std::string_view bytes, std::string_view column) {
  return {Code::data, "the text {} in Parquet column {} is not valid UTF-8", shown(from_utf8_lossy(bytes)),
          shown(column)};
}

std::pair<std::int64_t, std::int64_t> days_and_nanos(const parquet::Int96& stored) {
  constexpr std::int64_t julian_day_of_epoch = 2'440'588;
  return {static_cast<std::int32_t>(stored.value[2]) - julian_day_of_epoch,
          static_cast<std::int64_t>(std::uint64_t{stored.value[1]} << 32 | stored.value[0])};
}

ParquetValues::ParquetValues(const parquet::ColumnDescriptor& column, RecordType type)
    : name_(from_utf8_lossy(column.path()->ToDotString())),
      meaning_(meaning_of(column, type)),
      scale_(meaning_ == Meaning::decimal ? column.type_scale() : 0) {}

ParquetValues::Meaning ParquetValues::meaning_of(const parquet::ColumnDescriptor& column, RecordType type) {
  const parquet::LogicalType& logical = *column.logical_type();
  if (logical.is_string() || logical.is_enum() || logical.is_JSON()) return Meaning::text;
  if (logical.is_decimal()) return Meaning::decimal;
  if (logical.is_UUID()) return Meaning::uuid;
  if (logical.is_int() && !static_cast<const parquet::IntLogicalType&>(logical).is_signed()) {
    return Meaning::unsigned_integer;
  }
  if (type != RecordType::structured) return Meaning::plain;
  if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) return Meaning::signed_bytes;
  return column.physical_type() == parquet::Type::BYTE_ARRAY ? Meaning::latin1 : Meaning::plain;
}

Value ParquetValues::of(const parquet::Int96& stored, TextArena&) {
  constexpr std::int64_t millis_per_day = 86'400'000;
  constexpr std::int64_t nanos_per_milli = 1'000'000;
  const auto [days, nanos] = days_and_nanos(stored);
  return Value(Number::whole(days * millis_per_day + nanos / nanos_per_milli - (nanos % nanos_per_milli < 0)));
}

Value ParquetValues::of(std::string_view stored, TextArena& arena) const {
  switch (meaning_) {
    case Meaning::decimal:
      if (stored.size() > max_decimal_bytes) {
        throw Error(Code::limit, "a DECIMAL in Parquet column {} has more than {} bytes", shown(name_),
                    max_decimal_bytes);
      }
      return decimal(integer_text(stored), arena);
    case Meaning::uuid:
      return Value::borrowing(uuid_text(stored, arena));
    case Meaning::latin1:
      return Value::borrowing(is_ascii(stored) ? stored : arena.copy(from_latin1(stored)));
    case Meaning::signed_bytes:
      return signed_bytes(stored);
    default:
      if (find_invalid_utf8(stored) == std::string_view::npos) return Value::borrowing(stored);
      if (meaning_ == Meaning::plain) return Value::borrowing(arena.copy(from_utf8_lossy(stored)));
      throw invalid_text(stored, name_);
  }
}

Value ParquetValues::decimal(std::string_view unscaled, TextArena& arena) const {
  if (scale_ > max_decimal_scale) {
    throw Error(Code::limit, "Parquet column {} has more than {} decimals", shown(name_), max_decimal_scale);
  }
  char* out = arena.begin(unscaled.size() + scale_ + 2);
  if (unscaled.starts_with('-')) {
    *out++ = '-';
    unscaled.remove_prefix(1);
  }
  const std::size_t whole = unscaled.size() - std::min(unscaled.size(), scale_);
  out = copy_text(out, whole > 0 ? unscaled.substr(0, whole) : "0");
  if (scale_ > 0) *out++ = '.';
  out = std::fill_n(out, scale_ - (unscaled.size() - whole), '0');
  return Value::borrowing(arena.finish(copy_text(out, unscaled.substr(whole))));
}

}  // namespace galley
