#include <algorithm>

#include "data/recipes.h"
#include "spi/spilling_accumulator.h"
#include "spi/sql_scalar.h"
#include "sql/binding.h"

namespace galley::sql {
namespace {

using Id = SqlType::Id;
using Call = op::Aggregate::Call;

/// Does the first or the second half of an aggregate's work, in a step whose other aggregates do the whole of theirs.
class HalfAccumulator final : public Accumulator, public SpillsValues {
 public:
  HalfAccumulator(std::unique_ptr<Accumulator> whole, bool is_first) : whole_(std::move(whole)), is_first_(is_first) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    is_first_ ? whole_->add(groups, count, arguments) : whole_->merge(groups, count, arguments[0]);
  }
  Vector state() override { return whole_->state(); }
  void merge(Rows groups, std::size_t count, const Vector& states) override { whole_->merge(groups, count, states); }
  Vector finish() override { return is_first_ ? whole_->state() : whole_->finish(); }
  std::size_t bytes() const override { return whole_->bytes(); }
  void spill(const Check& check) override {
    if (!is_first_) spill_values(*whole_, check);
  }

 private:
  std::unique_ptr<Accumulator> whole_;
  bool is_first_;
};

/// Some type whose cells are of this kind.
SqlType type_held_in(Kind kind) {
  for (const SqlType type : {SqlType(Id::boolean),
                             {Id::integer},
                             {Id::bigint},
                             {Id::double_precision},
                             {Id::binary},
                             SqlType::decimal(SqlType::max_precision, 0)}) {
    if (type.kind() == kind) return type;
  }
  return SqlType::structure({});
}

AggregatePtr half_of(const AggregatePtr& whole, bool is_first) {
  AggregateFunction half = *whole;
  half.name += is_first ? "_state" : "_of_states";
  if (is_first) half.result = Type::of(type_held_in(whole->state));
  if (half.meaning != AggregateFunction::Meaning::ordered) half.meaning = AggregateFunction::Meaning::other;
  half.make_accumulator = [=] { return std::make_unique<HalfAccumulator>(whole->make_accumulator(), is_first); };
  return with_recipe(std::make_shared<const AggregateFunction>(std::move(half)), half_of, whole, is_first);
}

void add_once(std::vector<ColumnId>& columns, ColumnId column) {
  if (!std::ranges::contains(columns, column)) columns.push_back(column);
}

ExprPtr reference_in(const Rel& plan, ColumnId column) { return reference(column_at(*plan, column)); }

/// Gives each different list of DISTINCT arguments a copy of the rows, in which those of the others are NULL, and makes
/// every call look only at its own copy. The calls without DISTINCT, if there are any, have the first.
void expand_for_distinct(Rel& plan, std::vector<Call>& plain, std::vector<Call>& distinct) {
  std::vector<std::vector<ColumnId>> lists;
  for (const Call& call : distinct) {
    if (!std::ranges::contains(lists, call.arguments)) lists.push_back(call.arguments);
  }
  if (lists.size() == 1) return;

  const std::size_t first = plain.empty() ? 0 : 1;
  op::Expand expand{.variants = first + lists.size()};
  std::map<std::pair<std::size_t, std::optional<ColumnId>>, ColumnId> arguments, filters;
  const auto only_in = [&](auto& made, std::size_t variant, std::optional<ColumnId> column) {
    ColumnId& id = made[{variant, column}];
    if (id) return id;
    const ExprPtr value = column ? reference_in(plan, *column) : sql_boolean(true);
    std::vector<ExprPtr> values(expand.variants, null_of(value->type.sql));
    values[variant] = value;
    const Column output = new_column(&made == &filters ? "counts" : "argument", Type::of(value->type.sql));
    return id = expand.outputs.emplace_back(output, std::move(values)).column.id;
  };
  for (Call& call : plain) call.filter = only_in(filters, 0, call.filter);
  for (Call& call : distinct) {
    const std::size_t variant = first + (std::ranges::find(lists, call.arguments) - lists.begin());
    for (ColumnId& argument : call.arguments) argument = only_in(arguments, variant, argument);
    call.filter = only_in(filters, variant, call.filter);
  }
  plan = extend(plan, std::move(expand));
}

/// DISTINCT arguments are first keys themselves, so that each comes once for its group.
Rel aggregated(Rel plan, const std::vector<ColumnId>& keys, std::vector<Call> plain, std::vector<Call> distinct) {
  if (distinct.empty()) return aggregate({keys, std::move(plain)}, plan);
  expand_for_distinct(plan, plain, distinct);
  op::Aggregate first{keys};
  for (const Call& call : distinct) {
    for (const ColumnId argument : call.arguments) add_once(first.keys, argument);
    if (call.filter) add_once(first.keys, *call.filter);
  }
  op::Aggregate second{keys, std::move(distinct)};
  for (const Call& call : plain) {
    const AggregatePtr to_state = half_of(call.function, true);
    first.calls.push_back({new_column(call.column.name, to_state->result), to_state, call.arguments, call.filter});
    second.calls.push_back({call.column, half_of(call.function, false), {first.calls.back().column.id}});
  }
  return aggregate(std::move(second), aggregate(std::move(first), plan));
}

Call lowered_call(const Deferred& part, Stage& stage) {
  constexpr std::string_view clause = "the argument of an aggregate function";
  const auto& [function, is_distinct, has_filter] = std::get<Deferred::Aggregate>(part.what);
  Call call{new_column(part.column.name, function->result), function};
  ExprPtr filter;
  if (has_filter) {
    filter = reference(stage.column(stage.lower(part.operands.back(), "FILTER"), "filter"));
    call.filter = filter->column;
  }
  for (const ExprPtr& operand : std::span(part.operands).first(part.operands.size() - has_filter)) {
    ExprPtr value = stage.lower(operand, clause);
    // With DISTINCT this also keeps apart the calls that have different filters.
    if (filter && (value->may_fail || is_distinct)) value = choice(filter, value, null_of(value->type.sql));
    call.arguments.push_back(
        (is_distinct ? stage.key(value, "argument", part.span) : stage.column(value, "argument")).id);
  }
  return call;
}

/// Replaces the keys by columns that are NULL in the sets that lack them. Gives the column with the set's number.
Column expand_for_sets(Stage& stage, std::vector<Stage::Key>& keys, const GroupingSets& sets) {
  op::Expand expand{.variants = sets.size()};
  for (std::size_t place = 0; place < keys.size(); ++place) {
    Column& key = keys[place].column;
    if (std::ranges::all_of(sets, [&](const std::vector<bool>& set) { return set[place]; })) continue;
    op::Expand::Output output{new_column(key.name, Type::of(key.type.sql))};
    for (const std::vector<bool>& set : sets)
      output.values.push_back(set[place] ? reference(key) : null_of(key.type.sql));
    key = expand.outputs.emplace_back(std::move(output)).column;
  }
  op::Expand::Output number{new_column("grouping_set", Type::of(Id::integer, false))};
  for (std::int32_t set = 0; set < std::ssize(sets); ++set) number.values.push_back(constant(Value(set), Id::integer));
  expand.outputs.push_back(number);
  stage.add(std::move(expand));
  return number.column;
}

/// A set without keys has its row even if there is no input. Gives the number of each row's set.
ExprPtr add_rows_of_empty_sets(Rel& plan, const Column& number, const GroupingSets& sets) {
  std::vector<Value> numbers;
  for (std::int32_t set = 0; set < std::ssize(sets); ++set) {
    if (!std::ranges::contains(sets[set], true)) numbers.emplace_back(set);
  }
  if (numbers.empty()) return reference(number);
  const Column wanted = new_column("empty_set", number.type);
  Rel rows = make_node(op::Values{{wanted}, {numbers.size(), {vector_of(Kind::int32, numbers)}}}, {}, {wanted});
  plan =
      join({.kind = op::Join::Kind::full, .condition = compare(Meaning::equal, reference(number), reference(wanted))},
           plan, std::move(rows));
  return first_not_null(std::array{reference_in(plan, number.id), reference_in(plan, wanted.id)});
}

/// Gives the bits of the set with a number.
FunctionPtr looking_up(const std::string& name, SqlType type, const std::vector<std::uint64_t>& bits) {
  const FunctionPtr look_up =
      type.kind() == Kind::int32
          ? scalar({.name = name}, [bits](std::int32_t set) { return static_cast<std::int32_t>(bits[set]); })
          : scalar({.name = name}, [bits](std::int32_t set) { return static_cast<std::int64_t>(bits[set]); });
  return with_recipe(returning(look_up, type), looking_up, name, type, bits);
}

/// A bit for each operand, which is set if the row's set lacks it.
ExprPtr grouping_bits(const Deferred& part, const ExprPtr& number, const Scope& scope, const GroupingSets& sets) {
  const std::vector<ExprPtr>& asked = part.operands.empty() ? scope.keys : part.operands;
  if (asked.size() > 64)
    throw Error(Code::limit, "grouping_id has room for 64 keys, not {}", asked.size()).at(part.span);
  std::vector<std::uint64_t> bits(sets.size());
  for (const ExprPtr& operand : asked) {
    const auto key =
        std::ranges::find_if(scope.keys, [&](const ExprPtr& other) { return same_expression(*operand, *other); });
    if (key == scope.keys.end()) {
      throw Error(Code::script, "the argument of {} is not a key of GROUP BY", part.column.name).at(part.span);
    }
    for (std::size_t set = 0; set < sets.size(); ++set)
      bits[set] = bits[set] << 1 | !sets[set][key - scope.keys.begin()];
  }
  return call(looking_up(part.column.name, part.column.type.sql, bits), {number});
}

}  // namespace

