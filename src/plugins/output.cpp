#include <sstream>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/file_sink.h"

#include "connectors/paths.h"
#include "formats/sql_text.h"
#include "plugins/connectors.h"
#include "plugins/options.h"
#include "plugins/values.h"
#include "spi/foreign_code.h"

namespace galley {
namespace {

class GivenOutput final : public GivenOptions<plugin::Output> {
 public:
  GivenOutput(std::string owner, const SinkHandle& handle)
      : GivenOptions(handle.options), owner_(std::move(owner)), handle_(handle) {
    for (const auto& [name, type] : handle.columns)
      columns_.push_back({name, plugin_type_of(type.sql).value_or(plugin::Type::string)});
  }

  const std::string& path() const override { return handle_.path; }
  const std::string& data_set() const override { return handle_.data_set; }
  const std::vector<plugin::Column>& columns() const override { return columns_; }
  std::size_t partitions() const override { return handle_.partitions; }

  const std::string& owner() const { return owner_; }

  /// With texts for the types that plug-ins do not have, and with well-formed ones.
  Batch converted(Batch batch) const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type == plugin::Type::string)
        batch.columns[i] = texts_of(batch.columns[i], handle_.columns[i].type.sql);
    }
    return batch;
  }

 private:
  static Vector texts_of(const Vector& values, SqlType type) {
    ResultVector texts(plugin::Type::string, values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Value value = values.borrow(row);
      if (value.is_null() || (type.is(SqlType::Id::string) && !may_hold_surrogate(value.as_string()))) {
        texts.set(row, value);
      } else {
        texts.set_bytes(row, well_formed(sql_text(value, type)));
      }
    }
    return texts.finish(values.size());
  }

  std::string owner_;
  SinkHandle handle_;
  std::vector<plugin::Column> columns_;
};

struct HeldBatches final : Chunk {
  explicit HeldBatches(const GivenOutput& given) : output(given) {}

  void add(const Batch& batch) override { held += bytes_of(batches.emplace_back(output.converted(batch))); }
  std::size_t bytes() const override { return held; }

  const GivenOutput& output;
  std::vector<Batch> batches;
  std::size_t held = 0;
};

class PluginPart final : public PartWriter {
 public:
  PluginPart(const GivenOutput& output, const auto& open) : output_(output), writer_(guarded(output.owner(), open)) {
    if (!writer_.write) throw Error(Code::script, "{} gave a writer without `write`", output.owner());
  }

  void append(Chunk& chunk) override {
    std::vector<plugin::Value> values;
    for (const Batch& batch : static_cast<HeldBatches&>(chunk).batches) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        read_row(batch.columns, row, output_.columns(), values);
        guarded(output_.owner(), [&] { writer_.write(values); });
      }
    }
  }

  void finish(bool /*data_set_is_empty*/) override {
    if (writer_.finish) guarded(output_.owner(), writer_.finish);
    // What it holds may write its last bytes as it goes.
    writer_ = {};
  }

 private:
  const GivenOutput& output_;
  plugin::Writer writer_;
};

/// The file is open only while a chunk goes to it, as there can be thousands.
class FilePart final : public PartWriter {
 public:
  FilePart(const GivenOutput& output, const plugin::FileOutputAdapter& adapter, Transaction& transaction,
           std::int32_t partition)
      : owner_(output.owner()),
        transaction_(transaction),
        name_(part_name(partition) + adapter.extension),
        rows_(output, [&] { return adapter.open(output, pending_); }) {}

  void append(Chunk& chunk) override {
    rows_.append(chunk);
    write_pending();
  }

  void finish(bool data_set_is_empty) override {
    rows_.finish(data_set_is_empty);
    File file = write_pending();
    file.sync();
    // A file that was closed in between may have lost bytes without our being told.
    if (const std::uint64_t size = file.size(); size != written_)
      throw Error(Code::io, "cannot write {}: it has {} bytes, but {} were written", file.path(), size, written_);
  }

 private:
  File write_pending() {
    if (pending_.fail()) throw Error(Code::io, "{} has left the stream of {} in a failed state", owner_, name_);
    File file = transaction_.append_to(name_);
    file.write(pending_.view());
    written_ += pending_.view().size();
    pending_.str({});
    return file;
  }

  const std::string& owner_;
  Transaction& transaction_;
  std::string name_;
  std::uint64_t written_ = 0;
  std::ostringstream pending_;
  PluginPart rows_;
};

