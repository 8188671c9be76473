#include <algorithm>
#include <cmath>
#include <ranges>

#include "data/ordering.h"
#include "optimizer/selectivity.h"

namespace galley {
namespace {

/// For a column of which nothing is known. Keys are what is asked about most, and they have many values.
ColumnEstimate guessed(double rows) { return {std::max(rows / 10, std::min(rows, 200.0))}; }

/// Of the columns of the node's inputs. A column of an outer query has one value at a time.
EstimateOf of_inputs(const Rel& node, Metadata& metadata) {
  return [&node, &metadata](ColumnId id) {
    const auto input = std::ranges::find_if(node->inputs, [&](const Rel& other) { return has_column(*other, id); });
    return input == node->inputs.end() ? ColumnEstimate{} : metadata.column(*input, id);
  };
}

ColumnEstimate of_field(const Source& source, std::size_t place) {
  const double rows = std::max(source.estimated_rows(), 1.0);
  const FieldStatistics known = source.statistics(place);
  const Kind kind = source.metadata().fields[place].type.kind;
  return {std::max(known.distinct.value_or(guessed(rows).distinct), 1.0), known.null_share,
          as_double(known.least, kind), as_double(known.greatest, kind)};
}

/// Those that the source gives, before the scan's conditions.
double rows_in_ranges(const op::Scan& scan) {
  double rows = scan.source->estimated_rows();
  for (const FieldRanges& ranges : scan.ranges) {
    if (scan.source->enforces(ranges)) rows *= share_in(ranges.values, of_field(*scan.source, ranges.field));
  }
  return rows;
}

/// Among those rows.
EstimateOf of_fields(const op::Scan& scan) {
  return [&scan](ColumnId id) {
    const auto field = std::ranges::find(scan.fields, id, [](const op::Scan::Field& other) { return other.column.id; });
    if (field == scan.fields.end()) return ColumnEstimate{static_cast<double>(scan.partitions)};
    ColumnEstimate estimate = of_field(*scan.source, field->place);
    for (const FieldRanges& ranges : scan.ranges) {
      if (ranges.field != field->place || !scan.source->enforces(ranges)) continue;
      estimate.distinct = std::max(estimate.distinct * share_in(ranges.values, estimate), 1.0);
      estimate = within(estimate, ranges.values);
    }
    return estimate;
  };
}

ColumnEstimate of_cells(const Vector& cells) {
  constexpr std::size_t most_looked_at = 1000;
  const std::size_t count = std::min(cells.size(), most_looked_at);
  std::vector<Value> values;
  for (std::size_t row = 0; row < count; ++row) {
    if (!cells.is_null(row)) values.push_back(cells.borrow(row));
  }
  if (values.empty() || cells.kind() == Kind::any) return guessed(static_cast<double>(cells.size()));
  std::ranges::sort(values, is_less<Value>);
  ColumnEstimate estimate{0, 1 - static_cast<double>(values.size()) / static_cast<double>(count),
                          as_double(values.front(), cells.kind()), as_double(values.back(), cells.kind())};
  const auto distinct = std::ranges::unique(values, is_equal<Value>).begin() - values.begin();
  estimate.distinct = static_cast<double>(distinct * cells.size()) / static_cast<double>(count);
  return estimate;
}

double rows_of_join(const Rel& node, const op::Join& join, Metadata& metadata) {
  const double left = metadata.rows(node->inputs[0]);
  const double right = metadata.rows(node->inputs[1]);
  std::vector<KeyEstimate> keys;
  for (const op::Join::Key& key : join.keys | std::views::take(most_parts_estimated)) {
    keys.push_back(
        {metadata.column(node->inputs[0], key.left).distinct, metadata.column(node->inputs[1], key.right).distinct});
  }
  if (join.nearest) return left * std::min<double>(join.nearest->count, right);
  const double residual = selectivity(conjuncts_of(join.condition), of_inputs(node, metadata), left * right);
  return left * rows_for_each_left(join.kind, keys, left, right, residual);
}

double groups_of(const Rel& input, const std::vector<ColumnId>& keys, Metadata& metadata) {
  const double rows = metadata.rows(input);
  if (metadata.facts(input).is_unique_in(ColumnSet(std::from_range, keys))) return rows;
  std::vector<double> counts;
  for (const ColumnId key : keys | std::views::take(most_parts_estimated))
    counts.push_back(metadata.column(input, key).distinct);
  // Keys tend to go together, so each counts for less than the one before.
  std::ranges::sort(counts, std::greater());
  double groups = 1;
  for (double weight = 1; const double count : counts) {
    groups *= std::pow(count, weight);
    weight /= 2;
  }
  return std::min(groups, rows);
}

class StandardEstimates final : public MetadataProvider {
 public:
  std::optional<double> rows(const Rel& node, Metadata& metadata) const override {
    const auto input = [&] { return metadata.rows(node->input()); };
    const auto at_most = [&](std::optional<std::uint64_t> count) {
      return count ? std::min(input(), static_cast<double>(*count)) : input();
    };
    return std::visit(Overloaded{
                          [&](const op::Scan& scan) {
                            const double rows = rows_in_ranges(scan);
                            const Conditions conditions = conjuncts_of(all_of(scan.conditions));
                            return rows * selectivity(conditions, of_fields(scan), std::max(rows, 1.0));
                          },
                          [&](const op::Values& values) { return static_cast<double>(values.rows.rows); },
                          [&](const op::Kept& kept) { return metadata.rows(kept.named); },
                          [&](const op::Filter& filter) {
                            return input() *
                                   selectivity(conjuncts_of(filter.condition), of_inputs(node, metadata), input());
                          },
                          [&](const op::Union&) {
                            double rows = 0;
                            for (const Rel& member : node->inputs) rows += metadata.rows(member);
                            return rows;
                          },
                          [&](const op::Join& join) { return rows_of_join(node, join, metadata); },
                          [&](const op::Aggregate& aggregate) {
                            return aggregate.keys.empty() ? 1 : groups_of(node->input(), aggregate.keys, metadata);
                          },
                          [&](const op::Expand& expand) { return input() * static_cast<double>(expand.variants); },
                          [&](const op::Generate& generate) { return input() * generate.function->usual_rows; },
                          [&](const op::Sample& sample) { return at_most(sample.count); },
                          [&](const op::Sort& sort) { return at_most(sort.limit); },
                          [&](const op::Limit& limit) { return at_most(limit.count); },
                          [&](const auto&) { return input(); },
                      },
                      node->op);
  }

