#include "connectors/partition_output.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/bytes.h"
#include "base/unicode.h"
#include "connectors/batch_chunk.h"
#include "connectors/file_system.h"
#include "connectors/flat_options.h"
#include "connectors/partition_leftovers.h"
#include "connectors/partition_names.h"
#include "connectors/partition_rows.h"
#include "connectors/partition_types.h"
#include "connectors/remote_output.h"
#include "connectors/schema_text.h"
#include "formats/field_names.h"
#include "spi/late_writing.h"
#include "spi/waiting_rows.h"

// Rows are gathered by folder, and the files are written when all have come. So a thread has one file open at a time,
// however many values there are and in whatever order they come.
namespace galley {
namespace {

using OpenSink = decltype(OutputAdapter::open);
using Replaces = Destination::Replaces;

constexpr std::size_t most_gathered_bytes = 128 << 20;

/// Whether the paths have values at that level, which no other type holds.
bool needs_string(const std::set<std::string>& paths, std::ptrdiff_t level) {
  std::vector<PartitionName> names;
  for (const std::string& path : paths) {
    auto levels = std::views::split(path, '/');
    const std::string_view spelt(*std::next(levels.begin(), level));
    if (std::optional<PartitionName> name = parse_partition_name(spelt); name && name->text) names.push_back(*name);
  }
  const std::vector places(std::from_range,
                           std::as_const(names) | std::views::transform([](const auto& name) { return &name; }));
  return !names.empty() && inferred_type(places).is(SqlType::Id::string);
}

/// Which columns of the batches name the folders, and which go into the files.
struct FolderLayout {
  explicit FolderLayout(const SinkHandle& handle) : columns(handle.columns) {
    const FieldNames names(columns | std::views::transform(&Field::name) | std::ranges::to<std::vector>());
    for (const std::string& name : handle.options.list("partition_by")) {
      const std::optional<std::size_t> place = names.find(name);
      if (!place || name.empty()) {
        throw Error(Code::script, "partition_by names {}, which is none of the columns that are written", shown(name))
            .hint(suggestion(name, names.list()));
      }
      if (std::ranges::contains(keys, *place)) throw Error(Code::script, "partition_by names {} twice", name);
      if (const SqlType type = columns[*place].type.sql; !can_name_folders(type)) {
        throw Error(Code::script, "the column {} cannot name folders: it is {}", name, type.name());
      }
      keys.push_back(*place);
    }
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (std::ranges::contains(keys, place)) continue;
      const auto is_alike = [&](std::size_t key) {
        return equal_ignoring_case(columns[key].name, columns[place].name);
      };
      if (std::ranges::any_of(keys, is_alike)) {
        throw Error(Code::script, "two of the columns are named {}", columns[place].name);
      }
      stored.push_back(place);
    }
    if (stored.empty()) throw Error(Code::script, "partition_by names all the columns, so none is left for the files");
  }

  /// With a final slash. `value_of` gives that of a column.
  std::string folder(auto value_of) const {
    std::string path;
    for (const std::size_t key : keys) {
      path += partition_name(columns[key].name, value_of(key), columns[key].type.sql) + '/';
    }
    return path;
  }

  /// The keys' types, for readers of these folders. A STRING whose values all spell another type is left to be read as
  /// that, so that comparing it with numbers or dates prunes.
  std::string types_for(const std::set<std::string>& folders) const {
    std::vector<SqlType::Member> types;
    for (const auto [level, key] : keys | std::views::enumerate) {
      const SqlType type = columns[key].type.sql;
      if (!type.is(SqlType::Id::string) || needs_string(folders, level))
        types.push_back({well_formed(columns[key].name), type});
    }
    return schema_text(types);
  }

  std::vector<Field> columns;
  std::vector<std::size_t> keys, stored;
};

/// Appends bytes that are the same for two rows only if their values are.
void append_identity(std::string& out, const Vector& column, std::size_t row) {
  out += static_cast<char>(column.is_null(row));
  visit_sql_kind(column.kind(), [&]<class Cell>() {
    const Cell& cell = column.cells<Cell>()[row];
    if constexpr (std::is_same_v<Cell, std::string_view>) {
      append_plain(out, static_cast<std::uint32_t>(cell.size()));
      out += cell;
    } else {
      append_plain(out, cell);
    }
  });
}

class FolderChunk final : public Chunk {
 public:
  explicit FolderChunk(const FolderLayout& layout) : layout_(layout) {}

