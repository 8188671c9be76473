#include "optimizer/source_rules.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "functions/sql_aggregates.h"
#include "functions/sql_logic.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Total = PartialAggregation::Total;
using Standard = AggregateFunction::Standard;

std::optional<std::size_t> field_of(const op::Scan& scan, ColumnId id) {
  const auto field = std::ranges::find(scan.fields, id, [](const op::Scan::Field& own) { return own.column.id; });
  return field == scan.fields.end() ? std::nullopt : std::optional(field->place);
}

bool is_dealt(const Node& node, const op::Scan& scan) {
  return scan.partitions > 1 && has_column(node, scan.partition.id);
}

/// The scan of a node that gives just the rows that its source does.
const op::Scan* plain_scan(const Node& node) {
  const auto* scan = node.as<op::Scan>();
  if (!scan || !scan->conditions.empty() || !scan->boxes.empty() || scan->limit || is_dealt(node, *scan))
    return nullptr;
  const auto is_enforced = [&](const FieldRanges& ranges) { return scan->source->enforces(ranges); };
  return std::ranges::all_of(scan->ranges, is_enforced) ? scan : nullptr;
}

bool starts_with(const std::vector<SortedField>& order, const std::vector<SortedField>& start) {
  return std::ranges::starts_with(order, start, [](const SortedField& a, const SortedField& b) {
    return a.field == b.field && a.descending == b.descending && a.nulls_first == b.nulls_first;
  });
}

/// Nothing if the source does not have the order.
std::optional<double> cost_of_row(const Source& source, const std::vector<SortedField>& order) {
  std::optional<double> least;
  for (const OrderedScan& offer : source.ordered_scans()) {
    if (starts_with(offer.order, order)) least = std::min(offer.cost_of_row, least.value_or(offer.cost_of_row));
  }
  return least;
}

std::optional<op::Scan> in_order(op::Scan scan, const Order& order) {
  if (order.empty()) return scan;
  if (scan.source->ordered_scans().empty()) return std::nullopt;
  for (const SortKey& key : order) {
    const std::optional<std::size_t> field = field_of(scan, key.column);
    if (!field) return std::nullopt;
    scan.order.push_back({*field, key.descending, key.nulls_first});
  }
  return cost_of_row(*scan.source, scan.order) ? std::optional(std::move(scan)) : std::nullopt;
}

/// The node over an input that need give only its first rows in an order. Null if its source cannot be told so.
Rel over_first_rows(const Rel& node, const Order& order, std::uint64_t rows) {
  const Rel& input = node->input();
  Rel limited;
  if (input->as<op::Project>() && !is_random(input->op)) {
    limited = over_first_rows(input, order, rows);
  } else if (const op::Scan* const whole = plain_scan(*input)) {
    if (std::optional<op::Scan> scan = in_order(*whole, order)) {
      scan->limit = rows;
      limited = make_node(*std::move(scan), {}, input->columns);
    }
  }
  return limited ? with_inputs(node, {limited}) : nullptr;
}

Rel limit_into_source(const Match& match, const op::Limit& limit) {
  const std::optional<std::uint64_t> rows = rows_read(limit);
  return rows ? over_first_rows(match.node, {}, *rows) : nullptr;
}

Rel top_rows_from_source(const Match& match, const op::Sort& sort) {
  return sort.limit ? over_first_rows(match.node, sort.order, *sort.limit) : nullptr;
}

/// Takes an aggregation apart: the source's totals, the engine's totals of those, and the results that follow.
class Completion {
 public:
  explicit Completion(const op::Scan& scan) : scan_(scan), partial_{.ranges = scan.ranges} {
    for (const op::Scan::Field& field : scan.fields) fields_.emplace(field.column.id, &field);
  }

  // These two are false for what a source cannot be asked.

  bool add_key(ColumnId id) {
    const op::Scan::Field* const field = fields_[id];
    if (!field) return false;
    partial_.keys.push_back(field->place);
    columns_.push_back(field->column);
    final_.keys.push_back(id);
    return true;
  }

  bool add_call(const op::Aggregate::Call& whole) {
    const auto field = whole.arguments.empty() ? std::nullopt : field_of(scan_, whole.arguments[0]);
    if (whole.filter || whole.arguments.size() != std::size_t{field.has_value()}) return false;
    const ExprPtr result = result_of(whole.function, field);
    if (result) results_.definitions.push_back({whole.column, result});
    return result != nullptr;
  }

