// The spatial join and its nearest partners, against plain loops.
#include "functions/geodesy.h"
#include "functions/spatial_predicates.h"
#include "functions/sql_logic.h"
#include "optimizer/optimizer.h"
#include "support/ordered_plans.h"
#include "support/random_places.h"
#include "support/seeds.h"

namespace galley {
namespace {

using namespace ordered;
using namespace places;
using JoinKind = op::Join::Kind;

enum Place : std::size_t { number, latitude, longitude, metres, shape };
const std::vector<SqlType> types{Id::bigint, Id::double_precision, Id::double_precision, Id::double_precision,
                                 Id::geometry};

double hard_metres(Random& random) {
  return one_of(random,
                {0.0, 1.0, 1.0, 300.0, 300.0, 5e4, 3e6, 1.2e7, 1.99e7, 20'003'931.0, infinity, not_a_number, -1.0});
}

Geometry hard_shape(Random& random, double spread) {
  const auto polygon = [&] {
    const std::uint32_t corners = one_of(random, {4U, 9U, 9U, 9U, 9U, 9U, 200U});
    return wrapped(
        star_polygon(random, hard_position(random, spread), spread * one_of(random, {0.3, 1.0, 3.0}), corners));
  };
  switch (random.below(20)) {
    case 0:
      return Geometry::polygon({{{-180, -90}, {180, -90}, {180, 90}, {-180, 90}, {-180, -90}}});
    case 1:
      return one_of(random, {Geometry::polygon({}), Geometry::point({0, 0}),
                             Geometry{Geometry::Form::line, {{{-1, 0}, {1, 0}}}}});
    case 2:
    case 3:
      return {Geometry::Form::multi_polygon, {}, {polygon(), polygon(), polygon()}};
    default:
      return polygon();
  }
}

Table hard_table(Random& random, std::size_t rows, double spread, bool has_shapes) {
  Table table;
  for (std::size_t row = 0; row < rows; ++row) {
    const Position position = hard_position(random, spread);
    table.push_back({big(row), Value(position.latitude), Value(position.longitude), Value(hard_metres(random)),
                     has_shapes ? Value(wkb_of(hard_shape(random, spread))) : Value()});
    if (random.below(8) == 0) table.back()[1 + random.below(4)] = Value();
  }
  return table;
}

double metres_apart(const Row& a, const Row& b) {
  const auto position = [](const Row& row) -> Position {
    if (row[latitude].is_null() || row[longitude].is_null()) return {not_a_number, not_a_number};
    return {.longitude = row[longitude].as_double(), .latitude = row[latitude].as_double()};
  };
  return metres_between(position(a), position(b));
}

/// Two tables, and a condition between them both as an expression and as plain code.
struct Problem {
  Problem(Random& random, bool has_shapes, std::uint32_t most_left, std::uint32_t most_right) {
    const double spread = one_of(random, {1e-5, 0.003, 0.5, 20.0});
    for (const std::size_t side : {0, 1}) {
      const std::uint32_t rows =
          random.below(12) == 0 ? random.below(2) : random.below(side == 0 ? most_left : most_right);
      tables[side] = hard_table(random, rows, spread, has_shapes);
      plans[side] = scan_table(types, tables[side], random);
    }
  }

  ExprPtr column(std::size_t side, Place place) const { return reference(plans[side]->columns[place]); }

  void ask_cover(std::size_t side) {
    condition =
        call(kernels::covers_point(), {column(side, shape), column(1 - side, latitude), column(1 - side, longitude)});
    holds = [side](const Row& left, const Row& right) {
      const Row& area = side == 0 ? left : right;
      const Row& point = side == 0 ? right : left;
      return !area[shape].is_null() && !point[latitude].is_null() && !point[longitude].is_null() &&
             covers(area[shape].as_string(), {point[longitude].as_double(), point[latitude].as_double()});
    };
  }

