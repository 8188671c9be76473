#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/postgres_scan.h"
#include "connectors/postgres_splits.h"

namespace galley {
namespace {

using Relation = std::shared_ptr<const PostgresRelation>;

/// For a view, and for a table that has only been declared.
constexpr double guessed_rows = 100'000;

// What an index adds to the cost of a row, in nanoseconds: if the rows lie in its order, and if they lie anywhere.
constexpr double cost_in_stored_order = 2;
constexpr double cost_of_scattered_row = 40;
constexpr double cost_of_merging = 3;

std::string shortened(std::string text) {
  std::size_t most_bytes = 1000;
  if (text.size() <= most_bytes) return text;
  while (is_continuation(text[most_bytes])) --most_bytes;
  return text.substr(0, most_bytes) + "...";
}

std::vector<std::string> lines_for(const PostgresRelation& relation, const PostgresQuestion& question) {
  std::vector<PostgresTerm> terms;
  if (relation.described) {
    terms = relation.terms_in(*relation.described);
  } else {
    for (const auto& [name, type] : relation.fields) {
      terms.push_back({.sql = postgres_identifier(name), .type = type.sql});
    }
  }
  const PostgresSelect select =
      select_for(question, terms, relation.described ? relation.described->sql_name : relation.shards.table);
  const std::vector<SortedField>& order = question.request.order;
  std::vector<std::string> lines;
  for (const PostgresSelect& query : order.empty() ? std::vector{select} : cut_for_order(select, order, terms)) {
    lines.push_back(shortened(query.text()));
  }
  if (const std::size_t all = relation.shards.addresses.size(); all > 1) {
    lines.push_back(formatted("{} of {} shards", relation.shards_for(question.request.ranges).size(), all));
  }
  return lines;
}

/// The totals of each shard.
class GroupedSource final : public Source {
 public:
  GroupedSource(Relation relation, const Source& rows, const PartialAggregation& aggregation)
      : relation_(std::move(relation)), aggregation_(aggregation) {
    metadata_.summary = rows.metadata().summary;
    metadata_.has_definite_order = false;
    for (const std::size_t key : aggregation.keys) {
      metadata_.fields.push_back(relation_->fields[key]);
      keys_.push_back(rows.statistics(key));
      constexpr double guessed_groups = 200;
      rows_ *= std::max(keys_.back().distinct.value_or(guessed_groups), 1.0);
    }
    for (const PartialAggregation::Total& total : aggregation.totals) {
      metadata_.fields.push_back({formatted("total {}", metadata_.fields.size()), total.result});
    }
    rows_ =
        std::min(rows_ * static_cast<double>(relation_->shards_for(aggregation.ranges).size()), rows.estimated_rows());
    metadata_.bytes = static_cast<std::uint64_t>(rows_) * 8 * metadata_.fields.size();
  }

  const SourceMetadata& metadata() const override { return metadata_; }
  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return scan_postgres(*relation_, question(request));
  }
  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& sizes) const override {
    return divide_postgres(*relation_, question(request), sizes);
  }
  std::vector<std::string> describe(const ScanRequest& request) const override {
    return lines_for(*relation_, question(request));
  }
  double estimated_rows() const override { return rows_; }
  FieldStatistics statistics(std::size_t field) const override {
    return field < keys_.size() ? keys_[field] : FieldStatistics();
  }

 private:
  PostgresQuestion question(const ScanRequest& request) const { return PostgresQuestion::of(request, aggregation_); }

  Relation relation_;
  PartialAggregation aggregation_;
  SourceMetadata metadata_;
  std::vector<FieldStatistics> keys_;
  double rows_ = 1;
};

class PostgresSource final : public Source {
 public:
  PostgresSource(const SourceHandle& handle, Console& console)
      : relation_(std::make_shared<PostgresRelation>(handle, console)),
        shards_(static_cast<double>(relation_->shards.addresses.size())) {
    metadata_.fields.assign_range(relation_->fields | std::views::take(relation_->shown_fields));
    metadata_.declared = handle.columns.value_or(metadata_.fields | std::views::transform(&Field::name) |
                                                 std::ranges::to<std::vector>());
    const std::optional<PostgresTable>& table = relation_->described;
    const bool has_size = table && (table->bytes > 0 || table->can_be_locked);
    rows_ = (has_size ? table->rows : guessed_rows) * shards_;
    metadata_.bytes = static_cast<std::uint64_t>(has_size ? table->bytes * shards_ : rows_ * 80);
    metadata_.summary =
        formatted("{} on {}", relation_->shards.table,
                  shards_ == 1 ? relation_->shards.addresses[0].name() : formatted("{} shards", shards_));
    metadata_.has_definite_order = false;
  }

