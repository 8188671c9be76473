#include "connectors/parquet_statistics.h"

#include <parquet/statistics.h>

#include <algorithm>
#include <cmath>

#include "connectors/parquet_fields.h"
#include "data/ordering.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using RowGroup = ParquetTable::RowGroup;

/// Of a field in a row group.
struct ChunkFacts {
  std::optional<std::uint64_t> nulls;
  std::optional<std::uint64_t> distinct;
  /// Both are NULL, or no value other than NaN is outside them.
  Value least, greatest;
};

bool is_below(const Value& a, const Value& b) { return a.tag() == b.tag() && std::is_lt(compare_values(a, b)); }

bool is_nan(const Value& value) { return value.tag() == Value::Tag::float64 && std::isnan(value.as_double()); }

/// Before Parquet defined an order for each type, writers compared everything as signed, bytes too.
bool has_sound_order(const parquet::ColumnDescriptor& column) {
  if (column.sort_order() == parquet::SortOrder::UNKNOWN || column.physical_type() == parquet::Type::INT96)
    return false;
  if (column.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER) return true;
  return column.sort_order() == parquet::SortOrder::SIGNED && column.physical_type() < parquet::Type::BYTE_ARRAY;
}

/// NULL if the bytes are no value of the column.
Value bound_of(std::string_view stored, const parquet::ColumnDescriptor& column, SqlType type) {
  const ParquetConversion conversion(column, type);
  // A bound that was cut short need not be valid UTF-8, and is a bound all the same.
  if (conversion.is_text()) return Value(stored);
  const auto size = static_cast<std::uint32_t>(stored.size());
  const std::size_t prefix = column.physical_type() == parquet::Type::BYTE_ARRAY ? sizeof size : 0;
  const auto [bytes, out] = PageBytes::allocate(prefix + size);
  std::memcpy(out, &size, prefix);
  copy_text(out + prefix, stored);
  PlainValues values(column);
  if (values.assign(bytes, 1) != bytes.view.size()) return {};
  const Vector bound = conversion(values.stored({.count = 1}));
  const Value value = bound.borrow(0);
  return value.is_string() ? Value(value.as_string()) : value;
}

ChunkFacts facts_of(const RowGroup& group, std::size_t field, SqlType type) {
  const ParquetTable::Column& column = group.part->columns[field];
  if (column.is_absent() || column.type.is(Id::null)) return {.nulls = group.rows};
  if (type.is_nested() || type.is(Id::geometry)) return {};
  try {
    const auto chunk = group.chunk(column.leaf);
    const auto statistics = chunk->is_stats_set() ? chunk->statistics() : nullptr;
    if (!statistics) return {};
    ChunkFacts facts;
    if (statistics->HasNullCount() && static_cast<std::uint64_t>(statistics->null_count()) <= group.rows) {
      facts.nulls = statistics->null_count();
    }
    if (statistics->HasDistinctCount() && statistics->distinct_count() > 0)
      facts.distinct = statistics->distinct_count();
    const parquet::ColumnDescriptor& descriptor = group.descriptor(column.leaf);
    if (!statistics->HasMinMax() || !has_sound_order(descriptor)) return facts;
    Value least = bound_of(statistics->EncodeMin(), descriptor, type);
    Value greatest = bound_of(statistics->EncodeMax(), descriptor, type);
    if (least.is_null() || is_nan(greatest) || is_below(greatest, least)) return facts;
    return {facts.nulls, facts.distinct, std::move(least), std::move(greatest)};
  } catch (const std::exception&) {
    // The rows can be read without their statistics.
    return {};
  }
}

/// The number of values in the dictionary, if all pages use it.
std::optional<std::uint64_t> dictionary_size(const RowGroup& group, int leaf) {
  const auto chunk = group.chunk(leaf);
  const auto& kinds = chunk->encoding_stats();
  const bool all_coded = std::ranges::all_of(kinds, [](const parquet::PageEncodingStats& pages) {
    return pages.page_type == parquet::PageType::DICTIONARY_PAGE || PageHeader{.encoding = pages.encoding}.has_codes();
  });
  if (kinds.empty() || !all_coded) return std::nullopt;
  const PageHeader first = ParquetPages(group.open_file(), group.part->file->size(), *chunk).next();
  return first.is_dictionary() ? std::optional(first.entries) : std::nullopt;
}

