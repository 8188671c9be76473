#include "operations/unions.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/joined.h"
#include "functions/aggregates.h"
#include "functions/operators.h"
#include "functions/picks.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "operations/partitioning.h"
#include "operations/sql_values.h"

namespace galley {
namespace {

void check_members(const std::vector<Stream>& members) {
  const Stream& first = members.front();
  for (const Stream& member : members) {
    if (member.type != first.type) {
      throw Error(Code::script, "the members of a UNION differ in type: {} is {}, but {} is {}", first.name,
                  type_name(first.type), member.name, type_name(member.type));
    }
    if (std::set(std::from_range, member.declared) != std::set(std::from_range, first.declared)) {
      throw Error(Code::script, "the members of a UNION differ in their attributes: {} has ({}), but {} has ({})",
                  first.name, joined(first.declared), member.name, joined(member.declared));
    }
  }
}

/// Gathers, column by column, what each member puts into a Union.
class UnionBuilder {
 public:
  explicit UnionBuilder(std::vector<Stream>& members) : members_(members), values_(members.size()) {}

  Column add(const std::string& name, const std::function<ExprPtr(const Stream&)>& value_of) {
    std::vector<ExprPtr> values;
    std::set<SqlType> sql_types;
    for (const Stream& member : members_) {
      const ExprPtr& value = values.emplace_back(value_of(member));
      if (!is_null_constant(value)) sql_types.insert(value->type.sql);
    }
    // A type of SQL lasts only if all members have it.
    const SqlType sql = sql_types.size() == 1 ? *sql_types.begin() : SqlType();
    std::optional<Kind> kind;
    bool nullable = false;
    for (ExprPtr& value : values) {
      if (!sql) value = as_tdl_value(value);
      nullable |= value->type.nullable;
      if (!is_null_constant(value)) kind = common_kind(kind.value_or(value->type.kind), value->type.kind);
    }
    const Type type{kind.value_or(Kind::any), nullable, sql};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values_[i].push_back(
          {name, is_null_constant(values[i]) ? constant(Value(), type) : widened(values[i], type.kind)});
    }
    return union_.outputs.emplace_back(new_column(name, type)).column;
  }

  Rel build() {
    std::vector<Rel> inputs;
    for (const auto& [member, values] : std::views::zip(members_, values_)) {
      const std::vector<Column> columns = member.define(values);
      for (std::size_t i = 0; i < columns.size(); ++i) union_.outputs[i].sources.push_back(columns[i].id);
      inputs.push_back(member.plan);
    }
    return make_node(union_, std::move(inputs), defined_columns(union_));
  }

