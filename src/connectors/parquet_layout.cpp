#include "connectors/parquet_layout.h"

#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <unordered_set>

#include "base/unicode.h"
#include "connectors/parquet_geo_notes.h"
#include "connectors/parquet_types.h"
#include "data/value_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using Physical = parquet::Type;

NodePtr node_of(const std::string& name, SqlType type, Repetition::type repetition = Repetition::OPTIONAL);

parquet::schema::NodeVector nodes_of(std::span<const SqlType::Member> members, std::string_view what) {
  parquet::schema::NodeVector nodes;
  std::unordered_set<std::string> seen;
  for (const SqlType::Member& member : members) {
    if (!seen.insert(lower_cased(member.name)).second) {
      throw Error(Code::script, "a Parquet file cannot have two {} named {}", what, shown(member.name))
          .hint("give one of them another name");
    }
    nodes.push_back(node_of(member.name, member.type));
  }
  if (nodes.empty()) throw Error(Code::script, "a Parquet file cannot have a list of {} that is empty", what);
  return nodes;
}

NodePtr node_of(const std::string& name, SqlType type, Repetition::type repetition) {
  const auto leaf = [&](Physical::type physical, std::shared_ptr<const LogicalType> logical = LogicalType::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical, length);
  };
  switch (type.id()) {
    case Id::null:
      return leaf(Physical::INT32, LogicalType::Null());
    case Id::boolean:
      return leaf(Physical::BOOLEAN);
    case Id::tinyint:
      return leaf(Physical::INT32, LogicalType::Int(8, true));
    case Id::smallint:
      return leaf(Physical::INT32, LogicalType::Int(16, true));
    case Id::integer:
    case Id::year_month_interval:
      return leaf(Physical::INT32);
    case Id::bigint:
    case Id::day_time_interval:
      return leaf(Physical::INT64);
    case Id::real:
      return leaf(Physical::FLOAT);
    case Id::double_precision:
      return leaf(Physical::DOUBLE);
    case Id::string:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case Id::binary:
    case Id::geometry:
      return leaf(Physical::BYTE_ARRAY);
    case Id::date:
      return leaf(Physical::INT32, LogicalType::Date());
    case Id::timestamp:
    case Id::timestamp_ntz:
      return leaf(Physical::INT64, LogicalType::Timestamp(type.is(Id::timestamp), LogicalType::TimeUnit::MICROS));
    case Id::decimal: {
      constexpr int max_int32_precision = 9;
      const auto logical = LogicalType::Decimal(type.precision(), type.scale());
      if (type.kind() == Kind::int128) return leaf(Physical::FIXED_LEN_BYTE_ARRAY, logical, sizeof(Int128));
      return leaf(type.precision() <= max_int32_precision ? Physical::INT32 : Physical::INT64, logical);
    }
    case Id::array: {
      const NodePtr items = GroupNode::Make("list", Repetition::REPEATED, {node_of("element", type.element())});
      return GroupNode::Make(name, repetition, {items}, LogicalType::List());
    }
    case Id::map: {
      const NodePtr entries =
          GroupNode::Make("key_value", Repetition::REPEATED,
                          {node_of("key", type.key(), Repetition::REQUIRED), node_of("value", type.value())});
      return GroupNode::Make(name, repetition, {entries}, LogicalType::Map());
    }
    case Id::structure:
      return GroupNode::Make(name, repetition, nodes_of(type.members(), "fields of a STRUCT"));
  }
  std::unreachable();
}

bool has_interval(SqlType type) {
  return type.is_interval() ||
         (type.is_nested() && std::ranges::any_of(type.members(), has_interval, &SqlType::Member::type));
}

/// A type as Spark's schema has it, in JSON.
std::string spark_type(SqlType type) {
  switch (type.id()) {
    case Id::tinyint:
      return R"("byte")";
    case Id::smallint:
      return R"("short")";
    case Id::null:
    case Id::integer:
      return R"("integer")";
    case Id::bigint:
      return R"("long")";
    case Id::geometry:
      return R"("binary")";
    case Id::array:
      return formatted(R"({{"type":"array","elementType":{},"containsNull":true}})", spark_type(type.element()));
    case Id::map:
      return formatted(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":true}})",
                       spark_type(type.key()), spark_type(type.value()));
    case Id::structure: {
      std::string fields;
      for (const SqlType::Member& member : type.members()) {
        append_json_escaped(fields += fields.empty() ? R"({"name":")" : R"(,{"name":")", member.name);
        fields += formatted(R"(","type":{},"nullable":true,"metadata":{{}}}})", spark_type(member.type));
      }
      return formatted(R"({{"type":"struct","fields":[{}]}})", fields);
    }
    default:
      return '"' + lower_cased(type.name()) + '"';
  }
}

}  // namespace

ParquetLayout::ParquetLayout(std::vector<SqlType::Member> columns, parquet::Compression::type compression,
                             bool last_is_primary)
    : columns(std::move(columns)),
      geometries(geometries_among(this->columns, last_is_primary)),
      compression(compression) {
  parquet::schema::NodeVector nodes = nodes_of(this->columns, "columns");
  for (const WrittenGeometry& geometry : geometries) nodes.push_back(box_node(geometry));
  root = std::static_pointer_cast<GroupNode>(GroupNode::Make("schema", Repetition::REQUIRED, nodes));
}

std::shared_ptr<const arrow::KeyValueMetadata> ParquetLayout::notes(std::span<const GeometrySummary> summaries) const {
  auto notes = std::make_shared<arrow::KeyValueMetadata>();
  // Spark refuses times before 1900 unless this tells it that they are in the Gregorian calendar, as in its version 3.
  notes->Append("org.apache.spark.version", "3.5.0");
  if (std::ranges::any_of(columns, has_interval, &SqlType::Member::type)) {
    notes->Append(std::string(spark_schema_key), spark_type(SqlType::structure(columns)));
  }
  if (!geometries.empty()) {
    notes->Append(std::string(geo_key), geo_note(geometries, summaries));
    notes->Append(std::string(added_boxes_key), "true");
  }
  return notes;
}

}  // namespace galley
