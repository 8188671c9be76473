#include <thread>

#include "support/ordered_plans.h"
#include "support/seeds.h"

namespace galley::ordered {
namespace {

struct SortCase {
  SortCase(std::uint64_t seed, std::size_t most_rows, std::size_t splits = 7) : random(seed) {
    for (ColumnId key = 0, keys = 1 + random.below(3); key < keys; ++key) {
      types.push_back(key_types()[(seed + key * random.below(9)) % key_types().size()]);
      order.push_back({key, random.below(2) == 0, random.below(2) == 0});
    }
    types.emplace_back(Id::bigint);
    const std::size_t count = seed % 5 == 0 ? random.below(30) : most_rows;
    rows = random_table(types, count, random, std::array{2U, 9U, 51U, 100'000U, 100'001U}[random.below(5)]);
    input = scan_table(types, rows, random, splits);
  }

  Random random;
  std::vector<SqlType> types;
  Order order;
  Table rows;
  Rel input;
};

TEST(Sort, IsStableForEveryKindOfKey) {
  for (std::uint64_t seed = 0; seed < 90; seed += seed_step) {
    SCOPED_TRACE(seed);
    const SortCase test(seed, 1200);
    expect_rows(extend(test.input, op::Sort{by_ids(test.order, test.input)}), sorted(test.rows, test.order));
  }
}

TEST(Sort, SharesLargeInputsAmongThreadsAndMergesManyRuns) {
  for (const std::uint64_t seed : {2, 14}) {
    SCOPED_TRACE(seed);
    const SortCase test(seed, 70'000, 150);
    expect_rows(extend(test.input, op::Sort{by_ids(test.order, test.input)}), sorted(test.rows, test.order));
  }
}

TEST(Sort, WithALimitGivesTheFirstRowsOfTheStableOrder) {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    SortCase test(seed, 5000);
    const std::size_t limit = std::array{0U, 1U, 10U, 10U, 700U, 9000U}[test.random.below(6)];
    Table expected = sorted(test.rows, test.order);
    expected.resize(std::min(limit, expected.size()));
    expect_rows(extend(test.input, op::Sort{by_ids(test.order, test.input), limit}), expected);
  }
}

TEST(Sort, WithALimitNeedsLittleMemoryEvenIfEachRowIsANewBest) {
  const Rel input = scan_made({Id::bigint}, 1, [](std::size_t, std::size_t batch) {
    Table rows;
    for (std::size_t row = 0; batch < 300 && row < 1000; ++row) rows.push_back({big(1000 * batch + row)});
    return rows;
  });
  const Settings settings{.threads = 2, .batch_rows = 2048, .memory_limit = 1 << 20};
  for (const auto limit : {std::optional<std::uint64_t>(2), std::optional<std::uint64_t>()}) {
    const Rel plan = extend(input, op::Sort{by_ids({{0, true}}, input), limit});
    Profile profile;
    EXPECT_EQ(run(plan, settings, &profile)[1][0].as_long(), 299'998);
    EXPECT_EQ(profile.of(*input).value_or(Profile::Entry()).rows, 300'000);
    EXPECT_EQ(profile.of(*plan).value_or(Profile::Entry()).notes.empty(), limit.has_value());
  }
}

TEST(Limit, GivesARangeOfTheInput) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    SortCase test(seed, 300);
    Rel plan = test.input;
    for (std::uint64_t depth = 0; depth <= seed % 2; ++depth) {
      op::Limit limit{.offset = test.random.below(2) * test.random.below(200)};
      if (test.random.below(4) > 0) limit.count = test.random.below(250);
      plan = extend(plan, limit);
      test.rows = test.rows | std::views::drop(limit.offset) | std::views::take(limit.count.value_or(300)) |
                  std::ranges::to<Table>();
    }
    expect_rows(plan, test.rows);
  }
}

TEST(Limit, StopsAnEndlessInput) {
  const Rel endless = scan_made(
      {Id::bigint}, 50, [](std::size_t split, std::size_t batch) { return Table{{big(1000 * split + batch)}}; });
  expect_rows(extend(endless, op::Limit{5, 2}), {{big(5)}, {big(6)}});
}

TEST(Limit, MeetsOnlyTheErrorsBeforeIt) {
  // The first split is slow, so that other threads fail long before it is done.
  const Rel input = scan_made({Id::bigint}, 9, [](std::size_t split, std::size_t batch) {
    if (split >= 2) throw Error(Code::data, "split {} is bad", split);
    if (split == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    return batch < 3 ? Table{{big(3 * split + batch)}} : Table();
  });
  expect_rows(extend(input, op::Limit{4, 2}), {{big(4)}, {big(5)}});
  expect_rows(extend(extend(input, op::Limit{1, 100}), op::Limit{4, 1}), {{big(5)}});
  expect_error(extend(input, op::Limit{4, 3}), "split 2 is bad");
}

TEST(Sorted, FindsAMisplacedRowWhereverItIs) {
  Random random(1);
  Table rows;
  for (std::size_t row = 0; row < 20; ++row) rows.push_back({big(row / 4), big(100 - row)});
  const auto checked = [&](const Table& table) {
    const Rel input = scan_table({Id::bigint, Id::bigint}, table, random);
    return extend(input, op::Sorted{by_ids({{0}, {1, true}}, input)});
  };
  expect_rows(checked(rows), rows);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    Table swapped = rows;
    std::swap(swapped[row - 1], swapped[row]);
    expect_error(checked(swapped), formatted("c0 = {}, c1 = {} comes after c0 = {}, c1 = {}", (row - 1) / 4, 101 - row,
                                             row / 4, 100 - row));
  }
}

TEST(Cluster, PutsPartitionsInOrderAndGroupsAsTheyFirstCame) {
  Random random(1);
  Table rows = random_table({Id::string, Id::bigint}, 30'000, random, 500);
  for (Row& row : rows) row.emplace_back(static_cast<std::int32_t>(2 * random.below(3)));
  const Rel input = scan_table({Id::string, Id::bigint, Id::integer}, rows, random);
  Table expected = sorted(rows, {{2}});
  expect_rows(extend(input, op::Cluster{input->columns[2].id}), expected);

  const Table by_group = sorted(rows, {{2}, {0}});
  const auto is_before = [](const Row& a, const Row& b) { return compare_rows({{2}, {0}}, a, b) < 0; };
  for (Row& row : expected) row.push_back((*std::ranges::lower_bound(by_group, row, is_before))[1]);
  expected = sorted(expected, {{2}, {3}});
  for (Row& row : expected) row.pop_back();
  expect_rows(extend(input, op::Cluster{input->columns[2].id, input->columns[0].id}), expected);
}

Rel moved(const Rel& input, Distribution::Form form, std::vector<ColumnId> columns = {}, Order order = {}) {
  return extend(input, op::Exchange{{form, std::move(columns)}, std::move(order)});
}

TEST(Exchange, KeepsAnOrderAndLosesNoRow) {
  using enum Distribution::Form;
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(seed);
    SortCase test(seed, 500);
    test.order.push_back({static_cast<ColumnId>(test.order.size())});
    const Order order = by_ids(test.order, test.input);
    const Rel spread = extend(moved(test.input, hashed, {order[0].column}), op::Sort{order});
    expect_rows(moved(spread, single, {}, order), sorted(test.rows, test.order), 3);
  }
}

TEST(Exchange, PutsEqualKeysOnOneWorker) {
  using enum Distribution::Form;
  for (std::uint64_t seed = 1; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const SortCase test(seed, 500);
    const Order order = by_ids({{0}}, test.input);
    const Rel spread = extend(moved(test.input, hashed, {order[0].column}), op::Sort{order});
    const Rel distinct = aggregate({.keys = {order[0].column}, .method = op::Aggregate::Method::streaming}, spread);
    Table expected;
    for (const Row& row : sorted(test.rows, {{0}})) {
      if (expected.empty() || compare_rows({{0}}, expected.back(), row) != 0) expected.push_back({row[0]});
    }
    expect_rows(moved(distinct, single, {}, order), expected, 4);
  }
}

}  // namespace
}  // namespace galley::ordered
