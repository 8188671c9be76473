#include "connectors/text_scan.h"

#include <algorithm>
#include <deque>
#include <future>
#include <limits>
#include <mutex>
#include <utility>

#include "connectors/files_ahead.h"

// A split has the records that begin after its first byte and no later than its end; a file's first split also has
// the first record. Since a line break may stand inside quotes, only the split before knows for sure where a split's
// first record begins. So each guesses that it is after the first line break, parses, and then checks the guess.
//
// Where the split before is another task's, both tasks ask `RecordParser::find_record`. The later one begins there, and
// the earlier one fails unless it ends there. So a job without errors has read every record once.
namespace galley {
namespace {

constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();

/// Counts the odd records of a file. Several threads add to it.
class OddRecords {
 public:
  void add(const CsvBlock& block, const RecordParser& parser) {
    if (block.odd_records == 0) return;
    const std::scoped_lock lock(mutex_);
    records_ += block.odd_records;
    first_offset_ = std::min(first_offset_, block.first_odd_offset);
    warning_ = parser.describe_odd_records(records_);
  }

  /// `unread` bytes at the start of the file were left to other tasks.
  void warn(const TextFile& file, std::uint64_t unread, Console& console) {
    const std::scoped_lock lock(mutex_);
    if (warning_.empty()) return;
    // Else each task of a large file would read all that is before it, to count the lines.
    constexpr std::uint64_t most_bytes_for_line = 64 << 20;
    console.warn(unread <= most_bytes_for_line
                     ? formatted("{}: {}", file.locate(first_offset_), warning_)
                     : formatted("{}, byte {}: {}", file.input().path(), first_offset_, warning_));
  }

 private:
  std::mutex mutex_;
  std::uint64_t records_ = 0;
  std::uint64_t first_offset_ = no_end;
  std::string warning_;
};

/// Where the record after a split's last one begins, or why that is not known.
struct SplitEnd {
  std::uint64_t offset = 0;
  /// Each split throws its own copy, because those who catch an error add to it.
  std::shared_ptr<const Error> failure;
};

/// Reads the records that begin before `limit`. It gives all those before a bad one, and then throws.
class RecordReader final : public BatchReader {
 public:
  RecordReader(TextWindow window, std::shared_ptr<const RecordParser> parser, std::uint64_t limit,
               std::size_t block_bytes, std::shared_ptr<OddRecords> odd)
      : window_(std::move(window)),
        parser_(std::move(parser)),
        limit_(limit),
        block_bytes_(block_bytes),
        odd_(std::move(odd)) {}

  /// Parses what the window holds, but reads no further: after a wrong guess a quote could seem to go on for ever.
  void speculate() {
    if (has_more()) guess_ = parse();
  }

  /// Keeps what was parsed if the first record does begin at `offset`.
  void confirm_start(std::uint64_t offset) {
    if (offset == window_.offset()) return;
    guess_.reset();
    if (offset < limit_) {
      window_.move_to(offset);
    } else {
      passed_over_until_ = offset;
    }
  }

  SplitEnd read_to_end() {
    while (has_more()) read_block();
    return {passed_over_until_.value_or(window_.offset()), failure_};
  }

  std::optional<Batch> next() override {
    while (!ready_.empty() || has_more()) {
      if (ready_.empty()) {
        read_block();
        continue;
      }
      Batch batch = parser_->rows_of(std::move(ready_.front()));
      ready_.pop_front();
      if (batch.rows > 0) return batch;
    }
    if (failure_) throw Error(*failure_);
    return std::nullopt;
  }

  bool is_stream() const override { return limit_ == no_end; }

 private:
  bool has_more() const {
    return !failure_ && !passed_over_until_ && window_.offset() < limit_ && !window_.is_exhausted();
  }

  CsvBlock parse() const {
    return parser_->parse(window_.text(), std::min<std::uint64_t>(limit_ - window_.offset(), block_bytes_));
  }

  void read_block() {
    CsvBlock block = guess_ ? *std::exchange(guess_, std::nullopt) : parse();
    odd_->add(block, *parser_);

    if (block.fault) {
      failure_ = std::make_shared<Error>(block.fault->error.in(window_.text().input->locate(block.fault->offset)));
    } else if (block.size == 0) {
      window_.read_more(block_bytes_);
    } else {
      window_.move_to(window_.offset() + block.size);
    }
    if (block.batch.rows > 0 || !block.bad_records.empty()) ready_.push_back(std::move(block));
  }

