#pragma once

#include <parquet/schema.h>

#include "connectors/parquet_nesting.h"
#include "data/vector.h"

// SQL's types for Parquet's.
namespace galley {

/// Where Spark, and we, note the types that Parquet has no word for.
inline constexpr std::string_view spark_schema_key = "org.apache.spark.sql.parquet.row.metadata";

/// Of JSON in a footer. NULL if there is no such member, or no object.
const Value& member_of(const Value& object, std::string_view name);

/// The type of a field of a structure in Spark's schema, or NULL.
const Value& noted_type(const Value& noted_structure, std::size_t field);

/// A type that SQL lacks is one of Arrow's exceptions. `noted` is the field's type in Spark's schema, or NULL.
SqlType sql_type_of(const ParquetShape& shape, const Value& noted);

/// The narrowest type that holds all values of both exactly, if there is one.
SqlType widest(SqlType a, SqlType b);

/// `to` comes from `widest`.
Vector widened(const Vector& vector, SqlType from, SqlType to);

/// The place of the name: as it is spelt, or else in any letter case.
std::optional<std::size_t> find_member(std::span<const SqlType::Member> members, std::string_view name);

/// Turns the stored values of a leaf into SQL's. They come as Booleans, Integers, Longs, Doubles, or else as bytes.
class ParquetConversion {
 public:
  /// Without `wanted`, to the leaf's own type.
  explicit ParquetConversion(const parquet::ColumnDescriptor& column, SqlType wanted = {});

  /// Whether the values are texts as they are stored, for which valid UTF-8 is all that is to check.
  bool is_text() const { return is_text_; }

  /// A value that the type cannot hold is an `Error` that knows its row.
  Vector operator()(const Vector& stored) const;

 private:
  Vector of_own_type(const Vector& stored) const;
  Vector of_integers(const Vector& stored) const;
  Vector of_bytes(const Vector& stored) const;
  [[noreturn]] void fail_at(std::size_t row, std::string_view value) const;

  const parquet::ColumnDescriptor& column_;
  SqlType own_;
  SqlType wanted_;
  bool is_text_;
};

}  // namespace galley
