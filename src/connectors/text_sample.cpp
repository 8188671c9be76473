#include "connectors/text_sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>
#include <unordered_map>

#include "connectors/remote_calls.h"
#include "connectors/text_input.h"
#include "data/ordering.h"

namespace galley {
namespace {

/// An input of this size is read whole, and of a larger one about as much.
constexpr std::uint64_t sample_bytes = 1 << 20;
constexpr std::uint64_t piece_bytes = 16 << 10;
constexpr std::size_t most_files = 32;

/// The true one is known only at the end of a file.
constexpr double usual_compression_ratio = 4;

class FileSampler {
 public:
  FileSampler(const std::shared_ptr<const TextFile>& file, const StartReading& start,
              const std::function<void(const Batch&)>& take)
      : file_(file), window_(file, file->open(), 0), parser_(start(window_)), take_(take) {}

  /// Reads about `share` bytes, and returns an estimate of the file's records.
  double sample(std::uint64_t share, bool notices_wrong_starts) {
    const std::uint64_t size = file_->input().size();
    const bool can_jump = file_->is_plain() && size > share && (notices_wrong_starts || !parser_->spans_lines());
    const std::uint64_t first = window_.offset();
    read_start(can_jump ? share / 4 : share);
    if (window_.is_exhausted()) return rows_;
    const std::uint64_t reached = window_.offset();
    if (can_jump && size > reached + piece_bytes) {
      const std::uint64_t pieces = std::max<std::uint64_t>(share / 2 / piece_bytes, 1);
      const std::uint64_t step = (size - reached) / pieces;
      // The last piece ends with the file, where totals and the greatest keys are.
      const std::uint64_t bytes = std::min(step, piece_bytes);
      const std::shared_ptr<const File> file = file_->input().open();
      for (std::uint64_t piece = 0; piece < pieces; ++piece) file->will_read(size - piece * step - bytes, bytes + 1);
      for (std::uint64_t piece = pieces; piece-- > 0;) read_piece(file, size - piece * step, bytes);
    }
    const bool is_packed = codec_of_file(file_->input().path()) != Codec::none;
    const double text_bytes =
        static_cast<double>(size) * (is_packed ? usual_compression_ratio : 1) - static_cast<double>(first);
    return rows_ * std::max(text_bytes / std::max(bytes_, 1.0), 1.0);
  }

 private:
  void read_start(std::uint64_t bytes) {
    const std::uint64_t end = window_.offset() + bytes;
    while (window_.offset() < end && !window_.is_exhausted()) {
      const std::size_t wanted = std::min<std::uint64_t>(end - window_.offset(), text_split_bytes);
      CsvBlock block = parser_->parse(window_.text(), wanted);
      give(block.batch, block.size);
      if (block.fault) throw Error(block.fault->error).in(file_->locate(block.fault->offset));
      block.size == 0 ? window_.read_more(std::max<std::size_t>(wanted, piece_bytes))
                      : window_.move_to(window_.offset() + block.size);
    }
  }

  /// The records in the `bytes` before `end`. They begin at a guess, so a fault means nothing.
  void read_piece(const std::shared_ptr<const File>& file, std::uint64_t end, std::uint64_t bytes) {
    if (file->size() < end) return;
    TextWindow window(file_, file_range(file, end - bytes, file->size()), end - bytes);
    window.read_more(bytes + 1);
    const std::string_view text = window.text().bytes;
    window.move_to(window.offset() + past_line_end(text, first_line(text).size()));
    const CsvBlock block = parser_->parse(window.text(), bytes);
    if (block.fault || block.batch.rows < 2 || (parser_->spans_lines() && !block.bad_records.empty())) return;
    // The end of a record can look like a whole one.
    const std::uint64_t second = block.batch.origins[0].cells<Origin>()[1].position;
    give(block.batch.slice(1, block.batch.rows - 1), window.offset() + block.size - second);
  }

  void give(const Batch& records, std::uint64_t bytes) {
    bytes_ += static_cast<double>(bytes);
    if (records.rows == 0) return;
    const Batch batch = parser_->convert(records);
    rows_ += static_cast<double>(batch.rows);
    take_(batch);
  }

  std::shared_ptr<const TextFile> file_;
  TextWindow window_;
  std::shared_ptr<const RecordParser> parser_;
  const std::function<void(const Batch&)>& take_;
  double rows_ = 0;
  double bytes_ = 0;
};

class WholeSampler {
 public:
  WholeSampler(std::unique_ptr<Scan> scan, const std::function<SamplePiece()>& begin)
      : scan_(std::move(scan)), begin_(begin) {}

  double sample() {
    const std::size_t splits = scan_->splits().size();
    const std::size_t threads = std::min<std::size_t>(splits, std::thread::hardware_concurrency());
    const auto work = [&](std::size_t /*thread*/) {
      for (std::size_t split = 0; !has_failed_ && (split = next_++) < splits;) finish(split, read(split));
    };
    threads > 1 ? call_side_by_side(threads, work) : work(0);
    return static_cast<double>(rows_);
  }

