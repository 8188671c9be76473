#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/random.h"
#include "cluster/local_cluster.h"
#include "data/ordering.h"
#include "data/value_text.h"
#include "exec/profile.h"
#include "exec/step.h"
#include "plan/builder.h"
#include "session/builtins.h"
#include "support/recording_console.h"

// Plans over made-up rows, to be compared with plain code in every way that they can run.
namespace galley::ordered {

using Row = std::vector<Value>;
using Table = std::vector<Row>;
using Id = SqlType::Id;

/// Each split gives the batches that a function makes for it, from the split's and the batch's number.
class MadeSource final : public Source {
 public:
  using Make = std::function<std::optional<Table>(std::size_t split, std::size_t batch)>;

  MadeSource(const std::vector<SqlType>& types, std::size_t splits, Make make)
      : splits_(splits), make_(std::move(make)) {
    for (const SqlType type : types)
      metadata_.fields.push_back({formatted("c{}", metadata_.fields.size()), Type::of(type)});
  }

  const SourceMetadata& metadata() const override { return metadata_; }
  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return std::make_unique<Pass>(*this, request.fields);
  }

 private:
  struct Reader final : BatchReader {
    Reader(const MadeSource& source, std::vector<std::size_t> fields, std::size_t split)
        : source(source), fields(std::move(fields)), split(split) {}

    std::optional<Batch> next() override {
      const std::optional<Table> rows = source.make_(split, batches++);
      if (!rows || rows->empty()) return std::nullopt;
      Batch batch{.rows = rows->size()};
      for (const Field& field : source.metadata_.fields) {
        Row values;
        for (const Row& row : *rows) values.push_back(row[batch.columns.size()]);
        batch.columns.push_back(vector_of(field.type.kind, values));
      }
      return pick(batch, fields);
    }

    const MadeSource& source;
    std::vector<std::size_t> fields;
    std::size_t split;
    std::size_t batches = 0;
  };

  struct Pass final : Scan {
    Pass(const MadeSource& source, std::vector<std::size_t> fields) : source(source), fields(std::move(fields)) {}
    const std::vector<Split>& splits() const override { return source.splits_; }
    std::unique_ptr<BatchReader> open(std::size_t split) override {
      return std::make_unique<Reader>(source, fields, split);
    }

    const MadeSource& source;
    std::vector<std::size_t> fields;
  };

  SourceMetadata metadata_;
  std::vector<Split> splits_;
  Make make_;
};

inline Rel scan_made(const std::vector<SqlType>& types, std::size_t splits, MadeSource::Make make) {
  return scan_of(std::make_shared<MadeSource>(types, splits, std::move(make)), "made");
}

/// The rows in splits of uneven sizes, some of them empty.
inline Rel scan_table(const std::vector<SqlType>& types, const Table& rows, Random& random, std::size_t splits = 7) {
  std::vector<std::uint32_t> cuts{0, static_cast<std::uint32_t>(rows.size())};
  while (cuts.size() <= splits) cuts.push_back(random.below(4) == 0 ? cuts.back() : random.below(cuts[1] + 1));
  std::ranges::sort(cuts);
  return scan_made(types, splits, [rows, cuts](std::size_t split, std::size_t batch) {
    return batch == 0 ? Table(rows.begin() + cuts[split], rows.begin() + cuts[split + 1]) : Table();
  });
}

inline Value big(std::size_t number) { return Value(static_cast<std::int64_t>(number)); }

inline const std::vector<SqlType>& key_types() {
  static const std::vector<SqlType> types{Id::boolean,
                                          Id::integer,
                                          Id::bigint,
                                          Id::double_precision,
                                          SqlType::decimal(38, 0),
                                          Id::string,
                                          Id::binary,
                                          SqlType::array(Id::string),
                                          SqlType::array(Id::double_precision)};
  return types;
}

/// One of about `variety` values, with those at the edges of the type. STRINGs are long, and BINARYs short.
inline Value random_value(SqlType type, Random& random, std::uint32_t variety) {
  if (random.below(10) == 0) return {};
  const std::uint32_t choice = random.below(variety);
  Random bits(choice);
  const auto number = static_cast<std::int64_t>(bits.next()) >> (variety % 2 == 0 ? 52 : bits.below(64));
  if (type.is(Id::boolean)) return Value(choice % 2 == 0);
  if (type.is(Id::integer)) return Value(static_cast<std::int32_t>(number));
  if (type.is(Id::bigint)) return Value(number);
  if (type.is(Id::decimal)) return box_int128(Int128{number} * (variety % 3 == 0 ? 1 : Int128{1} << bits.below(62)));
  if (type.is(Id::double_precision)) {
    using Limits = std::numeric_limits<double>;
    constexpr std::array edges{
        0.0, -0.0, Limits::quiet_NaN(), -Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()};
    return Value(choice < edges.size() ? edges[choice] : static_cast<double>(number) / 8);
  }
  if (type.is(Id::array)) {
    Row items(bits.below(4));
    for (Value& item : items) item = random_value(type.element(), bits, 9);
    return Value::array(std::move(items));
  }
  std::string text(type.is(Id::string) ? 6 * bits.below(4) : 0, 'p');
  for (std::uint32_t left = bits.below(8); left > 0; --left) text += std::array{'\0', '\1', 'p', '\xff'}[bits.below(4)];
  return Value(text);
}