/// The distinct values among `rows`, if `seen` rows had `distinct` and all values are equally likely.
double extrapolated(double distinct, double seen, double rows) {
  if (rows <= seen) return distinct;
  const auto expected = [](double domain, double draws) { return -domain * std::expm1(-draws / domain); };
  double low = distinct;
  double high = rows * 1024;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (expected(middle, seen) < distinct ? low : high) = middle;
  }
  return std::max(distinct, expected(low, rows));
}

/// The first rows of a chunk. Equal neighbours count as one draw, since the rows of one key mostly lie together.
class Sample {
 public:
  Sample(const RowGroup& group, std::size_t field, SqlType type) {
    constexpr std::size_t max_rows = 4096;
    const auto reader = open_field(group, group.open_file(), field, type);
    std::vector<std::size_t> draws;
    while (rows_ < std::min<std::size_t>(max_rows, group.rows)) {
      const std::size_t end = std::min(reader->seek(rows_), max_rows);
      const Vector values = reader->read({rows_, end - rows_});
      rows_ += values.size();
      for (std::size_t row = 0; row < values.size(); ++row) {
        const Value value = values.borrow(row);
        if (value.is_null()) continue;
        ++values_;
        const std::size_t hash = value.is_string() ? std::hash<std::string_view>()(value.as_string()) : value.as_long();
        if (draws.empty() || draws.back() != hash) draws.push_back(hash);
      }
    }
    draws_ = static_cast<double>(draws.size());
    std::ranges::sort(draws);
    for (auto next = draws.begin(); next != draws.end();) {
      const auto first =
          std::exchange(next, std::find_if(next, draws.end(), [&](std::size_t hash) { return hash != *next; }));
      ++distinct_;
      once_ += next - first == 1;
      twice_ += next - first == 2;
    }
  }

  /// Among so many values. Those that were drawn once and twice tell how many are unseen (Chao's estimator).
  std::optional<double> distinct_among(double values) const {
    if (values_ == 0) return std::nullopt;
    const double further_draws = std::max(0.0, values / values_ - 1) * draws_;
    if (once_ == draws_) return distinct_ + further_draws;
    const double unseen = once_ * (once_ - 1) / (2 * (twice_ + 1));
    return unseen <= 0 ? distinct_ : distinct_ - unseen * std::expm1(-further_draws * once_ / (draws_ * unseen));
  }

 private:
  std::size_t rows_ = 0;
  double values_ = 0, draws_ = 0, distinct_ = 0, once_ = 0, twice_ = 0;
};

/// Whether two groups may share more than the value at which one ends and the other begins.
bool overlap(const ChunkFacts& a, const ChunkFacts& b) {
  if (a.least.is_null() || b.least.is_null() || std::is_eq(compare_values(a.least, b.least))) return true;
  return is_below(a.least, b.greatest) && is_below(b.least, a.greatest);
}

struct Surveyed {
  const RowGroup* group;
  ChunkFacts facts;
  /// Its rows that are not NULL.
  double values;
  /// The same, with those of the groups that it stands for.
  double weight = 0;
};

/// Goes by one group. Those that overlap it draw from the same values, and the rest is taken to be more of the like.
std::optional<double> estimate_distinct(std::span<const Surveyed> groups, double values, std::size_t field,
                                        SqlType type) {
  const Surveyed& typical = *std::ranges::max_element(groups.first(groups.size() / 2 + 1), {}, &Surveyed::values);
  double alike = 0;
  for (const Surveyed& other : groups) {
    if (overlap(typical.facts, other.facts)) alike += &other == &typical ? other.values : other.weight;
  }
  auto known = typical.facts.distinct;
  if (!known) known = dictionary_size(*typical.group, typical.group->part->columns[field].leaf);
  const auto distinct = known.value_or(0) > 0 ? extrapolated(static_cast<double>(*known), typical.values, alike)
                                              : Sample(*typical.group, field, type).distinct_among(alike);
  return distinct.transform([&](double count) { return std::min(count / alike, 1.0) * values; });
}

