#include "connectors/parquet_input.h"

#include <parquet/file_reader.h>
#include <parquet/schema.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "connectors/adapters.h"
#include "connectors/column_names.h"
#include "connectors/file_input.h"
#include "connectors/parquet_columns.h"
#include "connectors/parquet_division.h"
#include "connectors/parquet_file.h"
#include "data/recipes.h"

namespace galley {
namespace {

struct RequestedFile final : ParquetFile {
  using ParquetFile::ParquetFile;

  /// For each requested column, its place in `root`, or `absent_field`.
  std::vector<int> fields;
};

class RowGroupReader final : public BatchReader {
 public:
  RowGroupReader(std::shared_ptr<const RequestedFile> file, const GroupOfFile& group,
                 std::shared_ptr<const File> opened, RecordType type)
      : file_(std::move(file)),
        reader_(file_->open_for_arrow(std::move(opened))),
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
      return reading_parquet(file_->file->path(), [&] { return column.read(rows); });
    } catch (Error& error) {
      if (error.row()) error.in(file_->locate(row_ + *error.row())).on_row(std::nullopt);
      throw;
    }
  }

  std::shared_ptr<const RequestedFile> file_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::unique_ptr<ParquetColumn>> columns_;
  std::uint64_t row_;
  std::uint64_t end_row_;
};

class ParquetScan final : public Scan {
 public:
  using Files = std::vector<std::shared_ptr<const RequestedFile>>;

  ParquetScan(RecordType type, Files files, std::vector<GroupOfFile> groups)
      : type_(type), files_(std::move(files)), groups_(std::move(groups)) {
    for (const GroupOfFile& group : groups_) {
      splits_.push_back({files_[group.file]->file->uri(), group.first_row, group.first_row + group.rows});
    }
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    const GroupOfFile& group = groups_[split];
    const auto& file = files_[group.file];
    return reading_parquet(file->file->path(),
                           [&] { return std::make_unique<RowGroupReader>(file, group, ahead_.take(split), type_); });
  }

  void finish() override {
    for (const auto& file : files_) file->file->check_version();
  }

 private:
  RecordType type_;
  Files files_;
  std::vector<GroupOfFile> groups_;
  std::vector<Split> splits_;
  FilesAhead ahead_{[this](std::size_t split) {
    if (split >= groups_.size()) return WantedBytes();
    const RequestedFile& file = *files_[groups_[split].file];
    return file.bytes_of(groups_[split].index, file.fields);
  }};
};

/// What a task reads.
struct PartOfFiles {
  std::vector<FileVersion> files;
  /// For each file, the place in it of each field of the source.
  std::vector<std::vector<int>> fields;
  std::vector<GroupOfFile> groups;
};

std::unique_ptr<Scan> scan_part_of_files(RecordType type, const PartOfFiles& part, const ScanRequest& request) {
  ParquetScan::Files files;
  const InputFiles inputs = files_of(part.files);
  for (const auto& [input, fields] : std::views::zip(inputs, part.fields)) {
    request.check();
    const auto file = std::make_shared<RequestedFile>(input);
    for (const std::size_t field : request.fields) file->fields.push_back(fields[field]);
    files.push_back(file);
  }
  return std::make_unique<ParquetScan>(type, std::move(files), part.groups);
}

bool holds_integer_decimal(const parquet::ColumnDescriptor& column) {
  const parquet::Type::type stored = column.physical_type();
  return column.logical_type()->is_decimal() && (stored == parquet::Type::INT32 || stored == parquet::Type::INT64);
}

class ParquetSource final : public FileSource {
 public:
  ParquetSource(const SourceHandle& handle, InputFiles files, Console& console, RecordType type)
      : FileSource(std::move(files)), path_(handle.path), console_(console), type_(type) {
    metadata_.declared = handle.columns ? *handle.columns : first_column_names();
    for (const std::string& name : attribute_names(metadata_.declared, false)) {
      metadata_.fields.push_back({name, {type == RecordType::columnar ? Kind::string : Kind::any}});
    }
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    ParquetScan::Files files;
    std::vector<GroupOfFile> groups;
    for (const auto& input : files_) {
      const auto file = std::make_shared<RequestedFile>(input);
      const std::vector<int> fields = find_fields(*file);
      for (const std::size_t field : request.fields) file->fields.push_back(fields[field]);
      warn_of_decimals(*file);
      groups.append_range(file->groups(files.size()));
      files.push_back(file);
    }
    return std::make_unique<ParquetScan>(type_, std::move(files), std::move(groups));
  }

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const override {
    PartOfFiles all;
    std::vector<SplitRun> runs;
    for (const auto& input : files_) {
      request.check();
      // Should a local file change between the two, its tasks fail. A remote one's version comes with its footer.
      const FileVersion before = input->is_remote() ? FileVersion() : input->current_version();
      const ParquetFile file(input);
      all.fields.push_back(find_fields(file));
      warn_of_decimals(file);
      all.groups.append_range(file.groups(all.files.size()));
      all.files.push_back(input->is_remote() ? input->version() : before);
      while (runs.size() < all.groups.size()) runs.push_back({1, file.share_of_bytes(all.groups[runs.size()].rows)});
    }
    return divide_groups(files_, all.groups, runs, sizes, [&](const TaskGroups& task) {
      const PartOfFiles part{picked(all.files, task.files), picked(all.fields, task.files), task.groups};
      return portable<StartScan>(scan_part_of_files, type_, part);
    });
  }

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
  return reading_files({.name = std::move(name), .doc = std::move(doc), .type = type},
                       [type](const SourceHandle& handle, InputFiles files, Console& console) {
                         return std::make_shared<ParquetSource>(handle, std::move(files), console, type);
                       });
}

}  // namespace

std::shared_ptr<const Source> open_parquet_columns(const SourceHandle& handle, InputFiles files, Console& console) {
  return std::make_shared<ParquetSource>(handle, std::move(files), console, RecordType::columnar);
}

void add_parquet_inputs(Registry& registry) {
  registry.add(parquet_input("parquetColumnar", "Reads the columns of Parquet files as Strings, nested ones as JSON.",
                             RecordType::columnar));
  registry.add(parquet_input("parquetStructured", "Reads Parquet files with their numbers, Booleans, lists and groups.",
                             RecordType::structured));
}

}  // namespace galley