class PluginFileSink final : public FileSink {
 public:
  PluginFileSink(const std::string& owner, std::shared_ptr<const plugin::FileOutputAdapter> adapter,
                 const SinkHandle& handle)
      : FileSink(handle,
                 [extension = adapter->extension](std::string_view name) { return part_suffix(name) == extension; }),
        adapter_(std::move(adapter)),
        output_(owner, handle) {}

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<HeldBatches>(output_); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<FilePart>(output_, *adapter_, transaction, partition);
  }

 private:
  std::shared_ptr<const plugin::FileOutputAdapter> adapter_;
  GivenOutput output_;
};

class PluginTransaction final : public Transaction {
 public:
  PluginTransaction(const GivenOutput& output, const plugin::OutputAdapter& adapter, Console& console)
      : owner_(output.owner()), console_(console), steps_(guarded(owner_, [&] { return adapter.begin(output); })) {}

  ~PluginTransaction() override {
    try {
      run(steps_.abort);
    } catch (const std::exception& failure) {
      console_.warn(formatted("some rows may be left behind, as {}", failure.what()));
    }
  }

  plugin::Writer open(std::size_t partition) const {
    if (!steps_.open) throw Error(Code::script, "{} gave a transaction without `open`", owner_);
    return steps_.open(partition);
  }

  void prepare() override { run(steps_.prepare); }

  void commit() override {
    run(steps_.commit);
    steps_.abort = nullptr;
  }

 private:
  void run(const std::function<void()>& step) const {
    if (step) guarded(owner_, step);
  }

  std::string owner_;
  Console& console_;
  plugin::Transaction steps_;
};

class PluginSink final : public Sink {
 public:
  PluginSink(const std::string& owner, std::shared_ptr<const plugin::OutputAdapter> adapter, const SinkHandle& handle)
      : adapter_(std::move(adapter)), output_(owner, handle) {}

  std::shared_ptr<Transaction> begin(const WriteContext& context) const override {
    return std::make_shared<PluginTransaction>(output_, *adapter_, context.console);
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<HeldBatches>(output_); }

  std::unique_ptr<PartWriter> open_part(Transaction& transaction, std::int32_t partition) const override {
    return std::make_unique<PluginPart>(output_,
                                        [&] { return static_cast<PluginTransaction&>(transaction).open(partition); });
  }

 private:
  std::shared_ptr<const plugin::OutputAdapter> adapter_;
  GivenOutput output_;
};

OutputAdapter adapter_for(const auto& declared) {
  using enum RecordType;
  return {.name = declared.name,
          .doc = declared.doc,
          .takes = {plain_text, columnar, point, polygon, track},
          .options = specs_of(declared.options),
          .values = OutputAdapter::Values::of_sql};
}

}  // namespace

OutputAdapter output_adapter(const std::string& owner, const plugin::FileOutputAdapter& declared) {
  if (!declared.open) throw Error(Code::usage, "{} has no `open`", owner);
  if (!declared.extension.starts_with('.') || declared.extension.size() < 2 || declared.extension.contains('/'))
    throw Error(Code::usage, "{} needs an extension such as '.txt', not {}", owner, shown(declared.extension));
  OutputAdapter adapter = adapter_for(declared);
  adapter.options.push_back({.name = "overwrite",
                             .takes = OptionSpec::Takes::boolean,
                             .doc = "Whether parts that are already there are replaced. If not, they are an error.",
                             .fallback = Value(true)});
  adapter.options = with_upload_options(std::move(adapter.options));
  adapter.open = [owner, own = std::make_shared<const plugin::FileOutputAdapter>(declared)](SinkHandle handle) {
    // In SQL a path with the format's extension is one file, and any other a folder of parts.
    handle.is_one_file |= handle.data_set.empty() && handle.path.ends_with(own->extension);
    return std::make_unique<const PluginFileSink>(owner, own, handle);
  };
  return adapter;
}

OutputAdapter output_adapter(const std::string& owner, const plugin::OutputAdapter& declared) {
  if (!declared.begin) throw Error(Code::usage, "{} has no `begin`", owner);
  OutputAdapter adapter = adapter_for(declared);
  adapter.writes_table = true;
  adapter.open = [owner, own = std::make_shared<const plugin::OutputAdapter>(declared)](const SinkHandle& handle) {
    return std::make_unique<const PluginSink>(owner, own, handle);
  };
  return adapter;
}

}  // namespace galley
