#include "connectors/postgres_catalog.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/number_text.h"
#include "base/unicode.h"
#include "connectors/quoting.h"
#include "formats/exact_text.h"

namespace galley {
namespace {

constexpr const char* table_query = R"(WITH RECURSIVE
  named(oid) AS (SELECT coalesce(to_regclass($1), to_regclass($2), to_regclass($3))::oid),
  tree(oid) AS (SELECT oid FROM named UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid),
  sizes AS (SELECT reltuples, relpages, pg_relation_size(oid) AS bytes FROM tree JOIN pg_class USING (oid))
SELECT c.oid, n.nspname, c.relname,
  concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(),
    coalesce(c.oid::text, current_schema())),
  c.relkind IN ('r', 'm') AND current_setting('server_version_num')::int >= 140000,
  c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT'),
  current_setting('server_encoding') = 'UTF8',
  (SELECT sum(CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages * bytes / 8192 ELSE bytes / 80 END)
    FROM sizes),
  (SELECT sum(bytes) FROM sizes)
FROM named LEFT JOIN pg_class c USING (oid) LEFT JOIN pg_namespace n ON n.oid = c.relnamespace)";

// `types` goes from each column through its domains and one array, down to a base type.
constexpr const char* column_query = R"(WITH RECURSIVE types(attnum, oid, modifier, dimensions, element, depth) AS (
  SELECT attnum, atttypid, atttypmod, attndims::int, 0::oid, 0
  FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
    CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END, greatest(dimensions, typndims),
    CASE typtype WHEN 'd' THEN element ELSE typelem END, depth + 1
  FROM types JOIN pg_type USING (oid) WHERE typtype = 'd' OR (element = 0 AND typinput = 'array_in'::regproc))
SELECT a.attname, format_type(atttypid, atttypmod), t.oid, modifier, typtype = 'e', element, dimensions, typdelim,
  attnotnull AND (relkind = 'p' OR (relkind = 'r' AND NOT relhassubclass))
    AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND contype = 'n' AND NOT convalidated),
  attgenerated <> '', coalesce(collisdeterministic, true),
  CASE collprovider
    WHEN 'd' THEN (SELECT CASE coalesce(to_jsonb(d) ->> 'datlocprovider', 'c')
        WHEN 'c' THEN datcollate IN ('C', 'POSIX') WHEN 'b' THEN true END
      FROM pg_database d WHERE datname = current_database())
    WHEN 'c' THEN collcollate IN ('C', 'POSIX') ELSE coalesce(collprovider = 'b', true) END,
  null_frac, n_distinct, avg_width, correlation,
  CASE WHEN typcategory IN ('N', 'D') AND element = 0 THEN translate(histogram_bounds::text, '{}"', '') END
FROM (SELECT DISTINCT ON (attnum) * FROM types ORDER BY attnum, depth DESC) t
  JOIN pg_type y ON y.oid = t.oid
  JOIN pg_attribute a ON attrelid = $1 AND a.attnum = t.attnum
  JOIN pg_class c ON c.oid = $1
  JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_collation l ON l.oid = attcollation
  LEFT JOIN LATERAL (SELECT * FROM pg_stats s WHERE schemaname = nspname AND tablename = relname
    AND s.attname = a.attname ORDER BY inherited DESC LIMIT 1) s ON true
ORDER BY a.attnum)";

constexpr const char* index_query = R"(SELECT place, attname
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam AND amname = 'btree'
  CROSS JOIN generate_series(0, indnkeyatts - 1) place
  JOIN pg_opclass o ON o.oid = indclass[place]
  LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place] AND attcollation = indcollation[place]
    AND opcdefault AND indoption[place] = indoption[0] AND indoption[0] IN (0, 3)
WHERE indrelid = $1 AND indisvalid AND indpred IS NULL
ORDER BY indisprimary DESC, indexrelid, place)";

/// `table` or `schema.table` with each part quoted, if the name has such a form. Parts may have quotes already.
std::optional<std::string> quoted_parts(std::string_view name, bool folds_case) {
  std::string quoted;
  for (int count = 0; count < 2; ++count) {
    std::string part;
    if (name.starts_with('"')) {
      part = take_quoted_text(name, '"').value_or("");
    } else {
      for (const char c : name.substr(0, name.find('.'))) part += folds_case ? ascii_lower(c) : c;
      name.remove_prefix(part.size());
    }
    if (part.empty()) return std::nullopt;
    quoted += postgres_identifier(part);
    if (name.empty()) return quoted;
    if (!name.starts_with('.')) return std::nullopt;
    name.remove_prefix(1);
    quoted += '.';
  }
  return std::nullopt;
}

/// The fields of a row, one after the other.
class Fields {
 public:
  Fields(const PostgresResult& result, std::size_t row) : result_(result), row_(row) {}