  /// Null if the source declines.
  Rel plan() const {
    op::Scan scan{.source = scan_.source->grouped(partial_),
                  .description = scan_.description,
                  .partition = scan_.partition,
                  .source_hash = scan_.source_hash,
                  .wants_origins = false};
    if (!scan.source) return nullptr;
    for (const Column& column : columns_) scan.fields.push_back({column, scan.fields.size()});
    const Rel totals = aggregate(final_, make_node(std::move(scan), {}, columns_));
    return results_.definitions.empty() ? totals : extend(totals, results_);
  }

 private:
  ExprPtr result_of(const AggregatePtr& function, std::optional<std::size_t> field) {
    if (function->meaning == AggregateFunction::Meaning::count && function->result.sql) return count(field);
    if (function->standard == Standard::none) return nullptr;
    const SqlType type = scan_.source->metadata().fields[*field].type.sql;
    if (!type) return nullptr;
    if (function->standard == Standard::least) return total({Total::Of::least, field, Type::of(type)}, function);
    if (function->standard == Standard::greatest) return total({Total::Of::greatest, field, Type::of(type)}, function);
    if (!type.is_numeric()) return nullptr;
    const SqlType wide = kernels::type_of_subtotal(type);
    const ExprPtr sum = total({Total::Of::sum, field, Type::of(wide)}, kernels::sql_sum(wide));
    if (function->standard == Standard::sum) return call(kernels::sum_from_total(type), {sum});
    return call(kernels::mean_from_total(type), {sum, count(field)});
  }

  ExprPtr count(std::optional<std::size_t> field) {
    const ExprPtr sum = total({Total::Of::count, field, Type::of(Id::bigint)}, kernels::sql_sum(Id::bigint));
    return never_null(call(kernels::sql_coalesce(Id::bigint), {sum, constant(Value(std::int64_t{0}), Id::bigint)}));
  }

  ExprPtr total(const Total& part, const AggregatePtr& of_parts) {
    const auto is_same = [&](const Total& other) { return other.of == part.of && other.field == part.field; };
    const std::size_t place = std::ranges::find_if(partial_.totals, is_same) - partial_.totals.begin();
    if (place == partial_.totals.size()) {
      partial_.totals.push_back(part);
      columns_.push_back(new_column("subtotal", part.result));
      final_.calls.push_back({new_column("total", of_parts->result), of_parts, {columns_.back().id}});
    }
    return reference(final_.calls[place].column);
  }

  const op::Scan& scan_;
  std::unordered_map<ColumnId, const op::Scan::Field*> fields_;
  PartialAggregation partial_;
  /// The grouped source's.
  std::vector<Column> columns_;
  op::Aggregate final_;
  op::Project results_;
};

/// Whether a key is known to leave nearly as many groups as there are rows. We make those faster than a database.
bool has_many_groups(const op::Scan& scan, const op::Aggregate& whole) {
  constexpr double many = 100'000;
  return std::ranges::any_of(whole.keys, [&](ColumnId key) {
    const double values = scan.source->statistics(*field_of(scan, key)).distinct.value_or(0);
    return values > std::max(many, scan.source->estimated_rows() / 2);
  });
}

Rel aggregate_in_source(const Match& match, const op::Aggregate& whole) {
  const op::Scan* const scan = plain_scan(*match.input());
  if (!scan || whole.keeps_order || (whole.keys.empty() && whole.calls.empty())) return nullptr;
  Completion completion(*scan);
  if (!std::ranges::all_of(whole.keys, [&](ColumnId key) { return completion.add_key(key); })) return nullptr;
  if (!std::ranges::all_of(whole.calls, [&](const auto& call) { return completion.add_call(call); })) return nullptr;
  const Rel plan = completion.plan();
  return plan && !has_many_groups(*scan, whole) ? plan : nullptr;
}

}  // namespace

Rules source_rules() {
  return {
      rule("LimitIntoSource", limit_into_source),
      rule("TopRowsFromSource", top_rows_from_source),
      rule("AggregateInSource", aggregate_in_source),
  };
}

void ordered_scan(const Demand& demand, std::vector<Candidate>& candidates) {
  const auto* plain = demand.node->as<op::Scan>();
  if (!plain || !demand.planning.pushes_down || demand.wanted.order.empty()) return;
  if (plain->limit || is_dealt(*demand.node, *plain)) return;
  if (std::optional<op::Scan> scan = in_order(*plain, demand.wanted.order)) candidates.push_back({*std::move(scan)});
}

Order order_of(const op::Scan& scan) {
  Order order;
  for (const auto& [place, descending, nulls_first] : scan.order) {
    order.push_back(
        {std::ranges::find(scan.fields, place, &op::Scan::Field::place)->column.id, descending, nulls_first});
  }
  return order;
}

double cost_of_order(const op::Scan& scan) {
  return scan.order.empty() ? 0 : cost_of_row(*scan.source, scan.order).value_or(0);
}

}  // namespace galley
