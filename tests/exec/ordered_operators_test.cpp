#include "functions/sql_aggregates.h"
#include "support/ordered_plans.h"
#include "support/seeds.h"

namespace galley::ordered {
namespace {

using JoinKind = op::Join::Kind;

/// `match` says whether a pair joins, and gives nothing if that is unknown.
Table joined_plainly(JoinKind kind, const Table& left, const Table& right, std::size_t right_width, auto match) {
  Table result;
  for (const Row& row : left) {
    bool is_matched = false;
    bool is_unknown = false;
    for (const Row& partner : right) {
      const std::optional<bool> holds = match(row, partner);
      is_unknown |= !holds;
      if (holds != true) continue;
      is_matched = true;
      if (op::Join{kind}.gives_right()) result.emplace_back(row).append_range(partner);
    }
    if (kind == JoinKind::mark)
      result.emplace_back(row).push_back(is_unknown && !is_matched ? Value() : Value(is_matched));
    if (kind == (is_matched ? JoinKind::left_semi : JoinKind::left_anti)) result.push_back(row);
    if (!is_matched && (kind == JoinKind::left || kind == JoinKind::left_single))
      result.emplace_back(row).resize(row.size() + right_width);
  }
  return result;
}

std::optional<bool> holds(Meaning meaning, const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return std::nullopt;
  return meaning == Meaning::less ? compare_values(a, b) < 0 : compare_values(a, b) == 0;
}

TEST(MergeJoin, AgreesWithNestedLoops) {
  for (std::uint64_t seed = 0; seed < 144; seed += seed_step) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t keys = 1 + random.below(2);
    const std::vector<SqlType> types{key_types()[seed % 9], key_types()[random.below(9)], Id::integer, Id::bigint};
    const Order order = keys == 1 ? Order{{0}} : Order{{0}, {1}};
    const std::uint32_t variety = std::array{3U, 12U, 200U}[random.below(3)];
    const Table left_rows = sorted(random_table(types, random.below(120), random, variety), order);
    const Table right_rows =
        sorted(random_table(types, seed % 13 == 0 ? 0 : random.below(120), random, variety), order);
    const Rel left = scan_table(types, left_rows, random);
    const Rel right = scan_table(types, right_rows, random, 12);

    op::Join merge{
        .kind = std::array{JoinKind::inner, JoinKind::left, JoinKind::left_semi, JoinKind::left_anti}[seed % 4],
        .method = op::Join::Method::merge};
    using enum op::Join::Key::Nulls;
    for (std::size_t key = 0; key < keys; ++key) {
      merge.keys.push_back({left->columns[key].id, right->columns[key].id, random.below(2) == 0 ? match : differ});
    }
    if (random.below(2) == 0)
      merge.condition = compare(Meaning::less, reference(left->columns[2]), reference(right->columns[2]));
    const auto is_pair = [&](const Row& a, const Row& b) -> std::optional<bool> {
      for (std::size_t key = 0; key < keys; ++key) {
        if (a[key].is_null() && merge.keys[key].nulls == differ) return false;
      }
      if (compare_rows(order, a, b) != 0) return false;
      return merge.condition ? holds(Meaning::less, a[2], b[2]) : true;
    };
    expect_rows(join(merge, left, right), joined_plainly(merge.kind, left_rows, right_rows, types.size(), is_pair));
  }
}

TEST(LateralJoin, RunsTheRightPlanForEachRow) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    op::Join lateral{.kind = std::array{JoinKind::inner, JoinKind::left, JoinKind::left_semi, JoinKind::left_anti,
                                        JoinKind::mark}[seed % 5],
                     .is_lateral = true};
    const std::vector<SqlType> types{key_types()[seed % 7], Id::integer, Id::bigint};
    const Table left_rows = random_table(types, 25, random, 8);
    const Table right_rows = random_table(types, 12, random, 8);
    const Rel left = scan_table(types, left_rows, random);
    const Rel right = scan_table(types, right_rows, random, 3);
    const auto test = [&](Meaning meaning, std::size_t column) {
      return compare(meaning, reference(left->columns[column]), reference(right->columns[column]));
    };
    if (seed % 2 == 0) lateral.condition = test(Meaning::less, 1);
    if (lateral.kind == JoinKind::mark) lateral.mark = new_column("mark", Type::of(Id::boolean));
    const auto is_pair = [&](const Row& a, const Row& b) -> std::optional<bool> {
      if (holds(Meaning::equal, a[0], b[0]) != true) return false;
      return lateral.condition ? holds(Meaning::less, a[1], b[1]) : true;
    };
    expect_rows(join(lateral, left, filter(right, {test(Meaning::equal, 0)})),
                joined_plainly(lateral.kind, left_rows, right_rows, types.size(), is_pair));
  }
}