  std::string text() { return std::string(result_.text(row_, next_++)); }
  bool flag() { return text() == "t"; }
  std::optional<double> real() { return parse_double(text()); }
  std::int64_t integer() { return parse_long(text()).value_or(0); }

 private:
  const PostgresResult& result_;
  std::size_t row_, next_ = 0;
};

PostgresType read_type(Fields& fields) {
  PostgresType type{static_cast<std::uint32_t>(fields.integer()), static_cast<std::int32_t>(fields.integer()),
                    fields.flag()};
  type.element_oid = static_cast<std::uint32_t>(fields.integer());
  constexpr std::int64_t most_dimensions = 6;
  const std::int64_t declared = std::clamp<std::int64_t>(fields.integer(), 1, most_dimensions);
  type.dimensions = type.element_oid == 0 ? 0 : static_cast<int>(declared);
  type.delimiter = fields.text()[0];
  return type;
}

std::vector<Value> read_quantiles(const std::string& list, SqlType type) {
  std::vector<Value> values;
  if (type.is(SqlType::Id::string)) return values;
  for (const auto& item : std::views::split(list, ',')) {
    if (const auto value = read_exactly(std::string_view(item), {type})) values.push_back(*value);
  }
  return values;
}

}  // namespace

PostgresTable::PostgresTable(PostgresConnection& connection, const std::string& name)
    : title(formatted("the table {} on {}", shown(name), connection.name())) {
  const std::string whole = postgres_identifier(name);
  sql_name = quoted_parts(name, false).value_or(whole);
  const PostgresResult result = connection.query(table_query, {sql_name, whole, quoted_parts(name, true)});
  Fields fields(result, 0);
  oid = fields.text();
  const std::string schema = fields.text(), own_name = fields.text();
  if (exists()) sql_name = postgres_identifier(schema) + "." + postgres_identifier(own_name);
  identity = fields.text();
  has_page_ranges = fields.flag();
  can_be_locked = fields.flag();
  is_in_utf8 = fields.flag();
  rows = fields.real().value_or(0);
  bytes = fields.real().value_or(0);
}

void PostgresTable::read_columns(PostgresConnection& connection) {
  const PostgresResult result = connection.query(column_query, {oid});
  for (std::size_t row = 0; row < result.rows(); ++row) {
    Fields fields(result, row);
    columns.push_back({.name = fields.text(),
                       .type_name = fields.text(),
                       .type = read_type(fields),
                       .is_never_null = fields.flag(),
                       .is_generated = fields.flag(),
                       .is_equal_by_bytes = fields.flag(),
                       .is_ordered_by_bytes = fields.flag(),
                       .null_share = fields.real().value_or(0),
                       .distinct = fields.real().value_or(0),
                       .average_bytes = fields.real().value_or(16),
                       .correlation = fields.real()});
    columns.back().quantiles = read_quantiles(fields.text(), columns.back().type.sql());
  }
}

void PostgresTable::read_indexes(PostgresConnection& connection) {
  const PostgresResult result = connection.query(index_query, {oid});
  for (std::size_t row = 0; row < result.rows(); ++row) {
    const auto place = static_cast<std::size_t>(*parse_long(result.text(row, 0)));
    if (place == 0) indexes.emplace_back();
    if (!result.is_null(row, 1) && place == indexes.back().size()) indexes.back().emplace_back(result.text(row, 1));
  }
  std::erase(indexes, std::vector<std::string>());
}

const PostgresColumn& PostgresTable::column(const std::string& name) const {
  const auto exact = std::ranges::find(columns, name, &PostgresColumn::name);
  if (exact != columns.end()) return *exact;
  const auto is_like = [&](const PostgresColumn& own) { return equal_ignoring_case(own.name, name); };
  if (std::ranges::count_if(columns, is_like) == 1) return *std::ranges::find_if(columns, is_like);
  const auto names = columns | std::views::transform(&PostgresColumn::name) | std::ranges::to<std::vector>();
  throw Error(Code::script, "{} has no column {}", title, shown(name)).hint(suggestion(name, names));
}

void begin_transaction(PostgresConnection& connection, std::string_view characteristics) {
  connection.execute(formatted(
      "BEGIN {}; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL TimeZone = 'UTC'; "
      "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL array_nulls = on; "
      "SET LOCAL idle_in_transaction_session_timeout = 0",
      characteristics));
}

void check_distinct(std::span<const PostgresTable* const> shards) {
  std::map<std::string_view, const PostgresTable*> seen;
  for (const PostgresTable* shard : shards) {
    const auto [earlier, is_new] = seen.emplace(shard->identity, shard);
    if (is_new) continue;
    throw Error(Code::script, "a shard is listed twice: {} is also {}", earlier->second->title, shard->title);
  }
}

}  // namespace galley
