#include "connectors/postgres_transaction.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "formats/exact_text.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

/// The tables whose rows a DELETE would change too.
constexpr const char* dependants_query = R"(SELECT conrelid::regclass FROM pg_constraint
WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') AND conrelid <> confrelid AND conrelid <> $1
  AND (confrelid = $1 OR confrelid IN (SELECT relid FROM pg_partition_tree($1::oid::regclass)))
  AND conparentid = 0)";

void create_table(PostgresConnection& connection, const PostgresTable& table, const std::vector<Field>& fields) {
  std::string columns;
  for (const auto& [name, type] : fields) {
    columns +=
        formatted("{}{} {}", columns.empty() ? "" : ", ", postgres_identifier(name), postgres_type_name(type.sql));
  }
  connection.execute(formatted("CREATE TABLE {} ({})", table.sql_name, columns));
}

/// Not by TRUNCATE, which would lock out the query that gives the new rows if that reads the old ones.
void delete_rows(PostgresConnection& connection, const PostgresTable& table) {
  // Two runs that overwrite at once would both leave their rows.
  connection.execute(formatted("LOCK TABLE {} IN SHARE ROW EXCLUSIVE MODE", table.sql_name));
  if (const PostgresResult dependants = connection.query(dependants_query, {table.oid}); dependants.rows() > 0) {
    throw Error(Code::script, "overwriting {} would change the rows of {}, whose foreign key refers to it", table.title,
                dependants.text(0, 0));
  }
  connection.execute("DELETE FROM " + table.sql_name);
}

}  // namespace

struct PostgresTransaction::Shard {
  Shard(const PostgresAddress& address, const std::function<void()>& check) : connection(address, check) {}

  /// Ends the COPY that is under way unless it is that of `next`, and starts that. It may be null.
  void turn_to(const PostgresEncoder* next) {
    if (copying == next) return;
    if (copying) {
      connection.write_copy(copying->trailer());
      connection.end_copy();
    }
    if (next) {
      connection.execute(next->statement());
      connection.write_copy(next->header());
    }
    copying = next;
  }

  PostgresConnection connection;
  /// By the name that the script gives.
  std::map<std::string, PostgresTable> tables;
  std::mutex mutex;
  const PostgresEncoder* copying = nullptr;
};

/// How the rows of a load get to their shards.
struct PostgresTransaction::Route {
  Route(const PostgresLoad& load, const std::vector<std::unique_ptr<Shard>>& shards) : load(load) {
    for (const auto& shard : shards) encoders.emplace_back(shard->tables.at(load.shards.table), load.fields);
    if (shards.size() == 1) return;
    const PostgresTable& table = shards[0]->tables.at(load.shards.table);
    key_column = &table.column(load.shards.key);
    const auto is_key = [&](const Field& field) { return &table.column(field.name) == key_column; };
    key_field = std::ranges::find_if(load.fields, is_key) - load.fields.begin();
    if (key_field == load.fields.size()) {
      throw Error(Code::script, "the rows have no column {}, which is the shard key", shown(load.shards.key));
    }
    key_type = key_column->type.sql();
    bounds.emplace(load.shards.bounds, key_type);
    key_conversion.emplace(load.fields[key_field].type.sql, key_column->type);
  }

  /// By the key as it will be read back.
  std::size_t shard_of(const Batch& batch, std::size_t row) const {
    if (!bounds || batch.columns[key_field].is_null(row)) return 0;
    const Value given = batch.columns[key_field].borrow(row);
    std::optional<Value> key = key_conversion->convert(given);
    if (key && !key->is_null() && key_conversion->result_type() != key_type)
      key = read_exactly(key->as_string(), {key_type});
    if (!key) {
      throw Error(Code::data, "{} does not fit the shard key {}, which is {}",
                  shown(sql_text(given, key_conversion->from())), shown(key_column->name), key_column->type_name);
    }
    if (key->is_null() || key_column->type.base != PostgresType::Base::padded_text) return bounds->shard_of(*key);
    const std::string_view text = key->as_string();
    return bounds->shard_of(Value::borrowing(text.substr(0, text.find_last_not_of(' ') + 1)));
  }

  const PostgresLoad& load;
  std::vector<PostgresEncoder> encoders;
  // These are for several shards.
  const PostgresColumn* key_column = nullptr;
  std::size_t key_field = 0;
  SqlType key_type;
  std::optional<ShardBounds> bounds;
  std::optional<PostgresConversion> key_conversion;
};