/// Its last column numbers the rows.
inline Table random_table(const std::vector<SqlType>& types, std::size_t rows, Random& random, std::uint32_t variety) {
  Table table(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const SqlType type : std::span(types).first(types.size() - 1))
      table[row].push_back(random_value(type, random, variety));
    table[row].push_back(big(row));
  }
  return table;
}

/// An order whose columns are places in a row.
inline int compare_rows(const Order& order, const Row& a, const Row& b) {
  for (const auto& [place, descending, nulls_first] : order) {
    if (a[place].is_null() != b[place].is_null()) return a[place].is_null() == nulls_first ? -1 : 1;
    const auto sign = compare_values(a[place], b[place]);
    if (sign != 0) return (sign < 0) != descending ? -1 : 1;
  }
  return 0;
}

inline Table sorted(Table rows, const Order& order) {
  std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) { return compare_rows(order, a, b) < 0; });
  return rows;
}

inline Order by_ids(Order order, const Rel& plan) {
  for (SortKey& key : order) key.column = plan->columns[key.column].id;
  return order;
}

/// An aggregate of BIGINTs that tells which it has seen, and in what order: a polynomial hash and its power.
class Fingerprint final : public Accumulator {
 public:
  static constexpr std::int64_t of_nothing = 1;

  static std::int64_t of(std::int64_t value) { return value % modulus << 32 | 48271; }

  static std::int64_t joined(std::int64_t a, std::int64_t b) {
    const std::int64_t power = b & modulus;
    return ((a >> 32) * power + (b >> 32)) % modulus << 32 | (a & modulus) * power % modulus;
  }

  static AggregatePtr function() {
    return std::make_shared<const AggregateFunction>("fingerprint", Type::of(Id::bigint), Kind::int64,
                                                     AggregateFunction::Meaning::ordered,
                                                     [] { return std::make_unique<Fingerprint>(); });
  }

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    states_.resize(count, of_nothing);
    for (std::size_t row = 0; row < groups.size(); ++row)
      extend(groups[row], of(arguments[0].cells<std::int64_t>()[row]));
  }
  void merge(Rows groups, std::size_t count, const Vector& states) override {
    states_.resize(count, of_nothing);
    for (std::size_t row = 0; row < groups.size(); ++row) extend(groups[row], states.cells<std::int64_t>()[row]);
  }
  Vector state() override {
    VectorWriter<std::int64_t> out(states_.size());
    std::ranges::copy(states_, out.cells());
    return out.finish();
  }
  Vector finish() override { return state(); }
  std::size_t bytes() const override { return states_.size() * sizeof(std::int64_t); }

 private:
  static constexpr std::int64_t modulus = 0x7fffffff;

  void extend(std::uint32_t group, std::int64_t state) { states_.at(group) = joined(states_.at(group), state); }

  std::vector<std::int64_t> states_;
};

inline std::vector<Settings> ways_to_run() {
  constexpr std::size_t plenty = std::size_t{1} << 32;
  return {{.threads = 1, .batch_rows = 2048, .memory_limit = plenty},
          {.threads = 4, .batch_rows = 3, .memory_limit = plenty},
          {.threads = 3, .batch_rows = 100, .memory_limit = plenty, .always_spills = true},
          {.threads = 2, .batch_rows = 2048, .memory_limit = 3 << 20}};
}

inline Table run(const Rel& plan, const Settings& settings, Profile* profile = nullptr) {
  MemoryBudget budget(settings.memory_limit, settings.always_spills);
  RecordingConsole console;
  const Cancellation cancellation;
  Table table;
  {
    Job job(settings, budget, console, cancellation, nullptr);
    if (profile) job.record_into(*profile);
    for (const Batch& batch : gather(job, *plan, [](const Batch& rows) { return detached(rows); }) | std::views::join) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        table.emplace_back();
        for (const Vector& column : batch.columns) {
          const Value borrowed = column.borrow(row);
          table.back().push_back(borrowed);
        }
      }
    }
  }
  EXPECT_EQ(budget.used(), 0);
  return table;
}

inline Table run_on_workers(const Rel& plan, Settings settings, std::size_t workers) {
  const Cancellation cancellation;
  const LocalCluster cluster(workers, settings, builtin_registry(), cancellation);
  settings.cluster = cluster.get();
  return run(plan, settings);
}

inline void expect_rows(const Rel& plan, const Table& expected, std::size_t workers = 1) {
  for (const Settings& settings : ways_to_run()) {
    SCOPED_TRACE(formatted("{} threads, batches of {}", settings.threads, settings.batch_rows));
    const Table actual = workers > 1 ? run_on_workers(plan, settings, workers) : run(plan, settings);
    ASSERT_EQ(actual.size(), expected.size());
    for (std::size_t row = 0; row < actual.size(); ++row) {
      ASSERT_EQ(actual[row].size(), expected[row].size());
      for (std::size_t column = 0; column < actual[row].size(); ++column) {
        ASSERT_TRUE(compare_values(actual[row][column], expected[row][column]) == 0)
            << "row " << row << ", column " << column << ": " << shown(actual[row][column]) << " for "
            << shown(expected[row][column]);
      }
    }
  }
}

inline void expect_error(const Rel& plan, std::string_view text) {
  for (const Settings& settings : ways_to_run()) {
    try {
      run(plan, settings);
      ADD_FAILURE() << "no error";
    } catch (const Error& error) {
      EXPECT_TRUE(error.report().contains(text)) << error.report();
    }
  }
}

}  // namespace galley::ordered
