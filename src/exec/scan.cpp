#include <algorithm>

#include "base/java_hash.h"
#include "base/ledger.h"
#include "base/progress.h"
#include "eval/evaluator.h"
#include "exec/coalescing.h"
#include "exec/dealer.h"
#include "exec/operators.h"
#include "exec/read_ahead.h"
#include "exec/step.h"
#include "plan/range_text.h"

namespace galley {
namespace {

class ConditionTest final : public RowTest {
 public:
  ConditionTest(ExprPtr condition, const std::vector<Column>& fields)
      : condition_(std::move(condition), places_by_id(fields)) {}

  Vector test(std::span<const Vector> fields, std::size_t rows) override {
    return condition_.run({.rows = rows, .columns = {fields.begin(), fields.end()}});
  }

 private:
  Evaluator condition_;
};

/// Counts the rows that another test drops.
class CountingTest final : public RowTest {
 public:
  CountingTest(std::unique_ptr<RowTest> test, std::atomic<std::size_t>& dropped)
      : test_(std::move(test)), dropped_(dropped) {}

  Vector test(std::span<const Vector> fields, std::size_t rows) override {
    Vector passes = test_->test(fields, rows);
    std::uint32_t passing = 0;
    for (const std::uint8_t cell : std::span(passes.cells<std::uint8_t>(), rows)) passing += cell;
    dropped_.fetch_add(rows - passing, std::memory_order_relaxed);
    return passes;
  }

 private:
  std::unique_ptr<RowTest> test_;
  std::atomic<std::size_t>& dropped_;
};

ScanFilter filter_for(const ExprPtr& condition, const op::Scan& scan) {
  ColumnSet read;
  add_columns_of(*condition, read);
  ScanFilter filter;
  std::vector<Column> columns;
  for (const op::Scan::Field& field : scan.fields) {
    if (!read.contains(field.column.id)) continue;
    filter.fields.push_back(field.place);
    columns.push_back(field.column);
  }
  filter.make_test = [condition, columns] { return std::make_unique<ConditionTest>(condition, columns); };
  return filter;
}

/// Applies the filters that the source does not, to the batches of one split.
class OwnFilters {
 public:
  OwnFilters(const std::vector<ScanFilter>& filters, const std::vector<std::size_t>& fields) {
    for (const ScanFilter& filter : filters) {
      tests_.push_back({filter.make_test()});
      for (const std::size_t field : filter.fields) {
        tests_.back().places.push_back(std::ranges::find(fields, field) - fields.begin());
      }
    }
  }

  /// The rows of `output` for which those of `fields` pass.
  Batch apply(const Batch& fields, Batch output) {
    std::vector<std::uint32_t> rows;
    for (const auto& [test, places] : tests_) {
      Batch given = pick(fields, places);
      given.origins.clear();
      if (!rows.empty()) given = take(given, rows);
      std::vector<std::uint32_t> passing = true_rows(test->test(given.columns, given.rows));
      if (passing.empty()) return {};
      if (passing.size() == given.rows) continue;
      if (!rows.empty()) std::ranges::transform(passing, passing.begin(), [&](std::uint32_t at) { return rows[at]; });
      rows = std::move(passing);
    }
    return rows.empty() ? std::move(output) : take(output, rows);
  }

 private:
  struct Test {
    std::unique_ptr<RowTest> test;
    std::vector<std::size_t> places;
  };

  std::vector<Test> tests_;
};

class Scanner {
 public:
  Scanner(Job& job, const Node& node, const op::Scan& scan)
      : job_(job), node_(node), scan_(scan), wanted_(ids_of(node.columns)) {
    request_.ranges = scan.ranges;
    request_.boxes = scan.boxes;
    request_.order = scan.order;
    request_.limit = scan.limit;
    request_.check = [&job] { job.check(); };
    request_.wants_origins = scan.wants_origins;
    for (const ExprPtr& condition : scan.conditions) add_filter(filter_for(condition, scan));
    for (const auto& [filter, range] : job.key_filters(node)) {
      if (range) request_.ranges.push_back(*range);
      if (!filter.make_test) continue;
      add_filter({filter.fields, [this, make_test = filter.make_test] {
                    return std::make_unique<CountingTest>(make_test(), dropped_by_keys_);
                  }});
    }
    std::vector<Column> columns;
    for (const op::Scan::Field& field : scan.fields) {
      const auto reads = [&](const ScanFilter& filter) { return std::ranges::contains(filter.fields, field.place); };
      if (!wanted_.contains(field.column.id) && std::ranges::none_of(own_filters_, reads)) continue;
      request_.fields.push_back(field.place);
      columns.push_back(field.column);
    }
    columns.insert(columns.end(), {scan.partition, scan.source_hash});
    output_ = places_of(node.columns, columns);
  }

