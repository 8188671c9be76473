#include "connectors/postgres_splits.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "data/ordering.h"
#include "formats/exact_text.h"

namespace galley {
namespace {

constexpr std::size_t most_splits = 4096;
/// Rows that are wider count as several.
constexpr double usual_row_bytes = 160;
constexpr double least_stored_row_bytes = 28;
constexpr double page_bytes = 8192;
/// With less, each range of the key would visit most pages of the table.
constexpr double least_correlation = 0.9;

double number_after(std::string_view label, std::string_view text) {
  const std::size_t at = text.rfind(label);
  return at == std::string_view::npos ? 0 : std::strtod(text.data() + at + label.size(), nullptr);
}

std::size_t count_of_splits(const PostgresSelect& select, const PostgresCutting& cutting) {
  const auto split_rows = static_cast<double>(cutting.relation.split_rows);
  if (select.limit || cutting.table.bytes < split_rows * least_stored_row_bytes) return 1;
  const PostgresResult plan = cutting.connection.query("EXPLAIN " + select.text());
  const std::string_view top = plan.text(0, 0);
  const double rows = number_after(" rows=", top) * std::max(number_after(" width=", top) / usual_row_bytes, 1.0);
  return static_cast<std::size_t>(std::clamp<double>(std::round(rows / split_rows), 1, most_splits));
}

bool counts_in_steps(const PostgresTerm& term) {
  return term.has_our_order && (term.type.kind() == Kind::int32 || term.type.kind() == Kind::int64);
}

/// Ascending values of a field that `counts_in_steps`, which cut its rows into about `count` equal parts.
std::vector<Value> cuts_of(std::size_t field, std::size_t count, const PostgresCutting& cutting) {
  const PostgresTerm& key = cutting.terms[field];
  PostgresSelect ends{.terms = {{.sql = formatted("min({})", key.sql)}, {.sql = formatted("max({})", key.sql)}},
                      .table = cutting.table.sql_name};
  for (const FieldRanges& ranges : cutting.request.ranges) {
    if (ranges.field == field) ends.conditions.push_back(key.condition(ranges.values));
  }
  const PostgresResult found = cutting.connection.query(ends.text());
  const std::optional<Value> least = read_exactly(found.text(0, 0), {key.type});
  const std::optional<Value> greatest = read_exactly(found.text(0, 1), {key.type});

  std::vector<std::int64_t> marks;
  if (least) marks.push_back(least->as_long());
  for (const Value& value : cutting.table.column(key.name).quantiles) {
    if ((!least || is_less(*least, value)) && (!greatest || is_less(value, *greatest)))
      marks.push_back(value.as_long());
  }
  if (greatest) marks.push_back(greatest->as_long());

  std::vector<Value> cuts;
  for (std::size_t cut = 1; cut < count && marks.size() > 1; ++cut) {
    const std::size_t steps = cut * (marks.size() - 1), mark = steps / count;
    const Int128 at = marks[mark] + (Int128{marks[mark + 1]} - marks[mark]) * (steps % count) / count;
    Value value =
        key.type.kind() == Kind::int32 ? Value(static_cast<std::int32_t>(at)) : Value(static_cast<std::int64_t>(at));
    if (cuts.empty() || is_less(cuts.back(), value)) cuts.push_back(std::move(value));
  }
  return cuts;
}

/// The rows between the cuts, and then those where the key is NULL.
std::vector<PostgresSelect> cut_at(const std::vector<Value>& cuts, const PostgresSelect& select,
                                   const PostgresTerm& key) {
  if (cuts.empty() && key.is_never_null) return {select};
  std::vector<PostgresSelect> queries;
  for (std::size_t i = 0; i <= cuts.size(); ++i) {
    const Interval range{
        .low = i > 0 ? cuts[i - 1] : Value(), .high = i < cuts.size() ? cuts[i] : Value(), .has_high = false};
    queries.push_back(select.where(key.condition(ValueSet({range}))));
  }
  if (!key.is_never_null) queries.push_back(select.where(key.condition(ValueSet({}, true))));
  return queries;
}

std::vector<PostgresSelect> cut_in_order(const std::vector<Value>& cuts, PostgresSelect select,
                                         const std::vector<SortedField>& order,
                                         const std::vector<PostgresTerm>& terms) {
  for (const auto& [field, descending, nulls_first] : order) {
    const bool places_nulls = !select.order.empty() && !terms[field].is_never_null;
    select.order.push_back(terms[field].in_our_order() + (descending ? " DESC" : "") +
                           (!places_nulls ? ""
                            : nulls_first ? " NULLS FIRST"
                                          : " NULLS LAST"));
  }
  const PostgresTerm& key = terms[order[0].field];
  std::vector<PostgresSelect> queries = cut_at(cuts, select, key);
  const auto end_of_values = queries.end() - (key.is_never_null ? 0 : 1);
  if (order[0].descending) std::reverse(queries.begin(), end_of_values);
  if (order[0].nulls_first) std::ranges::rotate(queries, end_of_values);
  return queries;
}

/// The first column of an index, in whose order the rows lie. One with a range of its own is best.
std::optional<std::size_t> key_for_splits(const PostgresCutting& cutting) {
  cutting.table.read_indexes(cutting.connection);
  std::optional<std::size_t> best;
  for (const std::vector<std::string>& index : cutting.table.indexes) {
    const auto term = std::ranges::find(cutting.terms, index[0], &PostgresTerm::name);
    if (term == cutting.terms.end() || !counts_in_steps(*term)) continue;
    const double correlation = std::abs(cutting.table.column(term->name).correlation.value_or(1));
    if (correlation < least_correlation && cutting.table.has_page_ranges) continue;
    const auto field = static_cast<std::size_t>(term - cutting.terms.begin());
    if (!best || std::ranges::contains(cutting.request.ranges, field, &FieldRanges::field)) best = field;
  }
  return best;
}

std::vector<PostgresSelect> cut_by_pages(const PostgresSelect& select, std::size_t count, double bytes) {
  const auto pages = static_cast<std::size_t>(std::min(bytes / page_bytes, double{0xFFFFFFFE}));
  count = std::clamp<std::size_t>(pages, 1, count);
  std::vector<PostgresSelect> queries(count, select);
  for (std::size_t cut = 1; cut < count; ++cut) {
    queries[cut - 1].conditions.push_back(formatted("ctid < '({},0)'", pages * cut / count));
    queries[cut].conditions.push_back(formatted("ctid >= '({},0)'", pages * cut / count));
  }
  return queries;
}

}  // namespace

PostgresPieces cut_by_size(const PostgresSelect& select, const PostgresCutting& cutting) {
  const std::size_t count = count_of_splits(select, cutting);
  if (count == 1) return {{select}};
  if (const std::optional<std::size_t> key = key_for_splits(cutting)) {
    const std::vector<Value> cuts = cuts_of(*key, count, cutting);
    if (!cuts.empty()) return {cut_at(cuts, select, cutting.terms[*key]), true};
  }
  if (!cutting.table.has_page_ranges) return {{select}};
  return {cut_by_pages(select, count, cutting.table.bytes), true};
}

std::vector<PostgresSelect> cut_for_order(PostgresSelect select, const std::vector<SortedField>& order,
                                          const std::vector<PostgresTerm>& terms) {
  return cut_in_order({}, std::move(select), order, terms);
}

PostgresPieces cut_for_order_and_size(const PostgresSelect& select, const PostgresCutting& cutting) {
  const std::size_t key = cutting.request.order[0].field;
  const std::size_t count = counts_in_steps(cutting.terms[key]) ? count_of_splits(select, cutting) : 1;
  const std::vector<Value> cuts = count > 1 ? cuts_of(key, count, cutting) : std::vector<Value>();
  return {cut_in_order(cuts, select, cutting.request.order, cutting.terms), !cuts.empty()};
}

}  // namespace galley
