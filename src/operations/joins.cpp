#include "operations/joins.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "data/spatial.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "operations/partitioning.h"
#include "operations/readings.h"

namespace galley {
namespace {

using JoinKind = op::Join::Kind;

/// It builds on the side with the smaller sources. No rule changes those, so every plan gives the rows in one order.
op::Join by_keys(JoinKind kind, const Node& left, const Column& left_key, const Node& right, const Column& right_key) {
  return {.kind = kind,
          .keys = {{left_key.id, right_key.id, op::Join::Key::Nulls::match}},
          .builds_left = left.source_bytes < right.source_bytes,
          .keeps_order = true};
}

/// The geometry that a member's records give to a result of a spatial type.
std::vector<ExprPtr> geometry_as(RecordType type, Stream& member) {
  if (member.type == type) return {std::from_range, member.geometry | std::views::transform(reference)};
  if (type == RecordType::polygon) return {constant(Value(std::string_view(wkb_of(Geometry::polygon({})))))};
  if (type == RecordType::track) return {constant(Value::array({}))};
  const ExprPtr zero = constant(Value(0.0));
  const SpotExprs centroid = is_spatial(member.type) ? centroid_of(member, {}) : SpotExprs{zero, zero, nullptr};
  return {or_else(centroid.latitude, zero), or_else(centroid.longitude, zero), constant(Value(no_radius))};
}

/// Makes a member's records what it gives to the result: of the result's type, with its name before each attribute. All
/// its columns are new, so that two members from one source have none in common.
void prefix(Stream& member, RecordType type, bool keeps_line, bool gives_geometry) {
  const std::vector<ExprPtr> geometry = gives_geometry ? geometry_as(type, member) : std::vector<ExprPtr>();
  const std::string prefix = member.name + ".";
  const bool is_text = type == RecordType::plain_text;
  const Value::Tag tag = type == RecordType::structured ? Value::Tag::structured : Value::Tag::columnar;
  const ExprPtr record = member.record || member.json ? member.attribute_record() : nullptr;
  const std::optional<Column> prefixed =
      record && !is_text ? std::optional(member.define("record", call(kernels::with_prefix(tag, prefix), {record})))
                         : std::nullopt;
  if (is_text) {
    std::vector<NamedExpr> values;
    if (keeps_line) values.push_back({"_value", member.line()});
    member.set_attributes(type, values);
  } else if (member.attributes) {
    std::vector<NamedExpr> values;
    for (const auto& [name, column] : *member.attributes) values.push_back({prefix + name, reference(column)});
    member.set_attributes(type, values);
  }
  member.type = type;
  member.record = prefixed;
  member.json.reset();
  member.geometry.clear();
  if (gives_geometry) member.set_geometry(type, geometry);
  member.key = member.define("key", reference(member.key));
}

std::int32_t partitions_of_join(const Stream& left, const Stream& right) {
  const std::int32_t larger = std::max(left.partitions, right.partitions);
  const std::int32_t placed =
      std::max(left.placed_by_key ? left.partitions : 0, right.placed_by_key ? right.partitions : 0);
  return placed * 10 > larger ? placed : larger;
}

/// The columns that a side brings into a join, which are NULL where it has no match.
std::vector<Column> columns_of(Stream& side, bool may_be_absent) {
  std::vector<Column> columns;
  const auto add = [&](Column& column) {
    column.type.nullable |= may_be_absent;
    columns.push_back(column);
  };
  add(side.key);
  if (side.record) add(*side.record);
  std::ranges::for_each(side.geometry, add);
  if (side.attributes) {
    for (Stream::Attribute& attribute : *side.attributes) add(attribute.column);
  }
  return columns;
}

bool can_list_attributes(const Stream& left, const Stream& right) {
  if (!left.attributes || !right.attributes) return false;
  const std::set names(std::from_range, *left.attributes | std::views::transform(&Stream::Attribute::name));
  return std::ranges::none_of(*right.attributes, [&](const auto& attribute) { return names.contains(attribute.name); });
}

Stream join_pair(JoinKind kind, Stream left, Stream right) {
  const bool listed = can_list_attributes(left, right);
  const bool is_text = left.type == RecordType::plain_text;
  const bool one_shape = is_text || (listed && kind == JoinKind::inner && !left.record && !right.record);
  const Kind key_kind = common_kind(left.key.type.kind, right.key.type.kind);
  std::vector<Column> columns;
  for (Stream* side : {&left, &right}) {
    if (!one_shape && !side->record) side->record = side->define("record", side->attribute_record());
    side->key = side->define("key", widened(reference(side->key), key_kind));
    const bool may_be_absent = kind == JoinKind::full || kind == (side == &left ? JoinKind::right : JoinKind::left);
    const std::vector<Column> own = columns_of(*side, false);
    side->plan = select(side->plan, own);
    columns.append_range(columns_of(*side, may_be_absent));
  }

  const Stream& first = kind == JoinKind::right ? right : left;
  const Stream& second = kind == JoinKind::right ? left : right;
  Stream result = first;
  result.plan = make_node(by_keys(kind, *left.plan, left.key, *right.plan, right.key), {left.plan, right.plan},
                          std::move(columns));
  if (kind == JoinKind::full) result.key = result.define("key", or_else(reference(left.key), reference(right.key)));
  if (kind == JoinKind::full && is_spatial(result.type)) {
    std::vector<ExprPtr> parts;
    for (const auto& [own, other] : std::views::zip(left.geometry, right.geometry))
      parts.push_back(or_else(reference(own), reference(other)));
    result.set_geometry(result.type, parts);
  }
  if (!one_shape) {
    result.record =
        result.define("record", call(kernels::merge_records(), {reference(*first.record), reference(*second.record)}));
  }
  if (listed) {
    result.attributes->append_range(*second.attributes);
  } else {
    result.attributes.reset();
  }
  place_by_key(result, partitions_of_join(left, right));
  result.placed_by_key = false;
  result.trim();
  return result;
}

}  // namespace

Stream join(JoinKind kind, std::vector<Stream> members) {
  const Stream& leader = kind == JoinKind::right ? members.back() : members.front();
  const RecordType type = leader.type;
  const std::string name = leader.name;
  std::vector<std::string> declared;
  for (Stream& member : members) {
    for (const std::string& attribute : member.declared) declared.push_back(member.name + "." + attribute);
    const bool leads = &member == &leader;
    prefix(member, type, leads, is_spatial(type) && (leads || kind == JoinKind::full));
  }
  Stream result = std::move(members.front());
  for (Stream& member : members | std::views::drop(1)) result = join_pair(kind, std::move(result), std::move(member));
  result.name = name;
  result.declared = std::move(declared);
  result.segment_declared = result.point_declared = {};
  result.joined = true;
  if (type == RecordType::plain_text) result.set_line(or_else(result.line(), constant(Value(""))));
  return result;
}

Stream anti_join(Stream kept, const std::vector<Stream>& others) {
  for (Stream other : others) {
    const Kind kind = common_kind(kept.key.type.kind, other.key.type.kind);
    const Column own_key = kept.define("key", widened(reference(kept.key), kind));
    const Column other_key = other.define("key", widened(reference(other.key), kind));
    kept.plan = make_node(by_keys(JoinKind::left_anti, *kept.plan, own_key, *other.plan, other_key),
                          {kept.plan, select(other.plan, {other_key})}, kept.plan->columns);
    kept.trim();
  }
  place_by_key(kept, kept.partitions);
  return kept;
}

}  // namespace galley
