#include "connectors/parquet_scan.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "connectors/parquet_fields.h"
#include "connectors/parquet_geometries.h"
#include "connectors/parquet_statistics.h"
#include "connectors/scan_parts.h"

// The filters narrow down a stretch of rows one after the other, each reading its columns for the rows that are left.
// Only then are the other columns read, and a page of which no row is left is not even fetched.
namespace galley {
namespace {

/// How a filter has done so far, on all threads.
struct FilterRecord {
  /// The time that it takes to drop a row. The least goes first, and one that is untried before all.
  double rank() const {
    return static_cast<double>(nanos.load(std::memory_order_relaxed)) /
           static_cast<double>(dropped.load(std::memory_order_relaxed) + 1);
  }

  std::atomic<std::uint64_t> nanos = 0;
  std::atomic<std::uint64_t> dropped = 0;
};

/// What the readers of a scan share.
struct ScanState {
  std::shared_ptr<const ParquetTable> table;
  ScanRequest request;
  std::vector<FilterRecord> records = std::vector<FilterRecord>(request.filters.size());
};

/// A filter at work in one row group.
class ParquetSieve {
 public:
  ParquetSieve(const ScanFilter& filter, FilterRecord& record, std::vector<ParquetFieldReader*> fields)
      : test_(filter.make_test()), record_(&record), rank_(record.rank()), fields_(std::move(fields)) {}

  double rank() const { return rank_; }

  /// Lists the rows that pass in `out`, which may be where `rows` are listed.
  Selection narrow(Selection rows, std::uint32_t* out) {
    ParquetChunkReader* const coded = chunk_with_verdicts(rows.count);
    const bool is_settled = coded && (passing_codes_ == 0 || passing_codes_ == verdicts_.size());
    // That is mostly needed in any order of the filters, so it does not count.
    if (!is_settled) std::ranges::for_each(fields_, &ParquetFieldReader::load);

    const auto start = std::chrono::steady_clock::now();
    Selection left = rows;
    if (is_settled) {
      if (passing_codes_ == 0) left.count = 0;
    } else {
      left.count = coded ? look_up(coded->codes(rows.first), rows, out) : test(rows, out);
      if (left.count < rows.count) left.chosen = out;
    }
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;

    // A thread that was set aside in the meantime must not spoil the record.
    constexpr std::size_t max_nanos_per_row = 100;
    record_->nanos.fetch_add(std::min<std::uint64_t>(time.count(), rows.count * max_nanos_per_row),
                             std::memory_order_relaxed);
    record_->dropped.fetch_add(rows.count - left.count, std::memory_order_relaxed);
    rank_ = record_->rank();
    return left;
  }

 private:
  /// The filter's one column, if its stretch has codes and the filter was put to their dictionary.
  ParquetChunkReader* chunk_with_verdicts(std::size_t rows) {
    ParquetChunkReader* const chunk = fields_.size() == 1 ? fields_.front()->chunk() : nullptr;
    const Vector* const dictionary = chunk ? chunk->dictionary() : nullptr;
    if (!dictionary) return nullptr;
    if (!verdicts_.empty()) return chunk;
    // For a large dictionary, the few rows that other filters have left are less work.
    constexpr std::size_t expected_stretches = 8;
    rows_seen_ += rows;
    if (rows_seen_ * expected_stretches < dictionary->size()) return nullptr;
    for (std::size_t done = 0; done < dictionary->size(); done += default_batch_rows) {
      const Vector values = dictionary->slice(done, std::min(default_batch_rows, dictionary->size() - done));
      const Vector passes = test_->test(std::span(&values, 1), values.size());
      verdicts_.append_range(std::span(passes.cells<bool>(), values.size()));
    }
    passing_codes_ = std::ranges::count(verdicts_, 1);
    return chunk;
  }

  std::size_t look_up(const std::uint32_t* codes, Selection rows, std::uint32_t* out) const {
    const std::uint8_t* const verdicts = verdicts_.data();
    if (rows.chosen) return keep(rows, out, [&](std::size_t, std::uint32_t row) { return verdicts[codes[row]]; });
    std::array<bool, ParquetChunkReader::piece_entries> passes;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows.count; ++i) passes[i] = std::bit_cast<bool>(verdicts[codes[i]]);
    return places_of_set({passes.data(), rows.count}, 0, out);
  }

