#include <arrow/io/interfaces.h>
#include <parquet/file_reader.h>
#include <parquet/schema.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/adapters.h"
#include "connectors/parquet_columns.h"
#include "connectors/paths.h"

namespace galley {
namespace {

constexpr int absent_field = -1;

/// Runs code that calls Arrow, whose exceptions do not name the file.
auto reading(const std::string& path, auto action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    throw Error(Code::data, "cannot read {} as Parquet: {}", path, trimmed(from_utf8_lossy(failure.what())));
  }
}

/// One of our files, for Arrow.
class ArrowFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(std::shared_ptr<const File> file) : file_(std::move(file)), size_(file_->size()) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    const std::int64_t count = file_->read_at(position_, {static_cast<char*>(out), static_cast<std::size_t>(size)});
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_RETURN_NOT_OK(buffer->Resize(*Read(size, buffer->mutable_data())));
    return buffer;
  }

 private:
  std::shared_ptr<const File> file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
};

/// Reads the footer, unless it is given.
std::unique_ptr<parquet::ParquetFileReader> open_file(const InputFile& file,
                                                      std::shared_ptr<parquet::FileMetaData> footer = nullptr) {
  // Without a buffer Arrow would hold all of a column chunk, which can be gigabytes.
  constexpr std::int64_t buffer_bytes = 64 << 10;
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(buffer_bytes);
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(std::make_shared<ArrowFile>(file.open()), properties, std::move(footer));
}

/// A file whose footer was read. It holds no descriptor.
struct ParquetFile final : Locator {
  explicit ParquetFile(std::shared_ptr<const InputFile> input)
      : file(std::move(input)), footer(reading(file->path(), [&] { return open_file(*file)->metadata(); })) {}

  std::string locate(std::uint64_t row) const override { return formatted("{}:{}", file->path(), row + 1); }

  const parquet::schema::GroupNode& root() const { return *footer->schema()->group_node(); }

  std::vector<std::string> column_names() const {
    std::vector<std::string> names(root().field_count());
    for (int i = 0; i < root().field_count(); ++i) names[i] = from_utf8_lossy(root().field(i)->name());
    return names;
  }

  std::shared_ptr<const InputFile> file;
  std::shared_ptr<parquet::FileMetaData> footer;
  /// For each requested column, its place in `root`, or `absent_field`.
  std::vector<int> fields;
};

struct RowGroup {
  std::shared_ptr<const ParquetFile> file;
  int index;
  std::uint64_t first_row;
};

class RowGroupReader final : public BatchReader {
 public:
  RowGroupReader(const RowGroup& group, RecordType type)
      : file_(group.file),
        reader_(open_file(*file_->file, file_->footer)),
        group_(reader_->RowGroup(group.index)),
        row_(group.first_row),
        end_row_(row_ + group_->metadata()->num_rows()) {
    for (const int field : file_->fields) {
      columns_.push_back(field == absent_field ? nullptr : open_parquet_column(*group_, field, type));
    }
  }

  std::optional<Batch> next() override {
    if (row_ == end_row_) return std::nullopt;
    Batch batch{.rows = std::min<std::size_t>(end_row_ - row_, default_batch_rows)};
    for (const auto& column : columns_) {
      batch.columns.push_back(column ? read(*column, batch.rows) : Vector::repeating(Kind::any, {}, batch.rows));
    }
    VectorWriter<Origin> origins(batch.rows);
    origins.keep(file_);
    for (std::size_t row = 0; row < batch.rows; ++row) origins[row] = {file_.get(), row_ + row};
    batch.origins.push_back(origins.finish());
    row_ += batch.rows;
    return batch;
  }

 private:
  Vector read(ParquetColumn& column, std::size_t rows) const {
    try {
      return reading(file_->file->path(), [&] { return column.read(rows); });
    } catch (Error& error) {
      if (error.row()) error.in(file_->locate(row_ + *error.row())).on_row(std::nullopt);
      throw;
    }
  }

  std::shared_ptr<const ParquetFile> file_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::unique_ptr<ParquetColumn>> columns_;
  std::uint64_t row_;
  std::uint64_t end_row_;
};

class ParquetScan final : public Scan {
 public:
  explicit ParquetScan(RecordType type) : type_(type) {}