  TextWindow window_;
  std::shared_ptr<const RecordParser> parser_;
  std::uint64_t limit_;
  std::size_t block_bytes_;
  std::shared_ptr<OddRecords> odd_;
  std::optional<CsvBlock> guess_;
  /// Set if an earlier record runs through the whole split: where it ends.
  std::optional<std::uint64_t> passed_over_until_;
  std::deque<CsvBlock> ready_;
  std::shared_ptr<const Error> failure_;
};

/// What the splits of a plain file share.
struct OpenText {
  std::shared_ptr<const File> file;
  std::shared_ptr<const RecordParser> parser;
  std::uint64_t first_record = 0;
};

struct ScannedFile {
  std::shared_ptr<const TextFile> text;
  std::size_t number = 0;
  std::uint64_t size = 0;
  /// From the start of its first split in this scan to the end of its last.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Set if no record was found after `begin`. The task before reports why.
  bool is_given_up = false;
  std::shared_ptr<OddRecords> odd = std::make_shared<OddRecords>();

  std::mutex mutex;
  /// Held from the first split's opening to the last one's, so that all read the same file but few files are open.
  std::shared_ptr<const OpenText> open;
  std::size_t unopened_splits = 0;
};

class TextScan final : public Scan {
 public:
  TextScan(const std::vector<TextShare>& shares, StartReading start, std::size_t split_bytes, Console& console)
      : start_(std::move(start)), split_bytes_(split_bytes), console_(console) {
    for (const TextShare& share : shares) add_splits(share);
    ends_.resize(splits_.size());
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    ScannedFile& file = *file_of_split_[split];
    if (!file.text->is_plain()) return open_stream(file);
    try {
      const std::shared_ptr<const OpenText> open = share(file);
      std::unique_ptr<RecordReader> reader = open_split(file, *open, split);
      SplitEnd end = reader->read_to_end();
      if (!end.failure && splits_[split].end == file.end) check_end(file, *open, end.offset);
      ends_[split].set_value(std::move(end));
      return reader;
    } catch (const Error& error) {
      ends_[split].set_value({.failure = std::make_shared<Error>(error)});
      throw;
    } catch (...) {
      ends_[split].set_exception(std::current_exception());
      throw;
    }
  }

  void finish() override {
    for (const ScannedFile& file : files_) {
      file.text->input().check_version();
      file.odd->warn(*file.text, file.begin, console_);
    }
  }

 private:
  void add_splits(const TextShare& share) {
    ScannedFile& file = files_.emplace_back();
    file.text = share.file;
    file.number = files_.size() - 1;
    file.size = share.splits.size;
    file.unopened_splits = share.end - share.first;
    const std::string uri = file.text->input().uri();
    for (std::uint64_t number = share.first; number < share.end; ++number) {
      Split& split = splits_.emplace_back(share.splits.at(number));
      split.uri = uri;
      if (number == share.first) file.begin = split.begin;
      file.end = split.end;
      file_of_split_.push_back(&file);
    }
  }

  std::unique_ptr<BatchReader> open_stream(const ScannedFile& file) {
    TextWindow window(file.text, file.text->open(ahead_.take(file.number)), 0);
    std::shared_ptr<const RecordParser> parser = start_(window);
    return std::make_unique<RecordReader>(std::move(window), std::move(parser), no_end, split_bytes_, file.odd);
  }

  std::shared_ptr<const OpenText> share(ScannedFile& file) {
    const std::scoped_lock lock(file.mutex);
    if (!file.open) {
      std::shared_ptr<const File> opened = ahead_.take(file.number);
      if (!opened) opened = file.text->input().open();
      TextWindow window(file.text, file_range(opened, 0, file.size), 0);
      std::shared_ptr<const RecordParser> parser = start_(window);
      file.open = std::make_shared<OpenText>(std::move(opened), std::move(parser), window.offset());
    }
    return --file.unopened_splits == 0 ? std::move(file.open) : file.open;
  }