  const SourceMetadata& metadata() const override { return metadata_; }
  std::unique_ptr<Scan> scan(const ScanRequest& request) const override { return scan_postgres(*relation_, {request}); }
  std::optional<DividedScan> divide(const ScanRequest& request, const PartSizes& sizes) const override {
    return divide_postgres(*relation_, {request}, sizes);
  }
  std::vector<std::string> describe(const ScanRequest& request) const override {
    return lines_for(*relation_, {request});
  }

  bool enforces(const FieldRanges& ranges) const override {
    return is_sent_whole(ranges.values, type_of(ranges.field));
  }

  std::vector<OrderedScan> ordered_scans() const override {
    std::vector<OrderedScan> scans;
    if (!relation_->described) return scans;
    const PostgresTable& table = *relation_->described;
    std::vector<PostgresTerm> terms = relation_->terms_in(table);
    terms.resize(relation_->shown_fields);
    for (const std::vector<std::string>& index : table.indexes) {
      OrderedScan scan;
      for (const std::string& name : index) {
        const auto term = std::ranges::find(terms, name, &PostgresTerm::name);
        // An index has NULLs last. Only those of its first column can be fetched apart.
        if (term == terms.end() || !term->has_our_order || (!scan.order.empty() && !term->is_never_null)) break;
        scan.order.push_back({.field = static_cast<std::size_t>(term - terms.begin())});
      }
      if (scan.order.empty()) continue;
      const double correlation = table.column(index[0]).correlation.value_or(1);
      scan.cost_of_row = std::lerp(cost_of_scattered_row, cost_in_stored_order, correlation * correlation) +
                         (shards_ > 1 ? cost_of_merging : 0);
      scans.push_back(scan);
      for (SortedField& sorted : scan.order) sorted = {sorted.field, true, false};
      scans.push_back(std::move(scan));
    }
    return scans;
  }

  std::shared_ptr<const Source> grouped(const PartialAggregation& aggregation) const override {
    const auto is_nested = [&](std::size_t field) { return type_of(field).is_nested(); };
    const auto can_compute = [&](const PartialAggregation::Total& total) {
      return can_total(total, total.field ? type_of(*total.field) : SqlType());
    };
    if (std::ranges::any_of(aggregation.keys, is_nested) || !std::ranges::all_of(aggregation.totals, can_compute)) {
      return nullptr;
    }
    return std::make_shared<GroupedSource>(relation_, *this, aggregation);
  }

  double estimated_rows() const override { return rows_; }

  FieldStatistics statistics(std::size_t field) const override {
    if (!relation_->described) return {};
    const PostgresColumn& column = relation_->described->column(relation_->fields[field].name);
    FieldStatistics known{.null_share = column.null_share, .average_bytes = column.average_bytes};
    const bool is_shard_key = relation_->bounds && field == relation_->key_field;
    if (column.distinct < 0) known.distinct = -column.distinct * rows_;
    if (column.distinct > 0) known.distinct = column.distinct * (is_shard_key ? shards_ : 1);
    // One shard's least and greatest say little about the others'.
    if (shards_ == 1 && !column.quantiles.empty() && column.type.sql() == type_of(field)) {
      known.least = column.quantiles.front();
      known.greatest = column.quantiles.back();
    }
    return known;
  }

 private:
  SqlType type_of(std::size_t field) const { return relation_->fields[field].type.sql; }

  Relation relation_;
  double shards_;
  double rows_ = 0;
  SourceMetadata metadata_;
};

}  // namespace

void add_postgres_input(Registry& registry) {
  registry.add(InputAdapter{
      .name = "postgres",
      .doc = "Reads a table or a view of PostgreSQL with its types, from one database or from several that are its "
             "shards.",
      .type = RecordType::columnar,
      .options = PostgresRelation::options(),
      .open = [](const SourceHandle& handle,
                 Console& console) { return std::make_shared<PostgresSource>(handle, console); },
      .list_data_sets = [](const std::string&, const Options&) -> std::vector<InputAdapter::Part> {
        throw Error(Code::script, "postgres reads one table, so the name cannot have a *");
      },
      .needs_path = false,
  });
}

}  // namespace galley