void add_aggregation(Stage& stage, const GroupingSets& sets, const Span& span) {
  const Scope& scope = stage.scope();
  std::vector<Stage::Key> keys;
  keys.reserve(scope.keys.size());
  for (const ExprPtr& key : scope.keys) keys.push_back({key, stage.key(stage.lower(key, "GROUP BY"), "key", span)});
  std::vector<Call> plain, distinct;
  std::vector<std::pair<const Deferred*, Call>> results;
  for (const Deferred& part : scope.deferred) {
    if (const auto* call = std::get_if<Deferred::Aggregate>(&part.what)) {
      results.emplace_back(&part, lowered_call(part, stage));
      (call->is_distinct ? distinct : plain).push_back(results.back().second);
    }
  }

  std::vector<ColumnId> key_columns;
  const Column set_column = sets.empty() ? Column() : expand_for_sets(stage, keys, sets);
  for (ColumnSet listed; const Stage::Key& key : keys) {
    if (listed.insert(key.column.id).second) key_columns.push_back(key.column.id);
  }
  if (!sets.empty()) key_columns.push_back(set_column.id);
  Rel plan = aggregated(stage.plan(), key_columns, std::move(plain), std::move(distinct));
  const ExprPtr set_number = sets.empty() ? nullptr : add_rows_of_empty_sets(plan, set_column, sets);

  stage.regroup(plan, std::move(keys), "is neither in GROUP BY nor in an aggregate function");
  const bool has_added_rows = set_number && !set_number->is_column();
  for (const auto& [part, call] : results) {
    ExprPtr result = reference_in(plan, call.column.id);
    if (const Value nothing = has_added_rows ? result_for_no_rows(*call.function) : Value(); !nothing.is_null()) {
      result = first_not_null(std::array{result, constant(nothing, result->type.sql)});
    }
    stage.provide(*part, stage.column(result, call.column.name));
  }
  for (const Deferred& part : scope.deferred) {
    if (!set_number || !std::holds_alternative<Deferred::Grouping>(part.what)) continue;
    stage.provide(part, stage.column(grouping_bits(part, set_number, scope, sets), part.column.name));
  }
}

}  // namespace galley::sql
