#include <algorithm>

#include "base/unicode.h"
#include "connectors/jdbc_postgres.h"
#include "data/value_text.h"

namespace galley {
namespace {

/// The protocol counts them in 16 bits.
constexpr std::size_t most_parameters = 65535;
constexpr std::size_t null_offset = ~std::size_t{0};

std::string quoted_for_postgres(const JdbcTableName::Identifier& name) {
  return postgres_identifier(name.is_quoted ? name.text : lower_cased(name.text));
}

/// Sends a batch as one statement of many rows, and gathers the next while the server works on it.
class PostgresInsert final : public JdbcInsert {
 public:
  PostgresInsert(std::unique_ptr<PostgresConnection> connection, const JdbcTableName& table, std::size_t batch_rows,
                 std::uint32_t text_type)
      : connection_(std::move(connection)),
        clause_(table.insert_clause(quoted_for_postgres)),
        batch_rows_(batch_rows),
        text_type_(text_type) {
    // On a cluster the first row comes only when all tasks have ended.
    connection_->execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0");
  }

  void expect(std::size_t values) override { connection_->prepare(statement_for(values, values), {}); }

  void add(std::span<const Value> row) override {
    if (row.size() != column_types_.size()) {
      send();
      column_types_.assign(row.size(), jdbc_oid::unspecified);
      prepared_types_.clear();
    }
    for (std::size_t column = 0; column < row.size(); ++column) add_value(row[column], column_types_[column]);
    const bool is_full = offsets_.size() >= batch_rows_ * row.size() || offsets_.size() + row.size() > most_parameters;
    if (is_full || texts_.size() >= jdbc_batch_bytes) send();
  }

  void flush() override {
    send();
    await_result();
    connection_->execute("SET CONSTRAINTS ALL IMMEDIATE");
  }

  void commit() override {
    try {
      connection_->execute("COMMIT");
    } catch (Error& error) {
      if (connection_->is_lost() || error.code() == Code::cancelled) {
        error.note("this was during the commit, so the table has either all the rows or none");
      }
      throw;
    }
  }

 private:
  /// A NULL takes the type of the value above it, so that one prepared statement fits batch after batch.
  void add_value(const Value& value, std::uint32_t& column_type) {
    offsets_.push_back(value.is_null() ? null_offset : texts_.size());
    if (!value.is_null()) {
      if (value.is_string() && value.as_string().contains('\0')) {
        throw Error(Code::data, "{} cannot take the NUL in {}", connection_->name(), shown(value));
      }
      append_text(texts_, value);
      texts_ += '\0';
      column_type = type_of(value);
    }
    types_.push_back(column_type);
  }

  std::uint32_t type_of(const Value& value) const {
    switch (value.tag()) {
      case Value::Tag::boolean:
        return jdbc_oid::boolean;
      case Value::Tag::int32:
        return jdbc_oid::int4;
      case Value::Tag::int64:
        return jdbc_oid::int8;
      case Value::Tag::float64:
        return jdbc_oid::float8;
      default:
        return text_type_;
    }
  }

  std::string statement_for(std::size_t parameters, std::size_t in_a_row) const {
    std::string sql = clause_ + " VALUES (";
    for (std::size_t i = 0; i < parameters; ++i) {
      sql += i == 0 ? "$" : i % in_a_row == 0 ? "),($" : ",$";
      sql += std::to_string(i + 1);
    }
    return sql + ')';
  }

  void send() {
    if (offsets_.empty()) return;
    await_result();
    if (types_ != prepared_types_) {
      connection_->prepare(statement_for(types_.size(), column_types_.size()), types_);
      prepared_types_ = types_;
    }
    std::vector<const char*> values;
    values.reserve(offsets_.size());
    for (const std::size_t offset : offsets_) values.push_back(offset == null_offset ? nullptr : &texts_[offset]);
    connection_->send_prepared(values);
    offsets_.clear();
    types_.clear();
    texts_.clear();
  }

  void await_result() {
    while (connection_->next_result()) {
    }
  }

  std::unique_ptr<PostgresConnection> connection_;
  std::string clause_;
  std::size_t batch_rows_;
  std::uint32_t text_type_;
  std::vector<std::uint32_t> column_types_;
  std::vector<std::uint32_t> prepared_types_;

  // The parameters of the batch that is being gathered.
  std::vector<std::uint32_t> types_;
  std::vector<std::size_t> offsets_;
  std::string texts_;
};

}  // namespace

std::unique_ptr<JdbcInsert> postgres_insert(std::unique_ptr<PostgresConnection> connection, const JdbcTableName& table,
                                            std::size_t batch_rows, std::uint32_t text_type) {
  return std::make_unique<PostgresInsert>(std::move(connection), table, batch_rows, text_type);
}

}  // namespace galley