 private:
  /// What is left to do in the split's turn. For a failure that is to throw, so the first in the input is reported.
  std::function<void()> read(std::size_t split) try {
    const std::unique_ptr<BatchReader> reader = scan_->open(split);
    const SamplePiece piece = begin_();
    while (const std::optional<Batch> batch = reader->next()) {
      check_remote_interruption();
      piece.take(*batch);
      rows_ += batch->rows;
    }
    return piece.finish;
  } catch (...) {
    has_failed_ = true;
    return [failure = std::current_exception()] { std::rethrow_exception(failure); };
  }

  void finish(std::size_t split, std::function<void()> rest) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(split, std::move(rest));
    for (; waiting_.contains(finished_); ++finished_) waiting_.extract(finished_).mapped()();
  }

  std::unique_ptr<Scan> scan_;
  const std::function<SamplePiece()>& begin_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::uint64_t> rows_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::map<std::size_t, std::function<void()>> waiting_;
  std::size_t finished_ = 0;
};

/// What tells a cell from the others.
std::string_view identity_of(const Vector& values, std::size_t row) {
  return visit_sql_kind(values.kind(), [&]<class Cell>() {
    const Cell& cell = values.cells<Cell>()[row];
    if constexpr (std::is_same_v<Cell, std::string_view>) return cell;
    return std::string_view(reinterpret_cast<const char*>(&cell), sizeof cell);
  });
}

}  // namespace

double sample_text(std::span<const TextRanges> files, const StartReading& start, const TextSampling& sampling,
                   const std::function<void(const Batch&)>& take) {
  std::uint64_t total = 0;
  for (const TextRanges& ranges : files) total += ranges.file->input().size();
  const bool is_small = total <= sample_bytes;
  const std::size_t step = is_small ? 1 : (files.size() + most_files - 1) / most_files;
  double rows = 0;
  std::uint64_t covered = 0;
  for (std::size_t place = 0; place < files.size(); ++place) {
    const bool is_needed =
        place + 1 == files.size() || (!sampling.needed_files.empty() && sampling.needed_files[place]);
    if (place % step != 0 && !is_needed) continue;
    const std::shared_ptr<const TextFile>& file = files[place].file;
    const std::uint64_t size = file->input().size();
    // A small file can hold a great deal of compressed text.
    const double part = std::min(1.0, static_cast<double>(size * step) / static_cast<double>(total + 1));
    const auto fair = static_cast<std::uint64_t>(part * sample_bytes) * (is_small ? 16 : 1);
    const std::uint64_t share = std::max(fair, 2 * piece_bytes);
    rows += FileSampler(file, start, take).sample(share, sampling.notices_wrong_starts);
    covered += size;
  }
  return covered == 0 ? rows : rows * static_cast<double>(total) / static_cast<double>(covered);
}

double sample_all_text(const std::vector<TextRanges>& files, const StartReading& start, Console& console,
                       const std::function<SamplePiece()>& begin) {
  return WholeSampler(scan_text(files, start, text_split_bytes, console), begin).sample();
}

FieldStatistics statistics_of_sample(const Vector& values, SqlType type, double rows) {
  FieldStatistics statistics;
  // Neighbours are sampled together, so a run of equal values counts as one draw.
  std::unordered_map<std::string_view, std::size_t> draws_of;
  std::optional<std::string_view> previous;
  double draws = 0;
  double present = 0;
  double bytes = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    ++present;
    if (type.is_nested()) continue;
    const std::string_view identity = identity_of(values, row);
    bytes += static_cast<double>(identity.size());
    if (std::exchange(previous, identity) == identity) continue;
    ++draws;
    if (draws_of[identity]++ > 0) continue;
    const Value value = values.borrow(row);
    if (type.is_floating() && std::isnan(value.as_double())) continue;
    if (statistics.least.is_null() || std::is_lt(compare_values(value, statistics.least))) statistics.least = value;
    if (statistics.greatest.is_null() || std::is_gt(compare_values(value, statistics.greatest)))
      statistics.greatest = value;
  }
  const auto sampled = static_cast<double>(values.size());
  statistics.null_share = 1 - present / sampled;
  if (draws == 0) return statistics;
  statistics.average_bytes = bytes / present;

  // Haas and Stokes's estimator: the more values were drawn only once, the more were never drawn.
  const auto once =
      static_cast<double>(std::ranges::count_if(draws_of, [](const auto& entry) { return entry.second == 1; }));
  const auto seen = static_cast<double>(draws_of.size());
  statistics.distinct = draws * seen / (draws - once + once * std::min(sampled / rows, 1.0));
  if (values.kind() <= Kind::int64) {
    const Int128 range = Int128{statistics.greatest.as_long()} - statistics.least.as_long() + 1;
    statistics.distinct = std::min(*statistics.distinct, static_cast<double>(range));
  }
  return statistics;
}

}  // namespace galley
