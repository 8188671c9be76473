// Joins and aggregations over random tables, against plain loops.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "data/ordering.h"
#include "exec/keys.h"
#include "exec/profile.h"
#include "exec/step.h"
#include "functions/sql_aggregates.h"
#include "functions/sql_library.h"
#include "plan/builder.h"
#include "support/recording_console.h"
#include "support/seeds.h"

namespace galley {
namespace {

using Row = std::vector<Value>;
using Table = std::vector<Row>;
using Lines = std::vector<std::string>;
using JoinKind = op::Join::Kind;
using Nulls = op::Join::Key::Nulls;
using Id = SqlType::Id;

/// A table in three splits, with each row's number as its origin.
class TableSource final : public Source, public Locator {
 public:
  TableSource(const Table& table, const std::vector<Type>& types) : rows_{.rows = table.size()} {
    for (std::size_t column = 0; column < types.size(); ++column) {
      Row values;
      for (const Row& row : table) values.push_back(row[column]);
      rows_.columns.push_back(vector_of(types[column].kind, values));
      metadata_.fields.push_back({"", types[column]});
    }
    VectorWriter<Origin> origins(table.size());
    for (std::size_t row = 0; row < table.size(); ++row) origins[row] = {this, row};
    rows_.origins.push_back(origins.finish());
  }

  const SourceMetadata& metadata() const override { return metadata_; }
  std::string locate(std::uint64_t position) const override { return std::to_string(position); }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    struct Reader final : BatchReader {
      explicit Reader(Batch batch) : rows(std::move(batch)) {}
      std::optional<Batch> next() override { return std::exchange(rows, std::nullopt); }
      std::optional<Batch> rows;
    };
    struct Pass final : Scan {
      explicit Pass(Batch batch) : rows(std::move(batch)) {}
      const std::vector<Split>& splits() const override { return list; }
      std::unique_ptr<BatchReader> open(std::size_t split) override {
        const std::size_t begin = rows.rows * split / 3;
        return std::make_unique<Reader>(rows.slice(begin, rows.rows * (split + 1) / 3 - begin));
      }
      Batch rows;
      std::vector<Split> list{3};
    };
    return std::make_unique<Pass>(pick(rows_, request.fields));
  }

 private:
  SourceMetadata metadata_;
  Batch rows_;
};

Rel plan_of(const Table& table, const std::vector<Type>& types) {
  return scan_of(std::make_shared<TableSource>(table, types), "table");
}

std::string line_of(const Row& row) {
  std::string line;
  for (const Value& value : row) {
    line += value.is_null()     ? "NULL|"
            : value.is_string() ? formatted("'{}'|", value.as_string())
                                : formatted("{}:{}|", type_name(value.tag()), value.as_long());
  }
  return line;
}

struct Outcome {
  Lines rows;
  /// The label and the origins of each row.
  Lines places;
  Lines notes;
};

constexpr Settings roomy{.threads = 1, .batch_rows = 2048, .memory_limit = 1 << 30};
constexpr Settings tiny_batches{.threads = 3, .batch_rows = 3, .memory_limit = 1 << 30, .optimize = false};
constexpr Settings spilling{.threads = 2, .batch_rows = 100, .memory_limit = 1 << 30, .always_spills = true};
/// So little that shards are split again, and joined in blocks.
constexpr Settings starved{.threads = 2, .batch_rows = 64, .memory_limit = 1 << 15};

void add_notes(const Profile& profile, const Node& node, Lines& notes) {
  if (const auto entry = profile.of(node)) notes.append_range(entry->notes);
  for (const Rel& input : node.inputs) add_notes(profile, *input, notes);
}

Outcome run(const Rel& plan, const Settings& settings) {
  MemoryBudget budget(settings.memory_limit, settings.always_spills);
  RecordingConsole console;
  Profile profile;
  const Cancellation cancellation;
  Job job(settings, budget, console, cancellation, nullptr);
  job.record_into(profile);
  Outcome outcome;
  for (const std::vector<Batch>& morsel : gather(job, *plan, [](const Batch& chunk) { return detached(chunk); })) {
    for (const Batch& batch : morsel) {
      for (std::size_t at = 0; at < batch.rows; ++at) {
        Row row;
        for (const Vector& column : batch.columns) row.push_back(column.borrow(at));
        outcome.rows.push_back(line_of(row));
        outcome.places.push_back(formatted("{} {}", batch.label, batch.place_of(at)));
      }
    }
  }
  EXPECT_EQ(budget.used(), 0U);
  add_notes(profile, *plan, outcome.notes);
  return outcome;
}

bool has_note(const Outcome& outcome, std::string_view part) {
  return std::ranges::any_of(outcome.notes, [&](const std::string& note) { return note.contains(part); });
}

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

/// Checks the rows, and that no setting changes them or their order.
void expect_rows(const Rel& plan, const Table& expected, bool compares_places = false) {
  Lines lines;
  for (const Row& row : expected) lines.push_back(line_of(row));
  const Outcome first = run(plan, roomy);
  ASSERT_EQ(sorted(first.rows), sorted(lines));
  for (const Settings& settings : {tiny_batches, spilling, starved}) {
    const Outcome other = run(plan, settings);
    ASSERT_EQ(other.rows, first.rows) << "with batches of " << settings.batch_rows;
    ASSERT_TRUE(!compares_places || other.places == first.places) << "with batches of " << settings.batch_rows;
  }
}

/// A different value for each number, but for Booleans.
Value key_value(Kind kind, std::int32_t number, bool is_sparse) {
  const std::int64_t spread = is_sparse ? static_cast<std::int64_t>(scrambled(number)) : number * 3 - 7;
  switch (kind) {
    case Kind::boolean:
      return Value(number % 2 == 0);
    case Kind::int32:
      return Value(static_cast<std::int32_t>(spread));
    case Kind::int64:
      return Value(is_sparse && number == 1 ? static_cast<std::int64_t>(Keys::null_number) : spread);
    case Kind::float64:
      return Value(number == 0 ? std::nan("") : number == 1 ? -0.0 : number - 2.0);
    case Kind::int128:
      return box_int128(Int128{spread} * (number % 2 == 0 ? 1 : Int128{1} << 56));
    case Kind::string:
      return Value(number == 0 ? "" : std::string(number % 11, is_sparse ? '\xFF' : '\0') + std::to_string(number));
    default:
      return key_value(std::array{Kind::int32, Kind::int64, Kind::float64}[number % 3], number / 3, false);
  }
}

/// Makes tables of some keys and then an Integer.
struct Maker {
  Maker(Random& random, std::size_t keys)
      : random(random), values(std::array{1U, 4U, 30U, 2000U}[random.below(4)]), is_sparse(random.below(2) == 0) {
    for (std::size_t key = 0; key < keys; ++key) {
      types.push_back({random.below(3) == 0 ? Kind::int64 : static_cast<Kind>(random.below(8))});
    }
    types.push_back(Type::of(Id::integer));
  }

