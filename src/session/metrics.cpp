#include "session/metrics.h"

#include <map>

#include "functions/aggregates.h"

namespace galley {
namespace {

constexpr Type text{Kind::string, false};
constexpr Type integer{Kind::int32, false};

/// For each count of records, the number of values that have it.
using Histogram = std::map<std::int64_t, std::int64_t>;

std::vector<Field> with_measures(std::vector<Field> fields) {
  fields.insert(fields.end(), {{"_counter", text},
                               {"_total", {Kind::int64, false}},
                               {"_unique", integer},
                               {"_average", {Kind::float64, false}},
                               {"_median", {Kind::float64, false}}});
  return fields;
}

double nth_count(const Histogram& histogram, std::int64_t place) {
  for (const auto& [count, values] : histogram) {
    place -= values;
    if (place < 0) return static_cast<double>(count);
  }
  return 0;
}

std::vector<Value> measures_of(const Histogram& histogram, std::string_view counter) {
  std::int64_t total = 0;
  std::int64_t unique = 0;
  for (const auto& [count, values] : histogram) {
    total += count * values;
    unique += values;
  }
  const double average = unique == 0 ? 0 : static_cast<double>(total) / static_cast<double>(unique);
  const double median = (nth_count(histogram, (unique - 1) / 2) + nth_count(histogram, unique / 2)) / 2;
  return {Value(counter), Value(total), Value(static_cast<std::int32_t>(unique)), Value(average), Value(median)};
}

}  // namespace

Stream Metrics::summary() const {
  return stream_of_rows("_metrics", with_measures({{"_name", text}, {"_type", text}, {"_parts", integer}}), rows_);
}

void Metrics::analyze(Stream stream, const ExprPtr& value, const std::string& counter) {
  const Value name{std::string_view(stream.name)};
  std::vector row{name, name, Value(type_name(stream.type)), Value(stream.partitions)};
  stream.partition = stream.define("partition", constant(Value(0)));
  stream.partitions = 1;
  row.append_range(measure(std::move(stream), value, counter).front());
  rows_.push_back(std::move(row));
}

Stream Metrics::analyze_partitions(Stream stream, const ExprPtr& value, const std::string& counter) const {
  std::string name = "_metrics_" + stream.name;
  std::vector<std::vector<Value>> rows = measure(std::move(stream), value, counter);
  for (std::int32_t partition = 0; std::vector<Value>& row : rows) row.insert(row.begin(), 2, Value(partition++));
  return stream_of_rows(std::move(name), with_measures({{"_part", integer}}), rows);
}

std::vector<std::vector<Value>> Metrics::measure(Stream stream, const ExprPtr& value,
                                                 const std::string& counter) const {
  const AggregatePtr& count = kernels::count_rows();
  const Column records = new_column("records", count->result);
  const Column counted = stream.define("value", value);
  stream.aggregate({stream.partition, counted}, {{records, count, {}}});
  stream.aggregate({stream.partition, records}, {{new_column("values", count->result), count, {}}});

  std::vector<Histogram> histograms(static_cast<std::size_t>(stream.partitions));
  for (const Batch& batch : collect_(stream.plan)) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const auto cell = [&](std::size_t column) { return batch.columns[column].borrow(row).as_long(); };
      histograms[cell(0)][cell(1)] = cell(2);
    }
  }
  std::vector<std::vector<Value>> rows;
  rows.reserve(histograms.size());
  for (const Histogram& histogram : histograms) rows.push_back(measures_of(histogram, counter));
  return rows;
}

}  // namespace galley
