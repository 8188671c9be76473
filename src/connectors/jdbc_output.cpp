#include <mutex>
#include <optional>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/batch_chunk.h"
#include "connectors/jdbc_driver.h"
#include "data/value_text.h"

namespace galley {
namespace {

/// What a database is given for a value.
Value bindable(Value value) {
  if (value.is_object()) return Value(std::string_view(well_formed(text_of(value))));
  if (value.is_string() && may_hold_surrogate(value.as_string())) {
    return Value(std::string_view(well_formed(value.as_string())));
  }
  return value;
}

/// All data sets and partitions of a COPY take turns at its one connection.
class TableTransaction final : public Transaction {
 public:
  TableTransaction(std::unique_ptr<JdbcInsert> insert, std::function<void()> check)
      : insert_(std::move(insert)), check_(std::move(check)) {}

  void expect(std::size_t values) { insert_->expect(values); }

  void append(const std::vector<Batch>& batches) {
    const std::scoped_lock lock(mutex_);
    // The database would only say that the transaction has failed, and no longer why.
    if (failure_) throw Error(*failure_);
    try {
      for (const Batch& batch : batches) add_rows(batch);
    } catch (const Error& error) {
      failure_ = error;
      throw;
    }
  }

  void prepare() override { insert_->flush(); }
  void commit() override { insert_->commit(); }

 private:
  void add_rows(const Batch& batch) {
    check_();
    std::vector<Value> values(batch.columns.size());
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t column = 0; column < values.size(); ++column) {
        values[column] = bindable(batch.columns[column].borrow(row));
      }
      insert_->add(values);
    }
  }

  std::unique_ptr<JdbcInsert> insert_;
  std::function<void()> check_;
  std::mutex mutex_;
  std::optional<Error> failure_;
};

class TableWriter final : public PartWriter {
 public:
  explicit TableWriter(TableTransaction& transaction) : transaction_(transaction) {}

  void append(Chunk& chunk) override { transaction_.append(static_cast<BatchChunk&>(chunk).batches); }
  void finish(bool /*data_set_is_empty*/) override {}

 private:
  TableTransaction& transaction_;
};

class TableSink final : public Sink {
 public:
  explicit TableSink(const SinkHandle& handle)
      : database_(jdbc_database(handle.options)),
        table_(well_formed(handle.path)),
        batch_rows_(handle.options.integer("batch_size")),
        values_(handle.columns.size()) {
    if (batch_rows_ < 1) throw Error(Code::script, "@batch_size must be at least 1, not {}", batch_rows_);
    if (values_ == 0) {
      throw Error(Code::script, "{} has no columns to write", handle.data_set).hint("name them with VALUE (a, b)");
    }
    if (table_.columns() != 0 && table_.columns() != values_) {
      throw Error(Code::script, "{} lists {} column(s), but the rows have {}", shown(handle.path), table_.columns(),
                  values_);
    }
  }

  std::shared_ptr<Transaction> begin(const WriteContext& context) const override {
    auto transaction = std::dynamic_pointer_cast<TableTransaction>(context.earlier);
    if (!transaction) {
      database_->warn_of_ignored_parameters(context.console);
      transaction = std::make_shared<TableTransaction>(
          database_->insert_into(table_, static_cast<std::size_t>(batch_rows_), context.check), context.check);
    }
    transaction->expect(values_);
    return transaction;
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<BatchChunk>(); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t /*partition*/) const override {
    return std::make_unique<TableWriter>(static_cast<TableTransaction&>(transaction));
  }

 private:
  std::unique_ptr<const JdbcDatabase> database_;
  JdbcTableName table_;
  std::int32_t batch_rows_;
  std::size_t values_;
};

}  // namespace

void add_jdbc_output(Registry& registry) {
  registry.add(OutputAdapter{
      .name = "jdbcColumnar",
      .doc =
          "Appends the columns, by position, to the table that the path names, in PostgreSQL, SQLite or any database "
          "with an ODBC driver. The whole COPY is one transaction.",
      .takes = {RecordType::columnar},
      .options = jdbc_options({.name = "batch_size",
                               .takes = OptionSpec::Takes::integer,
                               .doc = "The most rows that are sent to a server at once.",
                               .fallback = Value(500)}),
      .open = [](const SinkHandle& handle) { return std::make_unique<const TableSink>(handle); },
      .writes_table = true,
  });
}

}  // namespace galley
