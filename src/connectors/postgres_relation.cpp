#include "connectors/postgres_relation.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/unicode.h"
#include "connectors/column_names.h"
#include "formats/spellings.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;

constexpr std::uint64_t sampled_rows = 10'000;

std::size_t positive(const Options& options, std::string_view name) {
  const std::int32_t count = options.integer(name);
  if (count < 1) throw Error(Code::script, "the option {} must be at least 1, not {}", name, count);
  return static_cast<std::size_t>(count);
}

/// The DECIMAL that holds a column of the sample, or else STRING. It has the usual scale or the nearest to that,
/// unless zeros at the end show that the numbers are all written with one scale.
SqlType type_for_sample(const PostgresResult& sample, std::size_t column) {
  std::int64_t least_scale = 0, most_scale = SqlType::max_precision;
  std::set<std::int64_t> written_scales;
  bool has_padding = false;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    // Splitting it so takes the numbers out of an array too.
    const auto is_in_number = [](char c) { return c != '{' && c != '}' && c != ','; };
    const auto are_alike = [&](char a, char b) { return is_in_number(a) == is_in_number(b); };
    for (const auto& part : sample.text(row, column) | std::views::chunk_by(are_alike)) {
      const std::string_view text(part);
      if (!is_in_number(text[0]) || text == "NULL") continue;
      const std::optional<NumberSpelling> number = spelling_of_number(text);
      if (!number) return Id::string;
      least_scale = std::max(least_scale, number->needed_scale);
      most_scale = std::min(most_scale, SqlType::max_precision - number->whole_digits);
      written_scales.insert(number->decimals);
      has_padding = has_padding || (number->has_point && text.ends_with('0'));
    }
  }
  if (least_scale > most_scale) return Id::string;
  const std::int64_t wanted = has_padding && written_scales.size() == 1 ? *written_scales.begin() : free_numeric_scale;
  return SqlType::decimal(SqlType::max_precision, static_cast<int>(std::clamp(wanted, least_scale, most_scale)));
}

void settle_free_numerics(PostgresConnection& connection, const PostgresTable& table, std::vector<Field>& fields,
                          Console& console) {
  PostgresSelect select{.table = table.sql_name, .limit = sampled_rows};
  std::vector<Field*> open;
  for (Field& field : fields) {
    const PostgresColumn& column = table.column(field.name);
    if (!column.type.is_free_numeric() || field.type.sql.is(Id::string)) continue;
    select.terms.push_back(PostgresTerm::of(table, column, Id::string));
    open.push_back(&field);
  }
  if (open.empty()) return;
  const PostgresResult sample = connection.query(select.text());
  for (std::size_t place = 0; place < open.size(); ++place) {
    Field& field = *open[place];
    const SqlType element = type_for_sample(sample, place);
    field.type = Type::of(table.column(field.name).type.in_arrays(element));
    if (!element.is(Id::string)) continue;
    console.warn(formatted("the column {} of {} is read as text, since no DECIMAL holds all its numbers",
                           shown(field.name), table.title));
  }
}

/// A query with a range would never meet such rows, and find nothing. The statistics may be old, so it is no error.
void warn_of_strays(const PostgresTable& shard, const Field& key, const ValueSet& allowed, Console& console) {
  const PostgresColumn& column = shard.column(key.name);
  if (column.type.sql() != key.type.sql) return;
  const auto stray =
      std::ranges::find_if_not(column.quantiles, [&](const Value& value) { return allowed.contains(value); });
  if (stray == column.quantiles.end()) return;
  console.warn(formatted("at its last ANALYZE, {} had a row whose {} is {}, which shard_bounds put on another shard",
                         shard.title, key.name, sql_text(*stray, key.type.sql)));
}