  std::size_t test(Selection rows, std::uint32_t* out) {
    std::size_t count = 0;
    std::vector<Vector> vectors(fields_.size());
    for (std::size_t done = 0; done < rows.count; done += default_batch_rows) {
      const Selection some = rows.slice(done, std::min(default_batch_rows, rows.count - done));
      for (std::size_t i = 0; i < fields_.size(); ++i) vectors[i] = fields_[i]->read(some);
      const Vector verdicts = test_->test(vectors, some.count);
      const bool* const passes = verdicts.cells<bool>();
      count += some.chosen ? keep(some, out + count, [&](std::size_t i, std::uint32_t) { return passes[i]; })
                           : places_of_set({passes, some.count}, done, out + count);
    }
    return count;
  }

  static std::size_t keep(Selection rows, std::uint32_t* out, auto passes) {
    std::size_t count = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows.count; ++i) {
      const std::uint32_t row = rows.chosen[i];
      out[count] = row;
      count += passes(i, row);
    }
    return count;
  }

  std::unique_ptr<RowTest> test_;
  FilterRecord* record_;
  double rank_;
  std::vector<ParquetFieldReader*> fields_;
  std::size_t rows_seen_ = 0;
  /// For each code.
  std::vector<std::uint8_t> verdicts_;
  std::size_t passing_codes_ = 0;
};

class GroupReader final : public BatchReader {
 public:
  /// It opens the file itself unless it is given.
  GroupReader(std::shared_ptr<ScanState> scan, const ParquetTable::RowGroup& group, std::shared_ptr<const File> file)
      : scan_(std::move(scan)), group_(group) {
    const ScanRequest& request = scan_->request;
    std::vector<ParquetFieldReader*> readers(scan_->table->fields.size());
    const auto readers_of = [&](const std::vector<std::size_t>& fields) {
      std::vector<ParquetFieldReader*> found;
      for (const std::size_t field : fields) {
        if (!file) file = group.open_file();
        if (!readers[field]) {
          readers[field] =
              fields_.emplace_back(open_field(group, file, field, scan_->table->fields[field].type.sql)).get();
        }
        found.push_back(readers[field]);
      }
      return found;
    };
    outputs_ = readers_of(request.fields);
    for (std::size_t i = 0; i < request.filters.size(); ++i) {
      sieves_.emplace_back(request.filters[i], scan_->records[i], readers_of(request.filters[i].fields));
    }
    if (!sieves_.empty()) chosen_.resize(ParquetChunkReader::piece_entries + BitRuns::slack);
  }

  std::optional<Batch> next() override {
    try {
      return reading_parquet(group_.part->file->path(), [&] { return next_batch(); });
    } catch (Error& error) {
      if (error.row()) error.in(group_.part->locate(group_.first_row + *error.row())).on_row(std::nullopt);
      throw;
    }
  }

 private:
  std::optional<Batch> next_batch() {
    // A batch keeps the pages of its texts alive, so it must not be gathered from too many.
    constexpr std::size_t max_slivers = 32;
    std::vector<Batch> slivers;
    for (std::size_t rows = 0; rows < default_batch_rows / 2 && slivers.size() < max_slivers && find_rows();) {
      // Equal shares leave no small rest.
      const std::size_t shares = (left_.count + default_batch_rows - 1) / default_batch_rows;
      const std::size_t count = (left_.count + shares - 1) / shares;
      if (rows + count > default_batch_rows) break;
      slivers.push_back(read(left_.slice(0, count)));
      left_ = left_.slice(count, left_.count - count);
      rows += count;
    }
    if (slivers.empty()) return std::nullopt;
    return slivers.size() == 1 ? std::move(slivers.front()) : concatenate(slivers);
  }

  /// Goes on until there are rows that have passed the filters. False at the end.
  bool find_rows() {
    while (left_.count == 0 && row_ < group_.rows) {
      constexpr std::size_t longest = ParquetChunkReader::piece_entries;
      std::size_t end = std::min<std::size_t>(group_.rows, (row_ / longest + 1) * longest);
      for (const auto& field : fields_) end = std::min(end, field->seek(row_));
      left_ = {row_, end - row_};
      row_ = end;
      std::ranges::sort(sieves_, {}, &ParquetSieve::rank);
      for (ParquetSieve& sieve : sieves_) {
        if (left_.count > 0) left_ = sieve.narrow(left_, chosen_.data());
      }
    }
    return left_.count > 0;
  }