  void add(const Batch& batch) override {
    std::string identity, previous;
    std::uint32_t folder = 0;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      identity.clear();
      for (const std::size_t key : layout_.keys) append_identity(identity, batch.columns[key], row);
      if (identity != previous) {
        const auto [entry, is_new] = folders_.try_emplace(identity, folders_.size());
        if (is_new) rows.folders.push_back(layout_.folder([&](auto key) { return batch.columns[key].borrow(row); }));
        folder = entry->second;
        previous.swap(identity);
      }
      rows.folder_of_row.push_back(folder);
    }
    Batch& held = rows.batches.emplace_back(batch.rows);
    for (const std::size_t place : layout_.stored) held.columns.push_back(detached(batch.columns[place]));
    rows.bytes += weight_of_held(held);
  }

  std::size_t bytes() const override {
    constexpr std::size_t folder_bytes = 160;
    return rows.bytes + folders_.size() * folder_bytes;
  }

  void seal() override { folders_.clear(); }

  RowsForFolders rows;

 private:
  const FolderLayout& layout_;
  std::unordered_map<std::string, std::uint32_t> folders_;
};

class GatheringPart final : public PartWriter {
 public:
  GatheringPart(GatheredRows& rows, std::int32_t partition) : rows_(rows), partition_(partition) {}

  void append(Chunk& chunk) override { rows_.add(partition_, std::move(static_cast<FolderChunk&>(chunk).rows)); }
  void finish(bool /*data_set_is_empty*/) override {}

 private:
  GatheredRows& rows_;
  std::int32_t partition_;
};

/// Lets a sink write into a folder below the destination.
class Subfolder final : public Transaction {
 public:
  Subfolder(Transaction& whole, std::string folder) : whole_(whole), folder_(std::move(folder)) {}

  File append_to(const std::string& name) override { return whole_.append_to(folder_ + name); }
  void commit() override { require(false, "a part of a transaction is committed"); }

 private:
  Transaction& whole_;
  std::string folder_;
};

Replaces replaced_by(const Options& options) {
  const std::string word = text_option(options, "partition_overwrite", "partitionOverwriteMode").value_or("all");
  const auto is = [&](std::string_view other) { return equal_ignoring_case(word, other); };
  if (is("all") || is("static")) return Replaces::all_partitions;
  if (is("written") || is("dynamic")) return Replaces::written_partitions;
  throw Error(Code::script, "partition_overwrite cannot be {}: it is all or written", shown(word));
}

class PartitionSink final : public Sink, public WritesLate {
 public:
  PartitionSink(const SinkHandle& handle, OpenSink open) : layout_(handle), open_(std::move(open)), handle_(handle) {
    handle_.is_one_file = false;
    handle_.partitions = 1;
    handle_.columns.clear();
    for (const std::size_t place : layout_.stored) handle_.columns.push_back(layout_.columns[place]);
    destination_ = open_(handle_)->destination();
    destination_.replaces = replaced_by(handle.options);
  }

  Destination destination() const override { return destination_; }

  std::shared_ptr<Transaction> begin(const WriteContext& context) const override {
    return begin_remote(destination_, handle_.options, context);
  }

  void start_gathering(const WriteContext& context) const override {
    rows_.emplace(std::min(most_gathered_bytes, context.memory_limit / 4));
    check_ = context.check;
    waiting_bytes_ = HoldsWaitingRows::share_of(context.memory_limit);
  }

  std::unique_ptr<Chunk> make_chunk() const override { return std::make_unique<FolderChunk>(layout_); }

  std::unique_ptr<PartWriter> open_part(Transaction& /*transaction*/, std::int32_t partition) const override {
    return std::make_unique<GatheringPart>(*rows_, partition);
  }

  void write_files(Transaction& transaction, const ParallelFor& parallel_for) const override {
    const std::vector<GatheredRows::Target> targets = rows_->finish();
    const std::set folders(std::from_range, targets | std::views::transform(&GatheredRows::Target::folder));
    SinkHandle handle = handle_;
    handle.options.set(std::string(partition_types_option), Value(std::string_view(layout_.types_for(folders))));
    parallel_for(targets.size(), [&](std::size_t place) { write_file(transaction, handle, targets[place]); });
    rows_.reset();
  }