/// With bounds, a query may not need a shard that is down, so `shard` moves on to the next that answers.
std::unique_ptr<PostgresConnection> connect_to_one(const PostgresShards& shards, std::size_t& shard) {
  std::exception_ptr first_failure;
  for (std::size_t tries = 0; tries <= shards.bounds.size(); ++tries) {
    try {
      return std::make_unique<PostgresConnection>(shards.addresses[shard]);
    } catch (const Error& error) {
      if (error.code() != Code::io) throw;
      if (!first_failure) first_failure = std::current_exception();
      shard = (shard + 1) % shards.addresses.size();
    }
  }
  std::rethrow_exception(first_failure);
}

}  // namespace

PostgresQuestion PostgresQuestion::of(ScanRequest request, const std::optional<PartialAggregation>& aggregation) {
  if (!aggregation) return {std::move(request)};
  // A range of a key drops whole groups.
  std::erase_if(request.ranges, [&](const FieldRanges& ranges) { return ranges.field >= aggregation->keys.size(); });
  for (FieldRanges& ranges : request.ranges) ranges.field = aggregation->keys[ranges.field];
  request.ranges.insert_range(request.ranges.begin(), aggregation->ranges);
  return {std::move(request), aggregation};
}

PostgresRelation::PostgresRelation(const SourceHandle& handle, Console& console)
    : shards(handle.options, handle.path),
      most_connections(positive(handle.options, "connections")),
      split_rows(positive(handle.options, "split_rows")) {
  std::size_t shard = shards.likely_shard(handle.sought);
  handle.options.has("schema") ? take_schema(handle) : describe(*connect_to_one(shards, shard), handle, console);
  if (shards.bounds.empty()) return;
  bounds.emplace(shards.bounds, fields[key_field].type.sql);
  if (described) warn_of_strays(*described, fields[key_field], bounds->values_of(shard), console);
}