 private:
  std::vector<Stream>& members_;
  std::vector<std::vector<NamedExpr>> values_;
  op::Union union_;
};

ExprPtr column_or_null(const Stream& member, const std::string& name, std::size_t likely_place) {
  const std::vector<Stream::Attribute>& attributes = *member.attributes;
  if (likely_place < attributes.size() && attributes[likely_place].name == name)
    return reference(attributes[likely_place].column);
  const auto found = std::ranges::find(attributes, name, &Stream::Attribute::name);
  return found == attributes.end() ? constant(Value()) : reference(found->column);
}

void add_records(UnionBuilder& builder, const std::vector<Stream>& members, Stream& result) {
  const auto all = [&](auto test) { return std::ranges::all_of(members, test); };
  result.attributes.reset();
  result.record.reset();
  result.json.reset();
  if (all([](const Stream& member) { return member.json.has_value(); })) {
    result.json = builder.add("json", [](const Stream& member) { return reference(*member.json); });
    return;
  }
  if (all([](const Stream& member) { return member.attributes.has_value(); })) {
    result.attributes.emplace();
    std::set<std::string> seen;
    for (const Stream& member : members) {
      for (const std::string& name : *member.attributes | std::views::transform(&Stream::Attribute::name)) {
        if (!seen.insert(name).second) continue;
        const auto value_of = [&](const Stream& each) { return column_or_null(each, name, result.attributes->size()); };
        result.attributes->push_back({name, builder.add(name, value_of)});
      }
    }
    const auto has_that_shape = [&](const Stream& member) {
      return !member.record && std::ranges::equal(*member.attributes, *result.attributes, {}, &Stream::Attribute::name,
                                                  &Stream::Attribute::name);
    };
    if (all(has_that_shape)) return;
  }
  result.record = builder.add("record", [](const Stream& member) { return member.attribute_record(); });
}

/// Holds the record in a way that compares as records do, and gives the columns that tell pairs apart.
std::vector<Column> identity_of(Stream& stream) {
  if (stream.record && is_spatial(stream.type)) {
    // Any type of value may hold the attributes of a geometry.
    stream.set_attribute_record(stream.type,
                                call(kernels::with_prefix(Value::Tag::columnar, ""), {stream.attribute_record()}));
  } else if (stream.record || stream.json) {
    stream.box();
  }
  std::vector columns{stream.key};
  if (stream.record) {
    columns.push_back(*stream.record);
  } else {
    columns.append_range(*stream.attributes | std::views::transform(&Stream::Attribute::column));
  }
  if (stream.type == RecordType::point) columns.insert(columns.end(), {stream.geometry[0], stream.geometry[1]});
  if (stream.type == RecordType::polygon) columns.push_back(stream.geometry[0]);
  if (stream.type == RecordType::track) columns.push_back(stream.define("positions", stream.sql_geometry()));
  return columns;
}

/// Aggregates, and takes what is no part of a record's identity from one row: a Point's radius, or a Track's segments
/// with their attributes. That row is the first, or the one with the least `rank`.
void merge_rows(Stream& stream, const std::vector<Column>& keys, std::vector<op::Aggregate::Call> calls,
                std::optional<ColumnId> rank = {}) {
  if (stream.type == RecordType::point || stream.type == RecordType::track) {
    Column& rest = stream.geometry.back();
    const ColumnId given = std::exchange(rest, new_column(rest.name, rest.type)).id;
    calls.push_back(rank ? op::Aggregate::Call{rest, kernels::value_by_least_key(rest.type), {given, *rank}}
                         : op::Aggregate::Call{rest, kernels::first_value(rest.type), {given}});
  }
  stream.aggregate(keys, calls);
}

/// For rows that have lost their partitions by being grouped.
void deal_again(Stream& stream, std::int32_t partitions) {
  stream.group.reset();
  stream.partition = stream.define("partition", constant(Value(0)));
  stream.partitions = 1;
  spread(stream, partitions);
}

Stream concatenated(std::vector<Stream> members, std::int32_t total) {
  const std::int32_t count = members.front().partitions;
  const bool merge = std::ranges::all_of(
      members, [&](const Stream& member) { return member.placed_by_key && member.partitions == count; });
  const bool in_order = merge ? count == 1 : std::ranges::all_of(members, &Stream::in_partition_order);
  for (std::int32_t first = 0; Stream& member : members) {
    if (merge) {
      // Where members share a partition they still come in turn, so their groups must stay apart.
      const ExprPtr group = member.group ? reference(*member.group) : constant(Value());
      const ExprPtr number = constant(Value(first++), Kind::any);
      member.group = member.define("group", call(kernels::make_record(Value::Tag::columnar, {"member", "group"}),
                                                 {number, widened(group, Kind::any)}));
      continue;
    }
    const ExprPtr offset = constant(Value(std::exchange(first, first + member.partitions)));
    member.partition = member.define("partition", call(kernels::arithmetic(kernels::Arithmetic::add, Kind::int32),
                                                       {reference(member.partition), offset}));
  }
  Stream result = append_rows(std::move(members));
  result.partitions = merge ? count : total;
  result.placed_by_key = merge;
  result.in_partition_order = in_order;
  return result;
}

/// Counts each pair in each member, and then for each pair the members and the fewest copies.
Stream compared(std::vector<Stream> members, std::int32_t total, std::int64_t members_needed) {
  // The partitions will be lost, so their column can say which member a row is from.
  for (std::int32_t index = 0; Stream& member : members)
    member.partition = member.define("member", constant(Value(index++)));
  Stream stream = append_rows(std::move(members));
  const std::vector<Column> identity = identity_of(stream);
  const Type count{Kind::int64, false};
  const Column copies = new_column("copies", count);
  const Column holders = new_column("members", count);
  const Column fewest = new_column("fewest", count);
  std::vector<Column> in_member = identity;
  in_member.push_back(stream.partition);
  merge_rows(stream, in_member, {{copies, kernels::count_rows(), {}}});
  merge_rows(stream, identity, {{holders, kernels::count_rows(), {}}, {fewest, kernels::least_long(), {copies.id}}},
             stream.partition.id);
  stream.apply(op::Filter{call(kernels::equal(Kind::int64), {reference(holders), constant(Value(members_needed))})});
  stream.apply(op::Repeat{fewest.id});
  deal_again(stream, total);
  return stream;
}

}  // namespace

Stream unite(UnionKind kind, std::vector<Stream> members) {
  check_members(members);
  std::int64_t total = 0;
  for (const Stream& member : members) total += member.partitions;
  if (total > max_partitions) throw Error(Code::limit, "this UNION would have more than {} partitions", max_partitions);
  const auto partitions = static_cast<std::int32_t>(total);
  if (kind == UnionKind::concatenate) return concatenated(std::move(members), partitions);
  const std::int64_t members_needed = kind == UnionKind::exclusive ? 1 : std::ssize(members);
  return compared(std::move(members), partitions, members_needed);
}

void keep_distinct(Stream& stream) {
  merge_rows(stream, identity_of(stream), {});
  deal_again(stream, stream.partitions);
}

Stream append_rows(std::vector<Stream> members) {
  Stream result = members.front();
  if (members.size() == 1) return result;
  UnionBuilder builder(members);
  result.key = builder.add("key", [](const Stream& member) { return reference(member.key); });
  result.partition = builder.add("partition", [](const Stream& member) { return reference(member.partition); });
  if (std::ranges::any_of(members, [](const Stream& member) { return member.group.has_value(); })) {
    // A member without groups is one group, which keeps its order.
    result.group = builder.add(
        "group", [](const Stream& member) { return member.group ? reference(*member.group) : constant(Value()); });
  }
  for (std::size_t i = 0; i < result.geometry.size(); ++i) {
    result.geometry[i] =
        builder.add(result.geometry[i].name, [i](const Stream& member) { return reference(member.geometry[i]); });
  }
  add_records(builder, members, result);
  result.plan = builder.build();
  result.has_new_work = true;
  return result;
}

}  // namespace galley