TEST(LateralJoin, RefusesASecondRowOfAScalarSubquery) {
  Random random(1);
  const Rel right = scan_table({Id::bigint}, {{big(1)}, {big(2)}, {big(2)}}, random);
  const auto plan = [&](const Table& rows) {
    const Rel left = scan_table({Id::bigint}, rows, random);
    return join({.kind = JoinKind::left_single, .is_lateral = true}, left,
                filter(right, {compare(Meaning::equal, reference(left->columns[0]), reference(right->columns[0]))}));
  };
  expect_rows(plan({{big(1)}, {big(3)}}), {{big(1), big(1)}, {big(3), Value()}});
  expect_error(plan({{big(1)}, {big(2)}}), "more than one row");
}

TEST(StreamingAggregate, SeesEachGroupsRowsInOrder) {
  using enum op::Aggregate::Step;
  for (std::uint64_t seed = 0; seed < 54; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<SqlType> types{key_types()[seed % 9], Id::integer, Id::boolean, Id::bigint};
    const Order order = std::array{Order{}, Order{{0, true}}, Order{{0}, {1}}}[seed / 9 % 3];
    const std::size_t count = seed % 7 == 0 ? 0 : seed == 11 ? 60'000 : 400;
    const Table rows = sorted(random_table(types, count, random, 2 + random.below(60)), order);
    const Rel input = scan_table(types, rows, random, seed == 11 ? 2 : 9);

    Table expected;
    for (const auto& group :
         rows | std::views::chunk_by([&](const Row& a, const Row& b) { return compare_rows(order, a, b) == 0; })) {
      std::int64_t print = Fingerprint::of_nothing;
      for (const Row& row : group)
        print = row[2].as_bool() ? Fingerprint::joined(print, Fingerprint::of(row[3].as_long())) : print;
      expected.emplace_back(group[0].begin(), group[0].begin() + std::ssize(order))
          .append_range(Row{Value(print), big(group.size())});
    }
    if (order.empty() && rows.empty()) expected.push_back({Value(Fingerprint::of_nothing), big(0)});

    const Type bigint = Type::of(Id::bigint);
    op::Aggregate step{
        .calls = {{new_column("print", bigint), Fingerprint::function(), {input->columns[3].id}, input->columns[2].id},
                  {new_column("count", bigint), kernels::sql_count()}},
        .step = seed < 27 ? whole : partial,
        .method = op::Aggregate::Method::streaming};
    for (const SortKey& key : by_ids(order, input)) step.keys.push_back(key.column);
    Rel plan = aggregate(step, input);
    if (step.step == partial) {
      step.step = final;
      for (auto& call : step.calls) call = {new_column("merged", bigint), call.function, {call.column.id}};
      plan = aggregate(step, plan);
    }
    expect_rows(plan, expected);
  }
}

TEST(Generate, KeepsTheOrderAndAnOuterOneTheRowsThatMakeNone) {
  const auto count_up = [](std::span<const Vector> arguments, std::size_t rows, std::size_t,
                           const TableFunction::Emit& emit) {
    for (std::uint32_t row = 0; row < rows; ++row) {
      for (std::int64_t number = 0; number < arguments[0].cells<std::int64_t>()[row]; ++number) {
        emit({Vector::repeating(Kind::int64, Value(number), 1)}, {&row, 1});
      }
    }
  };
  Random random(1);
  Table rows(200);
  for (Row& row : rows) row = {big(random.below(2) * random.below(5))};
  const Rel input = scan_table({Id::bigint}, rows, random);
  for (const bool is_outer : {false, true}) {
    Table expected;
    for (const Row& row : rows) {
      for (std::int64_t number = 0; number < row[0].as_long(); ++number) expected.push_back({row[0], Value(number)});
      if (is_outer && row[0].as_long() == 0) expected.push_back({row[0], Value()});
    }
    expect_rows(extend(input, op::Generate{std::make_shared<const TableFunction>(TableFunction{.run = count_up}),
                                           {input->columns[0].id},
                                           {new_column("number", Type::of(Id::bigint))},
                                           is_outer}),
                expected);
  }
}

TEST(Expand, GivesEveryVariantInAnOrderThatNoSettingChanges) {
  Random random(1);
  const Table rows = random_table({Id::bigint}, 5000, random, 1);
  const Rel input = scan_table({Id::bigint}, rows, random, 2);
  const Rel plan = extend(input, op::Expand{{{new_column("key", Type::of(Id::bigint)),
                                              {constant(Value(), SqlType(Id::bigint)), reference(input->columns[0])}}},
                                            2});
  Table expected;
  for (const Row& row : rows) expected.insert(expected.end(), {{row[0], Value()}, {row[0], row[0]}});
  expect_rows(extend(plan, op::Sort{by_ids({{0}, {1}}, plan)}), expected);
  expect_rows(plan, run(plan, ways_to_run().front()));
}

}  // namespace
}  // namespace galley::ordered