  void complete(Transaction& transaction, Console& console) const override {
    const std::set<std::string> folders = dynamic_cast<const KnowsFolders&>(transaction).written_folders();
    warn_of_leftovers(destination_, folders, handle_.options, console);
    if (folders.empty()) write_columns(transaction);
  }

 private:
  void write_file(Transaction& transaction, const SinkHandle& handle, const GatheredRows::Target& target) const {
    constexpr std::size_t chunk_rows = 128 << 10;
    constexpr std::size_t chunk_bytes = 16 << 20;
    // With a sink of its own, how a file is cut up does not depend on the files of other threads.
    const std::unique_ptr<const Sink> sink = open_(handle);
    if (const auto* holder = dynamic_cast<const HoldsWaitingRows*>(sink.get()))
      holder->limit_waiting_rows(waiting_bytes_, 1);
    Subfolder folder(transaction, target.folder);
    const std::unique_ptr<PartWriter> part = sink->open_part(folder, target.partition);
    std::unique_ptr<Chunk> chunk;
    std::size_t rows = 0;
    const auto append = [&] {
      check_();
      chunk->seal();
      part->append(*chunk);
      chunk.reset();
      rows = 0;
    };
    rows_->read(target, [&](const Batch& batch) {
      if (!chunk) chunk = sink->make_chunk();
      chunk->add(batch);
      rows += batch.rows;
      if (rows >= chunk_rows || chunk->bytes() >= chunk_bytes) append();
    });
    if (chunk) append();
    part->finish(false);
  }

  /// Leaves a file without rows, from which an empty result is read back.
  void write_columns(Transaction& transaction) const {
    SinkHandle handle = handle_;
    std::string path;
    if (destination_.replaces == Replaces::all_partitions) {
      const auto key_columns = layout_.keys | std::views::transform([&](auto key) { return layout_.columns[key]; });
      handle.columns.insert_range(handle.columns.end() - (is_spatial(handle.type) ? 1 : 0), key_columns);
    } else {
      if (has_content()) return;
      // Later runs add to it, so it must have their layout.
      path = layout_.folder([](std::size_t) { return Value(); });
    }
    const std::unique_ptr<const Sink> sink = open_(handle);
    Subfolder folder(transaction, path);
    sink->open_part(folder, 0)->finish(true);
  }

  bool has_content() const {
    const auto [system, path] = locate(destination_.folder, handle_.options);
    return system->status(path) && !std::ranges::all_of(system->list(path), &FileEntry::is_hidden);
  }

  FolderLayout layout_;
  OpenSink open_;
  /// That of one file.
  SinkHandle handle_;
  Destination destination_;
  // These live from `start_gathering` to the last file.
  mutable std::optional<GatheredRows> rows_;
  mutable std::function<void()> check_;
  mutable std::size_t waiting_bytes_ = 0;
};

}  // namespace

OutputAdapter writing_partitions(OutputAdapter adapter) {
  adapter.options.push_back({.name = "partition_by",
                             .takes = OptionSpec::Takes::list,
                             .doc = "The columns whose values name folders, as in day=2024-03-01/, from the outermost "
                                    "on. The files do not have them."});
  adapter.options.push_back({.name = "partition_overwrite",
                             .doc = "With partition_by, whose old parts are replaced: those of all folders (all, the "
                                    "default, or static), or only of those that get rows (written, or dynamic)."});
  adapter.options.push_back(other_name("partitionOverwriteMode", "partition_overwrite"));
  adapter.open = [open = std::move(adapter.open)](const SinkHandle& handle) -> std::unique_ptr<const Sink> {
    const Options& options = handle.options;
    if (options.has("partition_by") && !options.list("partition_by").empty()) {
      return std::make_unique<const PartitionSink>(handle, open);
    }
    if (replaced_by(options) == Replaces::written_partitions) {
      throw Error(Code::script, "partition_overwrite needs the option partition_by");
    }
    return open(handle);
  };
  return adapter;
}

}  // namespace galley