  std::optional<ColumnEstimate> column(const Rel& node, ColumnId id, Metadata& metadata) const override {
    const double rows = metadata.rows(node);
    const auto passed_on = [&] {
      const auto input = std::ranges::find_if(node->inputs, [&](const Rel& other) { return has_column(*other, id); });
      if (input == node->inputs.end()) return ColumnEstimate{rows};
      ColumnEstimate estimate = metadata.column(*input, id);
      const double before = metadata.rows(*input);
      if (!node->as<op::Aggregate>()) estimate.distinct = distinct_in_share(estimate.distinct, before, rows / before);
      return estimate;
    };
    return std::visit(
        Overloaded{
            [&](const op::Scan& scan) {
              const double all = std::max(rows_in_ranges(scan), 1.0);
              const Conditions conditions = conjuncts_of(all_of(scan.conditions));
              return narrowed(of_fields(scan)(id), id, conditions, all, rows / all);
            },
            [&](const op::Values& values) { return of_cells(values.rows.columns[place_of(id, values.columns)]); },
            [&](const op::Kept& kept) { return metadata.column(kept.named, id); },
            [&](const op::Filter& filter) {
              const double before = metadata.rows(node->input());
              return narrowed(of_inputs(node, metadata)(id), id, conjuncts_of(filter.condition), before, rows / before);
            },
            [&](const op::Project& project) {
              const auto made =
                  std::ranges::find(project.definitions, id, [](const auto& other) { return other.column.id; });
              if (made == project.definitions.end()) return of_inputs(node, metadata)(id);
              return estimate_of(*made->expr, [&](ColumnId read) { return metadata.column(node, read); }, rows);
            },
            [&](const op::Union& both) {
              const auto output =
                  std::ranges::find(both.outputs, id, [](const auto& other) { return other.column.id; });
              ColumnEstimate estimate;
              for (const auto& [member, source] : std::views::zip(node->inputs, output->sources)) {
                estimate.distinct = std::max(estimate.distinct, metadata.column(member, source).distinct);
              }
              return estimate;
            },
            [&](const op::Expand& expand) {
              const auto output =
                  std::ranges::find(expand.outputs, id, [](const auto& other) { return other.column.id; });
              if (output == expand.outputs.end()) return passed_on();
              ColumnEstimate estimate{static_cast<double>(expand.variants)};
              for (const ExprPtr& value : output->values) {
                estimate.distinct =
                    std::max(estimate.distinct, estimate_of(*value, of_inputs(node, metadata), rows).distinct);
              }
              return estimate;
            },
            [&](const op::Join& join) {
              ColumnEstimate estimate = passed_on();
              if (join.kind != op::Join::Kind::inner && join.kind != op::Join::Kind::left_semi) return estimate;
              for (const op::Join::Key& key : join.keys) {
                if (key.left != id && key.right != id) continue;
                const ColumnEstimate other = of_inputs(node, metadata)(key.left == id ? key.right : key.left);
                estimate.distinct = std::min(estimate.distinct, other.distinct);
              }
              return estimate;
            },
            [&](const auto&) { return passed_on(); },
        },
        node->op);
  }
};

}  // namespace

std::shared_ptr<const MetadataProvider> standard_estimates() { return std::make_shared<StandardEstimates>(); }

}  // namespace galley
