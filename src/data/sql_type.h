#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace galley {

enum class Kind : std::uint8_t;

/// What SQL makes of a vector's cells. It is a handle: equal types are one object, which lives as long as the process.
///
/// | type                       | cells                                                                   |
/// | TINYINT, SMALLINT, INT     | int32                                                                   |
/// | BIGINT                     | int64                                                                   |
/// | FLOAT, DOUBLE              | float64. A FLOAT's is exactly a float                                   |
/// | DECIMAL                    | the digits without the point: int64 up to 18 of them, else int128       |
/// | STRING, BINARY             | string                                                                  |
/// | DATE                       | int32, days since 1970                                                  |
/// | TIMESTAMP, TIMESTAMP_NTZ   | int64, microseconds since 1970. The session's time zone is UTC          |
/// | INTERVAL of years, of days | int32 months, int64 microseconds                                        |
/// | GEOMETRY                   | string, of plain WKB (geometry.h)                                       |
/// | ARRAY, STRUCT, MAP         | any: an array of the elements, of the fields, or of key, value, key ... |
/// | VOID, that of a bare NULL  | boolean, all NULL                                                       |
///
/// Inside an array each part is `boxed` from its own kind of cell. Such arrays are never changed.
class SqlType {
 public:
  enum class Id : std::uint8_t {
    null,
    boolean,
    tinyint,
    smallint,
    integer,
    bigint,
    real,
    double_precision,
    decimal,
    string,
    binary,
    date,
    timestamp,
    timestamp_ntz,
    year_month_interval,
    day_time_interval,
    geometry,
    array,
    structure,
    map,
  };
  enum class Unit : std::uint8_t { year, month, day, hour, minute, second };
  struct Member;

  static constexpr int max_precision = 38;
  static constexpr int max_int64_precision = 18;

  /// No type: the values are TDL's own.
  constexpr SqlType() = default;
  /// A type without parameters, or an interval of all its units.
  SqlType(Id id);

  static SqlType decimal(int precision, int scale);
  static SqlType interval(Unit first, Unit last);
  static SqlType array(SqlType element);
  static SqlType structure(std::vector<Member> fields);
  static SqlType map(SqlType key, SqlType value);

  explicit constexpr operator bool() const { return description_ != nullptr; }
  constexpr auto operator<=>(const SqlType&) const = default;

  Id id() const;
  Kind kind() const;
  /// As Spark's messages spell it: `DECIMAL(15,2)`, `ARRAY<INT>`, `STRUCT<a: INT>`, `INTERVAL DAY TO SECOND`.
  const std::string& name() const;

  bool is(Id other) const { return id() == other; }
  bool is_integral() const { return id() >= Id::tinyint && id() <= Id::bigint; }
  bool is_floating() const { return is(Id::real) || is(Id::double_precision); }
  bool is_numeric() const { return id() >= Id::tinyint && id() <= Id::decimal; }
  bool is_timestamp() const { return is(Id::timestamp) || is(Id::timestamp_ntz); }
  bool is_interval() const { return is(Id::year_month_interval) || is(Id::day_time_interval); }
  bool is_nested() const { return id() >= Id::array; }

  // Each of these is for its own sort of type.
  int precision() const;
  int scale() const;
  Unit first_unit() const;
  Unit last_unit() const;
  /// A STRUCT's fields, an ARRAY's element, or a MAP's key and value. Any of them may be NULL, but for a key.
  std::span<const Member> members() const;
  SqlType element() const;
  SqlType key() const;
  SqlType value() const;

 private:
  struct Description;
  static SqlType interned(Description description);

  const Description* description_ = nullptr;
};

struct SqlType::Member {
  std::string name;
  SqlType type;
};

}  // namespace galley