double estimate_bytes(const Surveyed& surveyed, std::size_t field) {
  const auto chunk = surveyed.group->chunk(surveyed.group->part->columns[field].leaf);
  const double stored = static_cast<double>(chunk->total_uncompressed_size()) / surveyed.values - sizeof(std::uint32_t);
  const ChunkFacts& facts = surveyed.facts;
  if (!chunk->has_dictionary_page()) return std::max(stored, 1.0);
  if (facts.least.is_null()) return std::max(stored, FieldStatistics().average_bytes);
  return std::max(stored, static_cast<double>(facts.least.as_string().size() + facts.greatest.as_string().size()) / 2);
}

}  // namespace

bool may_have_rows_in(const FieldRanges& range, const RowGroup& group, SqlType type) {
  const ChunkFacts facts = facts_of(group, range.field, type);
  if (range.values.has_null() && facts.nulls != 0) return true;
  if (range.values.intervals().empty() || facts.nulls == group.rows) return false;
  if (facts.least.is_null()) return true;
  // Any group may have NaN.
  if (type.is_floating() && range.values.contains(Value(std::numeric_limits<double>::quiet_NaN()))) return true;
  return range.values.overlaps({facts.least, facts.greatest});
}

bool may_have_rows_in(std::span<const FieldRanges> ranges, const RowGroup& group, const ParquetTable& table) {
  return std::ranges::all_of(ranges, [&](const FieldRanges& range) {
    return table.faults[range.field] || may_have_rows_in(range, group, table.fields[range.field].type.sql);
  });
}

FieldStatistics estimate_statistics(const ParquetTable& table, std::size_t field) {
  const SqlType type = table.fields[field].type.sql;
  if (table.faults[field] || type.is_nested() || table.groups.empty()) return {};

  // Of very many groups some will do, evenly spread from the first to the last.
  constexpr std::size_t max_groups = 256;
  const std::size_t count = std::min(table.groups.size(), max_groups);
  std::vector<Surveyed> groups;
  double rows = 0;
  double values = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const RowGroup& group = table.groups[i * (table.groups.size() - 1) / std::max(count - 1, 1uz)];
    ChunkFacts facts = facts_of(group, field, type);
    const auto present = static_cast<double>(group.rows - facts.nulls.value_or(0));
    if (present > 0) groups.push_back({&group, std::move(facts), present});
    rows += static_cast<double>(group.rows);
    values += present;
  }
  FieldStatistics statistics{.null_share = 1 - values / rows};
  if (groups.empty()) return {.distinct = 0, .null_share = 1};

  if (std::ranges::none_of(groups, [](const Surveyed& group) { return group.facts.least.is_null(); })) {
    statistics.least =
        std::ranges::min(groups, is_below, [](const auto& group) { return group.facts.least; }).facts.least;
    statistics.greatest =
        std::ranges::max(groups, is_below, [](const auto& group) { return group.facts.greatest; }).facts.greatest;
  }
  const double scale = static_cast<double>(table.rows) / rows;
  for (Surveyed& group : groups) group.weight = group.values * scale;
  try {
    if (type.kind() == Kind::string) statistics.average_bytes = estimate_bytes(groups.front(), field);
    statistics.distinct = estimate_distinct(groups, values * scale, field, type);
  } catch (const std::exception&) {
    // The scan reports the damage, if it gets there.
    statistics.distinct.reset();
  }
  const bool is_whole = type.kind() == Kind::int32 || type.kind() == Kind::int64 || type.kind() == Kind::boolean;
  if (is_whole && !statistics.least.is_null()) {
    const double range = static_cast<double>(Int128{statistics.greatest.as_long()} - statistics.least.as_long() + 1);
    statistics.distinct = std::min(statistics.distinct.value_or(values * scale), range);
  }
  return statistics;
}

}  // namespace galley
