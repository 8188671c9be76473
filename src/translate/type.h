#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/syntax.h"

// Impala's types, and which of them convert to which without a CAST.
namespace galley::translate {

/// In the order in which Impala tries a function's overloads.
enum class Kind : std::uint8_t {
  unknown,  ///< Of a column that no schema tells about.
  null,     ///< Of the literal NULL.
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  float32,
  float64,
  timestamp,
  string,
  varchar,
  binary,
  date,
  decimal,
  character,
  array,
  map,
  structure,
};

inline constexpr int max_precision = 38;

struct Field;

struct Type {
  Type(Kind kind = Kind::unknown, int precision = 0, int scale = 0) : kind(kind), precision(precision), scale(scale) {}
  Type(Kind kind, std::vector<Field> fields);
  static Type decimal(int precision, int scale) { return {Kind::decimal, precision, scale}; }
  /// `whose` is for messages: `t.a`.
  static Type unknown(std::string whose);

  bool is(Kind other) const { return kind == other; }
  bool is_integer() const { return kind >= Kind::tinyint && kind <= Kind::bigint; }
  bool is_floating() const { return kind == Kind::float32 || kind == Kind::float64; }
  bool is_number() const { return is_integer() || is_floating() || kind == Kind::decimal; }
  bool is_text() const { return kind == Kind::string || kind == Kind::varchar || kind == Kind::character; }
  bool is_time() const { return kind == Kind::timestamp || kind == Kind::date; }
  bool is_collection() const { return kind == Kind::array || kind == Kind::map; }
  bool is_complex() const { return kind >= Kind::array; }
  /// Of an integer type.
  int bits() const { return 8 << (static_cast<int>(kind) - static_cast<int>(Kind::tinyint)); }

  /// Fields are not compared.
  bool operator==(const Type& other) const {
    return kind == other.kind && precision == other.precision && scale == other.scale;
  }

  Kind kind;
  int precision;  ///< Or the length of a CHAR or a VARCHAR.
  int scale;
  /// An ARRAY's `item`, a MAP's `key` and `value`, or a STRUCT's. An unknown type has one, which names its column.
  std::shared_ptr<const std::vector<Field>> fields;
};

struct Field {
  std::string name;  ///< In lower case.
  Type type;
};

/// As Impala reads the name. Throws an `Error` for one that it does not have.
Type type_of(const sql::TypeName& name);
/// As Impala's `typeof` spells it.
std::string name_of(const Type& type);
/// The type in which Spark has such values: CHAR and VARCHAR are STRING.
Type in_spark(const Type& type);
/// The name of that type.
sql::TypeName spark_name(const Type& type);
/// The same, but CHAR and VARCHAR stay, as in a table's columns.
sql::TypeName declared_name(const Type& type);

/// The DECIMAL that a number counts as among DECIMALs.
Type as_decimal(const Type& number);
/// The same for Spark, which gives a BIGINT one more digit.
Type as_decimal_in_spark(const Type& number);

/// The type to which Impala converts both. One that is not `lossless` may round a number, or read a text as a DATE.
/// A DECIMAL of more than 38 digits is cut to that precision.
std::optional<Type> common_type(const Type& a, const Type& b, bool lossless = false);

}  // namespace galley::translate
