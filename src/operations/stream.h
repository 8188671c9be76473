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

/// A TDL data set: a lazy plan, and which of its columns stand for the key, the partition and the record.
///
/// The record is held in the cheapest way that is right:
/// - `attributes` alone, when all records have just those, in that order. PlainText is its one attribute `_value`;
/// - `attributes` and `record`, when records differ in shape. An absent attribute's column is NULL, and the boxed
///   record is computed only if something asks for the record as a whole;
/// - `json`, a text that is parsed for what is read of it;
/// - `record` alone, when the names are not known before the run.
struct Stream {
  struct Attribute {
    std::string name;
    /// It may have an SQL type, which TDL's expressions must not see.
    Column column;

    ExprPtr value() const;
  };

  std::string name;
  RecordType type = RecordType::columnar;
  std::vector<std::string> declared;

  Rel plan;
  Column key;
  Column partition;
  std::optional<std::vector<Attribute>> attributes;
  std::optional<Column> record;
  std::optional<Column> json;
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

  // Expressions over the plan's columns.

  ExprPtr attribute(const std::string& name, const Span& span = {}) const;
  /// The same for a value that is only passed on, and so keeps its SQL type if it has one.
  ExprPtr typed_attribute(const std::string& name, const Span& span = {}) const;
  /// The same of a boxed record of this stream, for any name.
  ExprPtr attribute_of(const ExprPtr& boxed, const ExprPtr& name, const Span& span) const;
  ExprPtr whole_record(const Span& span = {}) const;
  ExprPtr record_hash(const Span& span = {}) const;
  /// Of PlainText.
  ExprPtr line() const { return reference(attributes->front().column); }

  // Steps.

  void apply(Operator step);
  /// Leaves only the keys and the results in the plan. The caller says anew which columns stand for what.
  void aggregate(std::vector<Column> keys, const std::vector<op::Aggregate::Call>& calls);
  std::vector<Column> define(const std::vector<NamedExpr>& values);
  Column define(std::string column_name, ExprPtr expr);

  /// Makes each record one of just these attributes. A repeated name keeps its first place and its last value.
  void set_attributes(RecordType new_type, const std::vector<NamedExpr>& values);
  void set_line(ExprPtr text);
  void set_json(ExprPtr text);
  void set_record(RecordType new_type, ExprPtr boxed);
  /// Holds the record as one value.
  void box();

  /// Moves the rows of each partition together, and within it those of each `group`.
  void order_by_partition();

  /// Drops from the plan the columns that stand for nothing any more.
  void trim();
};

/// A Columnar stream of one partition. Each row is a key and then a value for each field.
Stream stream_of_rows(std::string name, const std::vector<Field>& fields, const std::vector<std::vector<Value>>& rows);

}  // namespace galley