  Batch read(Selection rows) const {
    Batch batch{.rows = rows.count};
    batch.columns.reserve(outputs_.size());
    for (ParquetFieldReader* const field : outputs_) batch.columns.push_back(field->read(rows));
    if (scan_->request.wants_origins) {
      VectorWriter<Origin> origins(rows.count);
      origins.keep(group_.part);
      for (std::size_t i = 0; i < rows.count; ++i) origins[i] = {group_.part.get(), group_.first_row + rows[i]};
      batch.origins.push_back(origins.finish());
    }
    return batch;
  }

  std::shared_ptr<ScanState> scan_;
  const ParquetTable::RowGroup& group_;
  std::vector<std::unique_ptr<ParquetFieldReader>> fields_;
  std::vector<ParquetFieldReader*> outputs_;
  std::vector<ParquetSieve> sieves_;
  /// The end of the current stretch.
  std::size_t row_ = 0;
  /// Its rows that have passed and are still to be given.
  Selection left_;
  std::vector<std::uint32_t> chosen_;
};

class TableScan final : public Scan {
 public:
  explicit TableScan(std::shared_ptr<ScanState> state) : state_(std::move(state)) {
    for (const ParquetTable::RowGroup& group : state_->table->groups) {
      splits_.push_back({group.part ? group.part->file->uri() : "", group.first_row, group.first_row + group.rows});
    }
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    const ParquetTable::RowGroup& group = state_->table->groups[split];
    if (!may_have_rows(*state_->table, group, state_->request)) {
      ++skipped_;
      return std::make_unique<NoRows>();
    }
    return reading_parquet(group.part->file->path(),
                           [&] { return std::make_unique<GroupReader>(state_, group, ahead_.take(split)); });
  }

  void finish() override {
    for (const ParquetTable::RowGroup& group : state_->table->groups) {
      if (group.part) group.part->file->check_version();
    }
  }

  std::string report() const override {
    return formatted("{} of {} row groups skipped", skipped_.load(), splits_.size());
  }

 private:
  WantedBytes bytes_of(std::size_t split) const {
    if (split >= splits_.size()) return {};
    const ParquetTable::RowGroup& group = state_->table->groups[split];
    if (!group.part || !group.part->file->is_remote() || !may_have_rows(*state_->table, group, state_->request))
      return {};
    std::vector<int> fields;
    const auto add = [&](std::size_t field) { fields.push_back(group.part->columns[field].field); };
    std::ranges::for_each(state_->request.fields, add);
    for (const ScanFilter& filter : state_->request.filters) std::ranges::for_each(filter.fields, add);
    return group.part->bytes_of(group.index, fields);
  }

  std::shared_ptr<ScanState> state_;
  std::vector<Split> splits_;
  std::atomic<std::size_t> skipped_ = 0;
  FilesAhead ahead_{[this](std::size_t split) { return bytes_of(split); }};
};

}  // namespace

bool may_have_rows(const ParquetTable& table, const ParquetTable::RowGroup& group, const ScanRequest& request) {
  const auto has_places = [&](const FieldBox& box) { return table.faults[box.field] || may_touch(box, group); };
  return group.part && reading_parquet(group.part->file->path(), [&] {
           return may_have_rows_in(request.ranges, group, table) && std::ranges::all_of(request.boxes, has_places);
         });
}

std::unique_ptr<Scan> scan_parquet(std::shared_ptr<const ParquetTable> table, ScanRequest request) {
  const auto check = [&](const std::vector<std::size_t>& fields) {
    for (const std::size_t field : fields) {
      if (const auto& fault = table->faults[field]) throw Error(*fault);
    }
  };
  check(request.fields);
  for (const ScanFilter& filter : request.filters) check(filter.fields);
  return std::make_unique<TableScan>(std::make_shared<ScanState>(std::move(table), std::move(request)));
}

}  // namespace galley
