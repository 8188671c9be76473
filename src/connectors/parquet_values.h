#pragma once

#include <parquet/schema.h>
#include <parquet/types.h>

#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "data/text_arena.h"
#include "spi/source.h"

namespace galley {

Error invalid_text(std::string_view bytes, std::string_view column);

/// The days since 1970, and the nanoseconds after their end.
std::pair<std::int64_t, std::int64_t> days_and_nanos(const parquet::Int96& stored);

/// What the stored values of one Parquet column stand for in TDL. A String points into the arena or at the stored
/// bytes.
class ParquetValues {
 public:
  ParquetValues(const parquet::ColumnDescriptor& column, RecordType type);

  /// Whether stored bytes that are ASCII are their own text.
  bool is_textual() const { return meaning_ == Meaning::text || meaning_ == Meaning::plain; }

  static Value of(bool stored, TextArena&) { return Value(stored); }
  static Value of(double stored, TextArena& arena) {
    return std::isfinite(stored) ? Value(stored) : Value::borrowing(text_in(arena, stored));
  }
  static Value of(float stored, TextArena& arena) { return of(*parse_double(number_text(stored)), arena); }
  static Value of(const parquet::Int96& stored, TextArena& arena);

  template <std::signed_integral Integer>
  Value of(Integer stored, TextArena& arena) const {
    if (meaning_ == Meaning::decimal) return decimal(number_text(stored), arena);
    if (meaning_ != Meaning::unsigned_integer) return Value(Number::whole(stored));
    const std::uint64_t magnitude = static_cast<std::make_unsigned_t<Integer>>(stored);
    if (std::in_range<std::int64_t>(magnitude)) return Value(Number::whole(static_cast<std::int64_t>(magnitude)));
    return Value::borrowing(arena.copy(std::to_string(magnitude)));
  }

  Value of(std::string_view stored, TextArena& arena) const;

  static std::string_view text_in(TextArena& arena, auto number) {
    return arena.finish(write_number(arena.begin(number_text_room), number));
  }

 private:
  enum class Meaning { plain, text, unsigned_integer, decimal, uuid, latin1, signed_bytes };

  static Meaning meaning_of(const parquet::ColumnDescriptor& column, RecordType type);
  Value decimal(std::string_view unscaled, TextArena& arena) const;

  std::string name_;
  Meaning meaning_;
  std::size_t scale_;
};

}  // namespace galley