PostgresTransaction::PostgresTransaction(const PostgresShards& shards, const std::function<void()>& check)
    : shards_(shards.addresses.size()) {
  for_each_server(shards_.size(), [&](std::size_t i) {
    shards_[i] = std::make_unique<Shard>(shards.addresses[i], check);
    // So a DELETE sees all that was committed before it got its lock.
    begin_transaction(shards_[i]->connection, "ISOLATION LEVEL READ COMMITTED");
  });
}

PostgresTransaction::~PostgresTransaction() = default;

void PostgresTransaction::open_tables(const PostgresLoad& load) {
  const std::string& name = load.shards.table;
  std::vector<const PostgresTable*> found(shards_.size());
  for_each_server(shards_.size(), [&](std::size_t i) {
    found[i] = &shards_[i]->tables.try_emplace(name, shards_[i]->connection, name).first->second;
  });
  check_distinct(found);
  // In order, so that two runs cannot each hold a lock on one server that the other waits for.
  for (const auto& shard : shards_) {
    PostgresConnection& connection = shard->connection;
    PostgresTable& table = shard->tables.at(name);
    if (!table.exists()) {
      if (!load.creates) throw Error(Code::script, "there is no table {} on {}", shown(name), connection.name());
      create_table(connection, table, load.fields);
      table = PostgresTable(connection, name);
    } else if (load.overwrites) {
      delete_rows(connection, table);
    } else if (table.can_be_locked) {
      connection.execute(formatted("LOCK TABLE {} IN ROW EXCLUSIVE MODE", table.sql_name));
    }
    table.read_columns(connection);
  }
}

void PostgresTransaction::expect(const PostgresLoad& load) {
  if (!shards_[0]->tables.contains(load.shards.table)) open_tables(load);
  routes_.push_back(std::make_unique<Route>(load, shards_));
}

void PostgresTransaction::write(const PostgresLoad& load, const Batch& batch, std::int32_t partition,
                                std::uint64_t rows_before) {
  const Route& route = **std::ranges::find(routes_, &load, [](const auto& own) { return &own->load; });
  std::vector<std::string> encoded(shards_.size());
  std::size_t row = 0;
  try {
    for (; row < batch.rows; ++row) {
      const std::size_t shard = route.shard_of(batch, row);
      route.encoders[shard].append(encoded[shard], batch, row);
    }
  } catch (Error& error) {
    error.in(
        formatted("row {}{}", rows_before + row + 1, partition == 0 ? "" : formatted(" of partition {}", partition)));
    throw;
  }
  for (const auto& [shard, encoder, bytes] : std::views::zip(shards_, route.encoders, encoded)) {
    if (bytes.empty()) continue;
    const std::scoped_lock lock(shard->mutex);
    shard->turn_to(&encoder);
    shard->connection.write_copy(bytes);
  }
}

void PostgresTransaction::prepare() {
  for_each_server(shards_.size(), [&](std::size_t i) {
    shards_[i]->turn_to(nullptr);
    shards_[i]->connection.execute("SET CONSTRAINTS ALL IMMEDIATE");
  });
  // That can have taken long on one server. The others must still be there.
  if (shards_.size() > 1)
    for_each_server(shards_.size(), [&](std::size_t i) { shards_[i]->connection.execute("SELECT"); });
}

void PostgresTransaction::commit() {
  const auto names = [&](std::size_t begin, std::size_t end) {
    std::string list;
    for (std::size_t i = begin; i < end; ++i) list += (i > begin ? ", " : "") + shards_[i]->connection.name();
    return list.empty() ? "none" : list;
  };
  for (std::size_t i = 0; i < shards_.size(); ++i) {
    PostgresConnection& connection = shards_[i]->connection;
    // To stop now would leave only some of the shards written.
    connection.set_check([] {});
    try {
      connection.execute("COMMIT");
    } catch (Error& error) {
      const bool is_in_doubt = connection.is_lost();
      if (shards_.size() > 1) error.note("shards that committed: " + names(0, i));
      if (is_in_doubt) error.note("it is not known whether " + connection.name() + " committed");
      if (shards_.size() > 1)
        error.note("shards that are unchanged: " + names(is_in_doubt ? i + 1 : i, shards_.size()));
      throw;
    }
  }
}

}  // namespace galley
