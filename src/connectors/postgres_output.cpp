#include "connectors/adapters.h"
#include "connectors/batch_chunk.h"
#include "connectors/postgres_transaction.h"

namespace galley {
namespace {

class PostgresPart final : public PartWriter {
 public:
  PostgresPart(PostgresTransaction& transaction, const PostgresLoad& load, std::int32_t partition)
      : transaction_(transaction), load_(load), partition_(partition) {}

  void append(Chunk& chunk) override {
    for (const Batch& batch : static_cast<BatchChunk&>(chunk).batches) {
      transaction_.write(load_, batch, partition_, rows_);
      rows_ += batch.rows;
    }
  }
  void finish(bool /*data_set_is_empty*/) override {}

 private:
  PostgresTransaction& transaction_;
  const PostgresLoad& load_;
  std::int32_t partition_;
  std::uint64_t rows_ = 0;
};

bool overwrites(const Options& options) {
  if (!options.has("mode")) return options.flag("overwrite");
  const bool by_mode = options.text("mode") == "overwrite";
  if (options.has("overwrite") && options.flag("overwrite") != by_mode) {
    throw Error(Code::script, "mode is {}, but overwrite is {}", shown(options.text("mode")), !by_mode);
  }
  return by_mode;
}

class PostgresSink final : public Sink {
 public:
  explicit PostgresSink(const SinkHandle& handle)
      : load_{.shards = {handle.options, handle.path, handle.data_set},
              .fields = handle.columns,
              .overwrites = overwrites(handle.options),
              .creates = handle.options.flag("create")} {
    if (load_.shards.addresses.size() > 1 && load_.shards.key.empty()) {
      throw Error(Code::script, "to write to several shards, postgres needs shard_key and shard_bounds")
          .hint("they say which shard gets a row, such as shard_key 'id', shard_bounds '1000,2000' for three");
    }
  }

  std::shared_ptr<Transaction> begin(const WriteContext& context) const override {
    auto transaction = std::dynamic_pointer_cast<PostgresTransaction>(context.earlier);
    if (!transaction) transaction = std::make_shared<PostgresTransaction>(load_.shards, context.check);
    transaction->expect(load_);
    return transaction;
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<BatchChunk>(); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<PostgresPart>(static_cast<PostgresTransaction&>(transaction), load_, partition);
  }

 private:
  PostgresLoad load_;
};

}  // namespace

void add_postgres_output(Registry& registry) {
  std::vector<OptionSpec> options = PostgresShards::options();
  options.append_range(std::vector<OptionSpec>{
      {.name = "mode",
       .takes = OptionSpec::Takes::choice,
       .doc = "Whether the rows are added to those in the table, which is the default, or replace them.",
       .choices = {"append", "overwrite"}},
      {.name = "overwrite", .takes = OptionSpec::Takes::boolean, .doc = "TRUE is another way to say mode 'overwrite'."},
      {.name = "create",
       .takes = OptionSpec::Takes::boolean,
       .doc = "Whether to create the table if it is missing, instead of failing.",
       .fallback = Value(true)}});
  registry.add(OutputAdapter{
      .name = "postgres",
      .doc = "Writes into a table of PostgreSQL by the names of the columns, in one transaction on each shard.",
      .takes = {RecordType::columnar},
      .options = std::move(options),
      .open = [](const SinkHandle& handle) { return std::make_unique<const PostgresSink>(handle); },
      .values = OutputAdapter::Values::of_sql,
      .writes_table = true,
  });
}

}  // namespace galley