  void add(const std::shared_ptr<const ParquetFile>& file) {
    std::uint64_t first_row = 0;
    for (int index = 0; index < file->footer->num_row_groups(); ++index) {
      const std::int64_t rows = file->footer->RowGroup(index)->num_rows();
      if (rows < 0) throw parquet::ParquetException("a row group has ", rows, " rows");
      if (rows == 0) continue;
      groups_.push_back({file, index, first_row});
      splits_.push_back({.uri = file->file->uri(), .begin = first_row, .end = first_row + rows});
      first_row += rows;
    }
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    const RowGroup& group = groups_[split];
    return reading(group.file->file->path(), [&] { return std::make_unique<RowGroupReader>(group, type_); });
  }

 private:
  RecordType type_;
  std::vector<RowGroup> groups_;
  std::vector<Split> splits_;
};

bool holds_integer_decimal(const parquet::ColumnDescriptor& column) {
  const parquet::Type::type stored = column.physical_type();
  return column.logical_type()->is_decimal() && (stored == parquet::Type::INT32 || stored == parquet::Type::INT64);
}

class ParquetSource final : public FileSource {
 public:
  ParquetSource(const SourceHandle& handle, Console& console, RecordType type)
      : FileSource(handle, console), path_(handle.path), console_(console), type_(type) {
    metadata_.declared = handle.columns ? *handle.columns : first_column_names();
    std::set<std::string_view> seen;
    for (const std::string& name : metadata_.declared) {
      if (!seen.insert(name).second) continue;
      metadata_.fields.push_back({name, {type == RecordType::columnar ? Kind::string : Kind::any}});
    }
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    auto scan = std::make_unique<ParquetScan>(type_);
    for (const auto& input : files_) {
      const auto file = std::make_shared<ParquetFile>(input);
      const std::vector<int> fields = find_fields(*file);
      for (const std::size_t field : request.fields) file->fields.push_back(fields[field]);
      warn_of_decimals(*file);
      reading(input->path(), [&] { scan->add(file); });
    }
    return scan;
  }

 private:
  std::vector<std::string> first_column_names() const {
    for (const auto& file : files_) {
      if (auto names = ParquetFile(file).column_names(); !names.empty()) return names;
    }
    return {};
  }

  /// Looks for all the columns, so that whether a script fails does not depend on which of them a plan reads.
  std::vector<int> find_fields(const ParquetFile& file) const {
    const std::vector<std::string> names = file.column_names();
    std::unordered_multimap<std::string_view, int> places;
    for (int place = 0; place < std::ssize(names); ++place) places.emplace(names[place], place);

    std::vector<int> fields;
    for (const Field& field : metadata_.fields) {
      const std::size_t count = places.count(field.name);
      if (count > 1) {
        throw Error(Code::data, "the Parquet file {} has {} columns named {}", file.file->path(), count,
                    shown(field.name));
      }
      if (count == 0 && type_ == RecordType::columnar) {
        throw Error(Code::data, "the Parquet file {} has no column {}", file.file->path(), shown(field.name))
            .hint("parquetStructured reads a column that a file lacks as NULL")
            .hint(suggestion(field.name, names));
      }
      fields.push_back(count == 0 ? absent_field : places.find(field.name)->second);
    }
    return fields;
  }

  void warn_of_decimals(const ParquetFile& file) const {
    const parquet::SchemaDescriptor& schema = *file.footer->schema();
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (!holds_integer_decimal(*schema.Column(leaf))) continue;
      const std::string& name = schema.GetColumnRoot(leaf)->name();
      if (!std::ranges::contains(metadata_.declared, name)) continue;
      console_.warn(formatted(
          "{}: the DECIMAL column {} is read with its decimal point (12.34), where Data Cooker gave the unscaled "
          "integer (1234); check that the script does not scale it again",
          path_, shown(name)));
    }
  }

  std::string path_;
  Console& console_;
  RecordType type_;
};

InputAdapter parquet_input(std::string name, std::string doc, RecordType type) {
  return {
      .name = std::move(name),
      .doc = std::move(doc),
      .type = type,
      .open = [type](const SourceHandle& handle,
                     Console& console) { return std::make_shared<ParquetSource>(handle, console, type); },
      .list_data_sets = list_data_sets,
  };
}

}  // namespace

void add_parquet_inputs(Registry& registry) {
  registry.add(parquet_input("parquetColumnar", "Reads the columns of Parquet files as Strings, nested ones as JSON.",
                             RecordType::columnar));
  registry.add(parquet_input("parquetStructured", "Reads Parquet files with their numbers, Booleans, lists and groups.",
                             RecordType::structured));
}

}  // namespace galley