  /// The distance is `limit`, or else that of the rows on `side`.
  void ask_distance(std::size_t first, std::size_t side, std::optional<double> limit) {
    condition = call(
        kernels::within_distance(),
        {column(first, latitude), column(first, longitude), column(1 - first, latitude), column(1 - first, longitude),
         limit ? constant(Value(*limit), Id::double_precision) : column(side, metres)});
    holds = [side, limit](const Row& left, const Row& right) {
      const Value most = limit ? Value(*limit) : (side == 0 ? left : right)[metres];
      return !most.is_null() && metres_apart(left, right) <= most.as_double();
    };
  }

  /// The join, giving the numbers of its rows and what it defines.
  Rel plan_of(op::Join step) const {
    step.method = op::Join::Method::spatial;
    std::vector columns{plans[0]->columns[number]};
    if (step.gives_right()) columns.push_back(plans[1]->columns[number]);
    columns.append_range(defined_columns(step));
    return select(join(step, plans[0], plans[1]), columns);
  }

  std::array<Table, 2> tables;
  std::array<Rel, 2> plans;
  ExprPtr condition;
  std::function<bool(const Row&, const Row&)> holds;
};

using Lines = std::vector<std::string>;

Lines lines_of(const Table& table) {
  Lines lines;
  for (const Row& row : table) {
    lines.emplace_back();
    for (const Value& value : row) lines.back() += shown(value) + " ";
  }
  return lines;
}

/// The last has so little memory that the held rows are joined in many blocks.
const std::vector<Settings> ways{{.threads = 1, .batch_rows = 2048, .memory_limit = 1 << 30},
                                 {.threads = 3, .batch_rows = 3, .memory_limit = 1 << 30},
                                 {.threads = 2, .batch_rows = 100, .memory_limit = 1 << 30, .always_spills = true},
                                 {.threads = 2, .batch_rows = 16, .memory_limit = 1 << 14}};

/// In the order of the left rows and then of the right ones.
Table looped_join(const op::Join& step, const Problem& problem) {
  Table result;
  std::vector<bool> is_matched(problem.tables[1].size());
  for (const Row& left : problem.tables[0]) {
    bool has_partner = false;
    for (const Row& right : problem.tables[1]) {
      if (!problem.holds(left, right)) continue;
      has_partner = is_matched[right[number].as_long()] = true;
      if (step.gives_right()) result.push_back({left[number], right[number]});
    }
    if (step.mark) {
      result.push_back({left[number], Value(has_partner)});
    } else if (has_partner ? step.kind == JoinKind::left_semi : step.keeps_unmatched_left()) {
      result.push_back(step.gives_right() ? Row{left[number], Value()} : Row{left[number]});
    }
  }
  for (std::size_t row = 0; row < is_matched.size(); ++row) {
    if (step.keeps_unmatched_right() && !is_matched[row]) result.push_back({Value(), big(row)});
  }
  return result;
}

void check_join(op::Join step, Problem problem, bool has_more) {
  step.condition = problem.condition;
  if (has_more) {
    step.condition =
        all_of({step.condition, compare(Meaning::less, problem.column(0, number), problem.column(1, number))});
    problem.holds = [holds = problem.holds](const Row& left, const Row& right) {
      return left[number].as_long() < right[number].as_long() && holds(left, right);
    };
  }
  if (step.kind == JoinKind::mark) {
    step.mark = new_column("mark", Type::of(Id::boolean));
    Conditions tests = conjuncts_of(step.condition);
    tests[0] = call(kernels::sql_is_true(), {tests[0]});
    step.condition = all_of(tests);
  }
  const Rel plan = problem.plan_of(step);
  Lines expected = lines_of(looped_join(step, problem));
  const Lines first = lines_of(run(plan, ways[0]));
  for (const Settings& way : ways | std::views::drop(1)) ASSERT_EQ(lines_of(run(plan, way)), first) << way.batch_rows;
  if (!step.builds_left) {
    ASSERT_EQ(first, expected);
  }
  std::ranges::sort(expected);
  for (Lines found : {first, lines_of(run_on_workers(optimize(plan, {.workers = 3}).plan, ways[0], 3))}) {
    std::ranges::sort(found);
    ASSERT_EQ(found, expected);
  }
}

TEST(SpatialJoin, AgreesWithANestedLoop) {
  using enum JoinKind;
  constexpr std::array kinds{inner, left, right, full, left_anti, left_semi, mark};
  for (std::uint32_t seed = 0; seed < kinds.size() * 2 * 5 * 3 && !HasFailure(); seed += seed_step) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::uint32_t form = seed / 14 % 5;
    Problem problem(random, form < 2, 90, 90);
    if (form < 2) {
      problem.ask_cover(form);
    } else {
      problem.ask_distance(random.below(2), form % 2, form == 4 ? std::optional(hard_metres(random)) : std::nullopt);
    }
    check_join({.kind = kinds[seed % 7], .builds_left = seed / 7 % 2 == 1}, problem, seed / 70 == 1);
  }
}

TEST(SpatialJoin, BuildsALargeIndexOnAllThreads) {
  Random random(3);
  Problem problem(random, false, 1, 1);
  problem.tables = {hard_table(random, 8, 2, false), hard_table(random, 10'000, 2, false)};
  for (const std::size_t side : {0, 1}) problem.plans[side] = scan_table(types, problem.tables[side], random);
  problem.ask_distance(0, 0, 60'000);
  const op::Join step{.condition = problem.condition};
  const Lines expected = lines_of(looped_join(step, problem));
  EXPECT_GT(expected.size(), 100U);
  EXPECT_EQ(lines_of(run(problem.plan_of(step), ways[1])), expected);
}

TEST(SpatialJoin, FindsASecondRowOfAScalarSubquery) {
  Random random;
  Problem problem(random, false, 1, 1);
  const Row here{big(0), Value(1.0), Value(2.0), Value(), Value()};
  problem.plans = {scan_table(types, {here}, random), scan_table(types, {here, here}, random)};
  problem.ask_distance(0, 0, 0);
  for (const bool builds_left : {false, true}) {
    const Rel plan =
        problem.plan_of({.kind = JoinKind::left_single, .condition = problem.condition, .builds_left = builds_left});
    for (const Settings& way : ways) EXPECT_THROW(run(plan, way), Error);
  }
}

Table looped_nearest(const Problem& problem, std::uint32_t count, double limit) {
  Table result;
  for (const Row& left : problem.tables[0]) {
    std::vector<std::pair<double, std::int64_t>> near;
    for (const Row& right : problem.tables[1]) {
      if (const double apart = metres_apart(left, right); apart <= limit)
        near.emplace_back(apart, right[number].as_long());
    }
    std::ranges::sort(near);
    for (std::int32_t rank = 0; const auto& [apart, row] : near | std::views::take(count))
      result.push_back({left[number], Value(row), Value(++rank)});
  }
  return result;
}

TEST(NearestJoin, AgreesWithASortOfAllPairs) {
  for (std::uint32_t seed = 0; seed < 80; seed += seed_step) {
    Random random(seed);
    Problem problem(random, false, 40, seed % 4 == 0 ? 6 : 400);
    const double limit = seed % 2 == 0 ? infinity : hard_metres(random);
    problem.ask_distance(0, 0, limit);
    const op::Join::Nearest nearest{one_of(random, {1U, 1U, 3U, 70U}),
                                    new_column("rank", Type::of(Id::integer, false))};
    const Rel plan = problem.plan_of({.condition = problem.condition, .nearest = nearest});
    const Lines expected = lines_of(looped_nearest(problem, nearest.count, limit));
    for (const Settings& way : ways)
      ASSERT_EQ(lines_of(run(plan, way)), expected) << "seed " << seed << ", " << way.batch_rows;
    ASSERT_EQ(lines_of(run_on_workers(optimize(plan, {.workers = 3}).plan, ways[0], 3)), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace galley