  /// A reader that stands at the split's first record.
  std::unique_ptr<RecordReader> open_split(ScannedFile& file, const OpenText& open, std::size_t index) {
    const Split& split = splits_[index];
    const bool is_first = split.begin == 0;
    // A header can be longer than a split.
    const std::uint64_t begin = std::max(split.begin, open.first_record);
    const std::uint64_t limit = std::max(split.end, is_first ? begin : 0) + 1;

    TextWindow window(file.text, file_range(open.file, begin, file.size), begin);
    window.read_more(std::max(limit, begin) - begin + bytes_after_split());
    const std::string_view bytes = window.text().bytes;
    if (!is_first) window.move_to(begin + past_line_end(bytes, first_line(bytes).size()));

    auto reader = std::make_unique<RecordReader>(std::move(window), open.parser, limit, split_bytes_ + 1, file.odd);
    if (is_first || !open.parser->spans_lines()) return reader;
    if (split.begin == file.begin) {
      const std::optional<std::uint64_t> start = record_after(file.begin, file, open);
      file.is_given_up = !start;
      reader->confirm_start(start.value_or(file.size));
      return reader;
    }
    reader->speculate();
    const SplitEnd previous = ends_[index - 1].get_future().get();
    if (previous.failure) throw Error(*previous.failure);
    reader->confirm_start(previous.offset);
    return reader;
  }

  /// With a little more than the split, one read nearly always has the end of its last record too.
  std::size_t bytes_after_split() const { return split_bytes_ / 64; }

  static std::optional<std::uint64_t> record_after(std::uint64_t offset, const ScannedFile& file,
                                                   const OpenText& open) {
    return open.parser->find_record({file.text, file.size, open.first_record, offset});
  }

  /// The last record of this scan ends at `offset`.
  static void check_end(const ScannedFile& file, const OpenText& open, std::uint64_t offset) {
    if (file.end == file.size || !open.parser->spans_lines() || file.is_given_up) return;
    if (record_after(file.end, file, open) == offset) return;
    throw Error(Code::limit,
                "the file cannot be shared among tasks: the text around this place does not show that a "
                "record begins here")
        .in(file.text->locate(offset))
        .hint(formatted("to give each task whole files, add --conf spark.galley.minTaskBytes={0} --conf "
                        "spark.galley.maxTaskBytes={0}, or more if another file is larger",
                        file.size));
  }

  StartReading start_;
  std::size_t split_bytes_;
  Console& console_;
  std::deque<ScannedFile> files_;
  std::vector<Split> splits_;
  std::vector<ScannedFile*> file_of_split_;
  std::vector<std::promise<SplitEnd>> ends_;
  FilesAhead ahead_{[this](std::size_t number) {
    if (number >= files_.size()) return WantedBytes();
    const ScannedFile& file = files_[number];
    if (file.size == 0 || !file.text->input().is_remote()) return WantedBytes();
    return WantedBytes{&file.text->input(), {{file.begin, file.end - file.begin + 1 + bytes_after_split()}}};
  }};
};

std::uint64_t splits_in(std::uint64_t bytes, std::uint64_t step) { return (bytes + step - 1) / step; }

}  // namespace

TextSplits TextSplits::of(const TextRanges& ranges, std::uint64_t size, std::size_t split_bytes) {
  return {.size = size,
          .step = ranges.file->is_plain() ? split_bytes : std::max<std::uint64_t>(size, 1),
          .first_partition = ranges.first_partition,
          .full_ranges = ranges.count == 1 ? 0 : std::min<std::uint64_t>(ranges.count - 1, size / ranges.bytes),
          .range_bytes = ranges.bytes};
}

std::uint64_t TextSplits::count() const {
  return full_ranges * splits_in(range_bytes, step) + splits_in(size - full_ranges * range_bytes, step);
}

Split TextSplits::at(std::uint64_t number) const {
  const std::uint64_t in_range = splits_in(range_bytes, step);
  const std::uint64_t range = full_ranges == 0 ? 0 : std::min(number / in_range, full_ranges);
  const std::uint64_t begin = range * range_bytes + (number - range * in_range) * step;
  return {.begin = begin,
          .end = std::min(begin + step, range < full_ranges ? (range + 1) * range_bytes : size),
          .partition = first_partition + static_cast<std::int32_t>(range)};
}

std::unique_ptr<Scan> scan_text(const std::vector<TextRanges>& files, StartReading start, std::size_t split_bytes,
                                Console& console) {
  std::vector<TextShare> shares;
  shares.reserve(files.size());
  for (const TextRanges& ranges : files) {
    const TextSplits splits = TextSplits::of(ranges, ranges.file->input().open()->size(), split_bytes);
    shares.push_back({ranges.file, splits, 0, splits.count()});
  }
  return scan_text_shares(shares, std::move(start), split_bytes, console);
}

std::unique_ptr<Scan> scan_text_shares(const std::vector<TextShare>& shares, StartReading start,
                                       std::size_t split_bytes, Console& console) {
  return std::make_unique<TextScan>(shares, std::move(start), split_bytes, console);
}

}  // namespace galley
