// The steps of grouping, and the operations that count for each key.
#include "operations/grouping.h"

#include <map>
#include <ranges>

#include "functions/aggregates.h"
#include "functions/operators.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/partitioning.h"

namespace galley {
namespace {

ExprPtr as_double(const Column& number) { return cast_number(reference(number), Kind::float64); }

void join_table(Stream& stream, std::vector<op::Join::Key> keys, Rel table, const std::vector<Column>& wanted) {
  std::vector<Column> columns = stream.plan->columns;
  columns.append_range(wanted);
  stream.plan = make_node(op::Join{.keys = std::move(keys), .keeps_order = true}, {stream.plan, std::move(table)},
                          std::move(columns));
  stream.has_new_work = true;
}

void count_by_key(Stream& stream, const Operation::Call& /*call*/) {
  const Column count = count_groups(stream, {stream.key});
  set_groups(stream, stream.key, stream.partitions, {{"_count", reference(count)}});
}

/// Each row once for every value. Gives the column of the value's number, and then one for each kind of value, so that
/// none is boxed.
std::vector<Column> unpivot(Stream& stream, const std::vector<Column>& values) {
  op::Expand expand{.outputs = {{new_column("attribute", {Kind::int64, false})}}, .variants = values.size()};
  std::map<Kind, std::size_t> places;
  for (const auto& [number, value] : values | std::views::enumerate) {
    const Kind kind = value.type.kind;
    const auto [place, is_new] = places.try_emplace(kind, expand.outputs.size());
    if (is_new) expand.outputs.push_back({new_column("value", {kind}), {values.size(), constant(Value(), kind)}});
    expand.outputs.front().values.push_back(constant(Value(std::int64_t{number})));
    expand.outputs[place->second].values[number] = reference(value);
  }
  stream.apply(expand);
  return defined_columns(expand);
}

void count_uniques(Stream& stream, const Operation::Call& call) {
  std::vector<NamedExpr> values;
  for (const std::string& name : call.options.list("count_attrs"))
    values.push_back({name, checked_attribute(stream, name, call.span, *call.console)});
  std::vector<Column> columns = stream.define(values);
  const bool are_several = columns.size() > 1;
  if (are_several) columns = unpivot(stream, columns);
  columns.push_back(stream.key);
  stream.aggregate(columns, {});

  std::vector<op::Aggregate::Call> counts;
  std::vector<NamedExpr> tests;
  for (std::int64_t number = 0; auto& [name, value] : values) {
    counts.push_back({new_column(name, kernels::count_rows()->result), kernels::count_rows()});
    value = cast_number(reference(counts.back().column), Kind::int32);
    if (!are_several) break;
    tests.push_back(
        {name, galley::call(kernels::equal(Kind::int64), {reference(columns.front()), constant(Value(number++))})});
  }
  for (const auto& [count, test] : std::views::zip(counts, stream.define(tests))) count.filter = test.id;
  stream.aggregate({stream.key}, counts);
  set_groups(stream, stream.key, stream.partitions, values);
}

}  // namespace

std::vector<RecordType> attributed_types() {
  using enum RecordType;
  return {columnar, structured, point, polygon, track};
}

Column reduce(Stream& stream, const std::vector<Column>& keys, const AggregatePtr& function,
              const std::vector<Column>& arguments) {
  Column result = new_column(function->name, function->result);
  stream.aggregate(keys, {{result, function, {std::from_range, arguments | std::views::transform(&Column::id)}}});
  return result;
}

Column count_groups(Stream& stream, const std::vector<Column>& keys) {
  return reduce(stream, keys, kernels::count_rows());
}

ExprPtr quotient(const Column& dividend, const Column& divisor) {
  return call(kernels::divide(), {as_double(dividend), as_double(divisor)});
}

void share(Stream& stream) {
  if (stream.has_new_work) stream.apply(op::Named{stream.name});
}

void look_up(Stream& stream, const Column& key, Stream table, const Column& table_key,
             const std::vector<Column>& wanted) {
  const Kind kind = common_kind(key.type.kind, table_key.type.kind);
  const Column left = stream.define(key.name, widened(reference(key), kind));
  std::vector columns{table.define(table_key.name, widened(reference(table_key), kind))};
  columns.append_range(wanted);
  join_table(stream, {{left.id, columns.front().id, op::Join::Key::Nulls::match}}, select(table.plan, columns), wanted);
}

void attach(Stream& stream, const Stream& table, const std::vector<Column>& wanted) {
  join_table(stream, {}, select(table.plan, wanted), wanted);
}

void set_groups(Stream& stream, const Column& key, std::int32_t partitions, const std::vector<NamedExpr>& results) {
  stream.has_own_key |= key.id != stream.key.id;
  stream.key = key;
  stream.set_attributes(RecordType::columnar, results);
  stream.declared = {std::from_range, results | std::views::transform(&NamedExpr::name)};
  place_by_key(stream, partitions);
  stream.group.reset();
}

void add_grouping(Operations& operations) {
  add_all(operations,
          {{.name = "countByKey",
            .doc = "Gives one record for each key, with the number of its records in `_count`.",
            .apply = count_by_key},
           {.name = "countUniques",
            .doc = "Gives one record for each key, with the number of different values of each listed attribute, under "
                   "the attribute's name. NULL counts as a value.",
            .takes = attributed_types(),
            .options = {{.name = "count_attrs",
                         .takes = OptionSpec::Takes::list,
                         .doc = "The attributes whose values are counted.",
                         .mandatory = true}},
            .apply = count_uniques}});
}

}  // namespace galley