std::vector<OptionSpec> PostgresRelation::options() {
  std::vector<OptionSpec> specs = PostgresShards::options();
  specs.append_range(std::vector<OptionSpec>{
      {.name = "schema",
       .doc = "The columns to read and their types, such as 'id BIGINT, name STRING'. With it, no server is asked "
              "anything until rows are read."},
      {.name = "as_text",
       .takes = OptionSpec::Takes::list,
       .doc = "Columns to read as their texts, for values that SQL's types lack, such as an infinite date."},
      {.name = "connections",
       .takes = OptionSpec::Takes::integer,
       .doc = "The most connections that one scan has to each shard.",
       .fallback = Value(4)},
      {.name = "split_rows",
       .takes = OptionSpec::Takes::integer,
       .doc = "About how many rows one query fetches of a large table.",
       .fallback = Value(80'000)}});
  return specs;
}

void PostgresRelation::describe(PostgresConnection& connection, const SourceHandle& handle, Console& console) {
  PostgresTable& table = described.emplace(open_for_reading(connection, shards.table));
  table.read_indexes(connection);
  std::vector<const PostgresColumn*> texts;
  if (handle.options.has("as_text")) {
    for (const std::string& name : handle.options.list("as_text")) texts.push_back(&table.column(name));
  }
  const auto add = [&](const std::string& name) {
    const PostgresColumn& column = table.column(name);
    fields.push_back({name, Type::of(std::ranges::contains(texts, &column) ? Id::string : column.type.sql())});
  };
  if (handle.columns) {
    for (const std::string& name : *handle.columns) {
      if (name != "_" && !std::ranges::contains(fields, name, &Field::name)) add(name);
    }
  } else {
    for (const PostgresColumn& column : table.columns) add(column.name);
  }
  shown_fields = fields.size();
  if (!shards.key.empty()) {
    const auto is_key = [&](const Field& field) { return &table.column(field.name) == &table.column(shards.key); };
    key_field = std::ranges::find_if(fields, is_key) - fields.begin();
    if (key_field == fields.size()) add(shards.key);
  }
  settle_free_numerics(connection, table, fields, console);
}

void PostgresRelation::take_schema(const SourceHandle& handle) {
  const SqlType schema = parse_sql_schema(handle.options.text("schema"));
  if (!schema.is(Id::structure)) throw Error(Code::script, "a schema is a list of columns, such as 'id INT, a STRING'");
  if (handle.options.has("as_text")) {
    throw Error(Code::script, "as_text does not go with a schema").hint("make the column a STRING in the schema");
  }
  for (const auto& [name, type] : schema.members()) fields.push_back({name, Type::of(type)});
  shown_fields = fields.size();
  const auto place_of = [&](const std::string& name) -> std::size_t {
    if (const auto place = place_of_name(fields, name, &Field::name)) return *place;
    throw Error(Code::script, "the schema has no column {}", shown(name));
  };
  for (const std::string& name : handle.columns.value_or(std::vector<std::string>())) {
    if (name != "_") fields[place_of(name)].name = name;
  }
  if (!shards.key.empty()) key_field = place_of(shards.key);
}

std::vector<std::size_t> PostgresRelation::shards_for(const std::vector<FieldRanges>& ranges) const {
  ValueSet keys = ValueSet::all();
  for (const auto& [field, values] : ranges) {
    if (values.is_empty()) return {};
    if (bounds && field == key_field) keys = keys & values;
  }
  std::vector<std::size_t> wanted;
  for (std::size_t shard = 0; shard < shards.addresses.size(); ++shard) {
    if (!bounds || bounds->may_have(shard, keys)) wanted.push_back(shard);
  }
  return wanted;
}

void PostgresRelation::check_columns(const PostgresTable& shard) const {
  const auto check = [&](const PostgresTable& one, const PostgresTable& other) {
    for (const PostgresColumn& column : one.columns) {
      const auto same = std::ranges::find(other.columns, column.name, &PostgresColumn::name);
      if (same != other.columns.end() && same->type.sql() == column.type.sql()) continue;
      throw Error(Code::data, "the columns differ: {} is {} in {}, but {} in {}", shown(column.name), column.type_name,
                  one.title, same == other.columns.end() ? "missing" : same->type_name, other.title)
          .hint("the option schema can name the columns to read, with types that fit all shards");
    }
  };
  check(*described, shard);
  // A column that one table has gained since it was described does no harm.
  if (shard.identity != described->identity) check(shard, *described);
}

std::vector<PostgresTerm> PostgresRelation::terms_in(const PostgresTable& shard) const {
  if (described) check_columns(shard);
  std::vector<PostgresTerm> terms;
  terms.reserve(fields.size());
  for (const auto& [name, type] : fields) terms.push_back(PostgresTerm::of(shard, shard.column(name), type.sql));
  return terms;
}

PostgresSelect select_for(const PostgresQuestion& question, const std::vector<PostgresTerm>& terms, std::string table) {
  const auto& [request, aggregation] = question;
  PostgresSelect select{.table = std::move(table), .limit = request.limit};
  for (const auto& [field, values] : request.ranges) {
    if (!values.is_all()) select.conditions.push_back(terms[field].condition(values));
  }
  std::vector<PostgresTerm> results;
  if (aggregation) {
    for (const std::size_t key : aggregation->keys) {
      select.groups.push_back(results.emplace_back(terms[key].as_key()).sql);
    }
    for (const auto& total : aggregation->totals) {
      results.push_back(postgres_total(total, total.field ? &terms[*total.field] : nullptr));
    }
    if (select.groups.empty() && request.fields.empty()) select.groups = {"()"};
  }
  for (const std::size_t field : request.fields) select.terms.push_back((aggregation ? results : terms)[field]);
  return select;
}

PostgresTable open_for_reading(PostgresConnection& connection, const std::string& name) {
  PostgresTable table(connection, name);
  if (!table.exists()) throw Error(Code::script, "there is no table {} on {}", shown(name), connection.name());
  begin_transaction(connection, reading_transaction);
  // To a snapshot from before a TRUNCATE the table is empty, so the lock comes first.
  if (table.can_be_locked) connection.execute(formatted("LOCK TABLE {} IN ACCESS SHARE MODE", table.sql_name));
  table.read_columns(connection);
  return table;
}

}  // namespace galley