  std::size_t run(const Outlet& out) {
    const std::unique_ptr<Scan> pass = scan_.source->scan(request_);
    const std::vector<Split>& splits = pass->splits();
    const bool is_filtered = !request_.filters.empty() || !own_filters_.empty();
    std::atomic<std::uint64_t> rows_read = 0;
    enter(0);
    job_.parallel_for(splits.size(), [&](std::size_t index) {
      // Nothing may fail before this, as the next split can be waiting for it.
      std::unique_ptr<BatchReader> reader = pass->open(index);
      if (splits.size() < job_.settings().threads && reader->is_stream()) reader = read_ahead(std::move(reader));
      const std::unique_ptr<Inlet> inlet = is_filtered ? coalescing(job_, out(index)) : out(index);
      enter(rows_read += read(*reader, splits, index, *inlet));
      inlet->close();
    });
    pass->finish();
    if (std::string report = pass->report(); !report.empty()) job_.note(node_, std::move(report));
    for (const auto& [field, values] : std::span(request_.ranges).subspan(scan_.ranges.size())) {
      job_.note(node_, "range from a join: " + range_text(scan_.source->metadata().fields[field], values));
    }
    if (dropped_by_keys_ > 0)
      job_.note(node_, formatted("{} rows or dictionary entries dropped by join keys", dropped_by_keys_.load()));
    return splits.size();
  }

 private:
  void add_filter(ScanFilter filter) {
    const bool is_offered = scan_.source->metadata().applies_filters && !filter.fields.empty();
    (is_offered ? request_.filters : own_filters_).push_back(std::move(filter));
  }

  void enter(std::uint64_t rows_so_far) const {
    if (Ledger* const ledger = job_.console().ledger())
      ledger->count({.rows_read = {{scan_.description, {{scan_.first_split, rows_so_far}}}}});
  }

  /// Gives the number of rows that the source has given.
  std::uint64_t read(BatchReader& reader, const std::vector<Split>& splits, std::size_t index, Inlet& inlet) const {
    const Split& split = splits[index];
    const bool has_own_partitions = scan_.source->metadata().own_partitions.has_value();
    const std::uint64_t label = scan_.first_split + index;
    Dealer dealer(scan_.partitions, label,
                  scan_.all_splits.value_or(splits.size()) >= 8 * static_cast<std::size_t>(scan_.partitions));
    OwnFilters filters(own_filters_, request_.fields);
    Progress* const progress = job_.console().progress();
    std::uint64_t rows = 0;
    for (bool first = true; std::optional<Batch> batch = reader.next(); first = false) {
      if (!first) job_.check();
      rows += batch->rows;
      if (progress) progress->add_read(batch->rows, 0);
      const auto same = [&](std::int32_t value) { return Vector::repeating(Kind::int32, Value(value), batch->rows); };
      batch->columns.push_back(!wanted_.contains(scan_.partition.id) ? Vector()
                               : has_own_partitions                  ? same(split.partition)
                                                                     : dealer.deal(batch->rows));
      batch->columns.push_back(wanted_.contains(scan_.source_hash.id) ? same(java_hash(std::string_view(split.uri)))
                                                                      : Vector());
      batch->label = label;
      if (!scan_.wants_origins) batch->origins.clear();
      job_.emit(filters.apply(*batch, pick(*batch, output_)), inlet);
    }
    if (progress) progress->add_read(0, scan_.source->metadata().bytes / splits.size());
    return rows;
  }

  Job& job_;
  const Node& node_;
  const op::Scan& scan_;
  const ColumnSet wanted_;
  ScanRequest request_;
  std::vector<ScanFilter> own_filters_;
  std::vector<std::size_t> output_;
  std::atomic<std::size_t> dropped_by_keys_ = 0;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Scan& scan, const Outlet& out) {
  return Scanner(job, node, scan).run(out);
}

std::size_t run_operator(Job& job, const Node& node, const op::Values& values, const Outlet& out) {
  const Batch rows = pick(values.rows, places_of(node.columns, values.columns));
  job.make_morsels(out, 1, [&](std::size_t, Inlet& inlet) { job.emit(rows, inlet); });
  return 1;
}

}  // namespace galley