  Table table(std::size_t rows) {
    const std::uint32_t nulls = random.below(2);
    Table table(rows);
    for (Row& row : table) {
      const auto number = static_cast<std::int32_t>(random.below(values));
      for (const Type& type : std::span(types).first(types.size() - 1)) {
        row.push_back(random.below(8) < nulls ? Value()
                                              : key_value(type.kind, number + (random.below(9) == 0), is_sparse));
      }
      row.push_back(random.below(8) == 0 ? Value() : Value(static_cast<std::int32_t>(random.below(20))));
    }
    return table;
  }

  Random& random;
  std::uint32_t values;
  bool is_sparse;
  std::vector<Type> types;
};

/// The condition, if there is one, is that the left Integer is below the right one.
Value pair_matches(const op::Join& join, const Row& left, const Row& right) {
  for (std::size_t key = 0; key < join.keys.size(); ++key) {
    const bool has_null = left[key].is_null() || right[key].is_null();
    if (has_null && join.keys[key].nulls == Nulls::unknown) return {};
    if ((has_null && join.keys[key].nulls == Nulls::differ) || !same_value(left[key], right[key])) return Value(false);
  }
  if (!join.condition) return Value(true);
  return left.back().is_null() || right.back().is_null() ? Value()
                                                         : Value(left.back().as_int() < right.back().as_int());
}

/// Nothing if it must fail.
std::optional<Table> looped_join(const op::Join& join, const Table& lefts, const Table& rights, std::size_t width) {
  Table result;
  const auto add = [&](Row row, const Row& more) {
    row.append_range(more);
    result.push_back(std::move(row));
  };
  std::vector<bool> right_matched(rights.size());
  for (const Row& left : lefts) {
    std::size_t partners = 0;
    bool is_unknown = false;
    for (std::size_t at = 0; at < rights.size(); ++at) {
      const Value matches = pair_matches(join, left, rights[at]);
      is_unknown |= matches.is_null();
      if (!matches.as_bool()) continue;
      ++partners;
      right_matched[at] = true;
      if (join.gives_right()) add(left, rights[at]);
    }
    if (join.kind == JoinKind::left_single && partners > 1) return std::nullopt;
    if (join.kind == JoinKind::mark) {
      add(left, {partners == 0 && is_unknown ? Value() : Value(partners > 0)});
    } else if (partners == 0 ? join.keeps_unmatched_left() : join.kind == JoinKind::left_semi) {
      add(left, Row(join.gives_right() ? width : 0));
    }
  }
  for (std::size_t at = 0; at < rights.size(); ++at) {
    if (join.keeps_unmatched_right() && !right_matched[at]) add(Row(width), rights[at]);
  }
  return result;
}

void check_join(JoinKind kind, Nulls nulls, bool builds_left, bool has_condition, Random random) {
  const std::size_t keys = nulls == Nulls::unknown ? 1 : std::array{0, 1, 1, 1, 2, 3}[random.below(6)];
  Maker maker(random, keys);
  const std::uint32_t most_rows = keys == 0 || maker.values < 30 ? 70 : 400;
  const auto size = [&] { return random.below(5) == 0 ? random.below(2) : random.below(most_rows); };
  const Table lefts = maker.table(size());
  const Table rights = maker.table(kind == JoinKind::left_single ? size() / 20 : size());
  const Rel left = plan_of(lefts, maker.types);
  const Rel right = plan_of(rights, maker.types);

  op::Join step{.kind = kind, .builds_left = builds_left, .keeps_order = random.below(3) == 0};
  for (std::size_t key = 0; key < keys; ++key) {
    step.keys.push_back({left->columns[key].id, right->columns[key].id, key == 1 ? Nulls::match : nulls});
  }
  if (has_condition) {
    step.condition = compare(Meaning::less, reference(left->columns.back()), reference(right->columns.back()));
  }
  if (kind == JoinKind::mark) step.mark = new_column("mark", Type::of(Id::boolean));
  const Rel plan = join(step, left, right);
  if (const auto expected = looped_join(step, lefts, rights, keys + 1)) {
    return expect_rows(plan, *expected, step.keeps_order);
  }
  for (const Settings& settings : {roomy, tiny_batches, spilling, starved}) EXPECT_THROW(run(plan, settings), Error);
}

TEST(HashJoin, AgreesWithANestedLoop) {
  for (std::uint32_t seed = 0; seed < 8 * 3 * 2 * 2 * 8 && !HasFailure(); seed += seed_step) {
    const auto kind = static_cast<JoinKind>(seed % 8);
    const auto nulls = static_cast<Nulls>(seed / 8 % 3);
    const bool has_condition = seed / 48 % 2 == 1;
    if (nulls == Nulls::unknown && (kind != JoinKind::mark || has_condition)) continue;
    SCOPED_TRACE(seed);
    check_join(kind, nulls, seed / 24 % 2 == 1, has_condition, Random(seed));
  }
}

TEST(HashJoin, SharesALargeBuildSideAmongThreads) {
  Table table, expected;
  for (std::int32_t row = 0; row < 40'000; ++row)
    table.push_back({key_value(Kind::int64, row % 30'000, true), Value(row)});
  const Table few(table.begin() + 9'000, table.begin() + 11'000);
  for (const Row& row : few) {
    for (std::int32_t at = row[1].as_int(); at < 40'000; at += 30'000)
      expected.push_back({row[0], row[1], row[0], Value(at)});
  }
  const std::vector types{Type::of(Id::bigint), Type::of(Id::integer)};
  const Rel left = plan_of(few, types);
  const Rel right = plan_of(table, types);
  const Rel plan = join({.keys = {{left->columns[0].id, right->columns[0].id}}}, left, right);
  expect_rows(plan, expected);
  EXPECT_TRUE(has_note(run(plan, starved), "spilled"));
}

TEST(HashJoin, KeyFiltersThroughOtherJoinsChangeNoRow) {
  std::size_t filtered = 0;
  for (std::uint32_t seed = 0; seed < 600; seed += seed_step) {
    Random random(seed);
    Maker maker(random, 1);
    maker.values = 12;
    const auto leaf = [&] {
      const Rel scan = plan_of(maker.table(random.below(12)), maker.types);
      return random.below(4) > 0 ? scan : aggregate({.keys = {scan->columns[0].id}}, scan);
    };
    const auto joined = [&](const Rel& left, const Rel& right) {
      const auto any_key = [&](const Rel& side) {
        const auto is_key = [&](const Column& column) { return column.type == maker.types[0]; };
        const auto last = std::ranges::find_last_if(side->columns, is_key).begin();
        return random.below(2) == 0 ? side->columns.front().id : last->id;
      };
      op::Join step{.kind = static_cast<JoinKind>(random.below(6)),
                    .keys = {{any_key(left), any_key(right), static_cast<Nulls>(random.below(2))}},
                    .builds_left = random.below(2) == 0};
      return join(step, left, right);
    };
    Rel plan = leaf();
    for (int count = 0; count < 3; ++count) plan = random.below(2) == 0 ? joined(plan, leaf()) : joined(leaf(), plan);
    const Outcome outcome = run(plan, roomy);
    filtered += has_note(outcome, "dropped by join keys");
    ASSERT_EQ(sorted(outcome.rows), sorted(run(plan, tiny_batches).rows)) << "seed " << seed;
  }
  EXPECT_GT(filtered, 200U / seed_step);
}

AggregatePtr sum_of(SqlType type) {
  Registry registry;
  add_sql_sums(registry);
  return std::get<AggregatePtr>(
      (*registry.sql_functions.find("sum"))->resolve(std::array{SqlArgument{type}})->function);
}

Rel in_two_steps(op::Aggregate whole, const Rel& input) {
  op::Aggregate partial = whole;
  partial.step = op::Aggregate::Step::partial;
  whole.step = op::Aggregate::Step::final;
  for (std::size_t call = 0; call < whole.calls.size(); ++call) {
    partial.calls[call].column = new_column("state", {whole.calls[call].function->state});
    whole.calls[call].arguments = {partial.calls[call].column.id};
    whole.calls[call].filter.reset();
  }
  return aggregate(whole, aggregate(partial, input));
}

TEST(HashAggregate, AgreesWithAMap) {
  for (std::uint32_t seed = 0; seed < 120 && !HasFailure(); seed += seed_step) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::size_t keys = seed % 4;
    Maker maker(random, keys);
    Table table = maker.table(seed % 7 == 0 ? 0 : random.below(2500));
    if (seed % 8 == 1) {
      // Keys that ascend, to the end or not.
      const auto by_key = [](const Row& a, const Row& b) { return is_less(a[0], b[0]); };
      std::erase_if(table, [](const Row& row) { return row[0].is_null(); });
      std::sort(table.begin(), table.end() - (table.size() / 3) * random.below(2), by_key);
    }
    Rel input = plan_of(table, maker.types);
    const Column value = input->columns.back();
    const Column is_small =
        column_for(input, compare(Meaning::less, reference(value), constant(Value(5), Id::integer)), "small");

    op::Aggregate step{.keeps_order = true};
    for (std::size_t key = 0; key < keys; ++key) step.keys.push_back(input->columns[key].id);
    const auto add_call = [&](const AggregatePtr& function, std::vector<ColumnId> arguments) {
      step.calls.push_back({new_column("", function->result), function, std::move(arguments)});
    };
    add_call(kernels::sql_count(), {});
    add_call(kernels::sql_max(Id::integer), {value.id});
    add_call(sum_of(Id::integer), {value.id});
    step.calls.back().filter = is_small.id;

    std::map<std::string, Row> groups;
    if (keys == 0) groups[""] = {Value(std::int64_t{0}), Value(), Value()};
    for (Row row : table) {
      const Value number = std::exchange(row.back(), Value(std::int64_t{0}));
      row.resize(keys + 3);
      Row& group = groups.try_emplace(line_of({row.begin(), row.end() - 3}), row).first->second;
      group[keys] = Value(group[keys].as_long() + 1);
      if (is_less(group[keys + 1], number)) group[keys + 1] = number;
      if (!number.is_null() && number.as_int() < 5)
        group[keys + 2] = Value(group[keys + 2].as_long() + number.as_int());
    }
    Table expected;
    for (const auto& group : groups) expected.push_back(group.second);
    expect_rows(seed % 3 == 0 ? in_two_steps(step, input) : aggregate(step, input), expected, true);
  }
}

TEST(HashAggregate, SumsOfDoublesAreTheSameToTheLastBit) {
  Random random(1);
  Table table;
  for (std::int32_t row = 0; row < 90'000; ++row) {
    // The first split has few groups, the second many, and the third hardly any rows that share one.
    const std::uint32_t groups = std::array{5, 9'000, 200'000}[row / 30'000];
    table.push_back({Value(static_cast<std::int32_t>(random.below(groups))), Value(random.fraction())});
  }
  const Rel input = plan_of(table, {Type::of(Id::integer), Type::of(Id::double_precision)});
  const AggregatePtr sum = sum_of(Id::double_precision);
  const Rel plan = aggregate(
      {.keys = {input->columns[0].id}, .calls = {{new_column("", sum->result), sum, {input->columns[1].id}}}}, input);
  const Outcome first = run(plan, roomy);
  EXPECT_FALSE(has_note(first, "spilled"));
  EXPECT_TRUE(run(plan, tiny_batches).rows == first.rows);
  for (const Settings& settings : {spilling, starved}) {
    const Outcome other = run(plan, settings);
    EXPECT_TRUE(has_note(other, "spilled"));
    EXPECT_TRUE(other.rows == first.rows);
  }
}

}  // namespace
}  // namespace galley
