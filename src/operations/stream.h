#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/node.h"

namespace galley {

inline constexpr std::int32_t max_partitions = 100'000;

struct NamedExpr {
  std::string name;
  ExprPtr expr;
};

using NameList = std::vector<std::string>;

/// The lists of attributes in a statement: for each level, the last.
struct Lists {
  std::optional<NameList> value, point, polygon, track, segment;

  /// The list under the name of a type's top level.
  const std::optional<NameList>& own(RecordType type) const;
  /// That, or else the VALUE list.
  const std::optional<NameList>& top(RecordType type) const { return own(type) ? own(type) : value; }
};

/// A TDL data set: a lazy plan, and which of its columns stand for the key, the partition and the record.
///
/// The record is held in the cheapest way that is right:
/// - `attributes` alone, when all records have just those, in that order. PlainText is its one attribute `_value`;
/// - `attributes` and `record`, when records differ in shape. An absent attribute's column is NULL, and the boxed
///   record is computed only if something asks for the record as a whole;
/// - `json`, a text that is parsed for what is read of it;
/// - `record` alone, when the names are not known before the run.
///
/// Of a geometry, these hold only the top-level attributes, and `record` is any value with those members.
struct Stream {
  struct Attribute {
    std::string name;
    /// It may have an SQL type, which TDL's expressions must not see.
    Column column;

    ExprPtr value() const;
  };

  std::string name;
  RecordType type = RecordType::columnar;
  /// The list of the top level.
  NameList declared;
  /// Those of a Track's lower levels.
  NameList segment_declared, point_declared;

  Rel plan;
  Column key;
  Column partition;
  std::optional<std::vector<Attribute>> attributes;
  std::optional<Column> record;
  std::optional<Column> json;
  /// A Point's latitude, longitude and radius; a Polygon's plain WKB; a Track's array of boxed segments. None is NULL.
  std::vector<Column> geometry;
  /// Rows with the same value here count as adjacent. They are moved together only for a step that could tell.
  std::optional<Column> group;

  std::int32_t partitions = 1;
  bool placed_by_key = false;
  /// Whether KEY gave the key, which is then worth showing with an error.
  bool has_own_key = false;
  /// Whether the plan's order will do as "the partitions one after the other". It will for dealt rows too, as no script
  /// may depend on which went where.
  bool in_partition_order = true;
  /// In the statement that reads a JOIN, a dotted name is a member before it is a path.
  bool joined = false;
  /// Whether the plan has done more than read, since it last had a name. Only then is it worth keeping.
  bool has_new_work = false;

  /// Of `attributes`, which must be there.
  NameList attribute_names() const;

  // Expressions over the plan's columns.

  ExprPtr attribute(const std::string& name, const Span& span = {}) const;
  /// The same for a value that is only passed on, and so keeps its SQL type if it has one.
  ExprPtr typed_attribute(const std::string& name, const Span& span = {}) const;
  /// The same of a boxed record of this stream, for any name.
  ExprPtr attribute_of(const ExprPtr& boxed, const ExprPtr& name, const Span& span) const;
  ExprPtr whole_record(const Span& span = {}) const;
  /// A value whose members are the top-level attributes. Not for PlainText.
  ExprPtr attribute_record(const Span& span = {}) const;
  ExprPtr record_hash(const Span& span = {}) const;
  /// Of PlainText.
  ExprPtr line() const { return reference(attributes->front().column); }

  // Of a Point, of a Polygon, and of a Track.
  ExprPtr latitude() const { return reference(geometry[0]); }
  ExprPtr longitude() const { return reference(geometry[1]); }
  ExprPtr radius() const { return reference(geometry[2]); }
  ExprPtr shape() const { return reference(geometry[0]); }
  ExprPtr segments() const { return reference(geometry[0]); }
  /// Of any of the three, as a GEOMETRY.
  ExprPtr sql_geometry() const;

  // Steps.

  void apply(Operator step);
  /// Leaves only the keys and the results in the plan. The caller says anew which columns stand for what.
  void aggregate(std::vector<Column> keys, const std::vector<op::Aggregate::Call>& calls);
  std::vector<Column> define(const std::vector<NamedExpr>& values);
  Column define(std::string column_name, ExprPtr expr);

  /// Each row once for every row that the function makes of these arguments. Gives the function's columns.
  std::vector<Column> generate(const TableFunctionPtr& function, const std::vector<ExprPtr>& arguments,
                               const Span& span);

  /// Makes each record one of just these attributes. A repeated name keeps its first place and its last value. The
  /// geometry stays if the type is one that has it.
  void set_attributes(RecordType new_type, const std::vector<NamedExpr>& values);
  /// The same for attributes that are the members of a value.
  void set_attribute_record(RecordType new_type, ExprPtr members);
  /// Sets these top-level attributes, and leaves the others. It declares nothing.
  void put_attributes(const std::vector<NamedExpr>& values);
  /// Keeps just these top-level attributes, NULL where absent, and declares them.
  void keep_attributes(const NameList& names, const Span& span = {});
  /// Makes the records geometries, with the attributes that they have. `parts` are as in `geometry`.
  void set_geometry(RecordType new_type, const std::vector<ExprPtr>& parts);
  void set_line(ExprPtr text);
  void set_json(ExprPtr text);
  /// Of a spatial type, `boxed` gives the geometry too.
  void set_record(RecordType new_type, ExprPtr boxed, const Span& span = {});
  /// Holds the attributes as one value.
  void box();

  /// Moves the rows of each partition together, and within it those of each `group`.
  void order_by_partition();

  /// The columns that stand for something: key, partition, group, geometry and attributes.
  std::vector<Column*> live_columns();
  /// Drops all others from the plan.
  void trim();
};

/// A Columnar stream of one partition. Each row is a key and then a value for each field.
Stream stream_of_rows(std::string name, const std::vector<Field>& fields, const std::vector<std::vector<Value>>& rows);

}  // namespace galley
