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
namespace galley {
namespace {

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

  void warn(const TextFile& file, Console& console) {
    const std::scoped_lock lock(mutex_);
    if (!warning_.empty()) console.warn(formatted("{}: {}", file.locate(first_offset_), warning_));
  }

 private:
  std::mutex mutex_;
  std::uint64_t records_ = 0;
  std::uint64_t first_offset_ = std::numeric_limits<std::uint64_t>::max();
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
      Batch batch = parser_->convert(std::move(ready_.front()));
      ready_.pop_front();
      if (batch.rows > 0) return batch;
    }
    if (failure_) throw Error(*failure_);
    return std::nullopt;
  }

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
    if (block.batch.rows > 0) ready_.push_back(std::move(block.batch));
    if (block.fault) {
      failure_ = std::make_shared<Error>(block.fault->error.in(window_.text().input->locate(block.fault->offset)));
    } else if (block.size == 0) {
      window_.read_more(block_bytes_);
    } else {
      window_.move_to(window_.offset() + block.size);
    }
  }

  TextWindow window_;
  std::shared_ptr<const RecordParser> parser_;
  std::uint64_t limit_;
  std::size_t block_bytes_;
  std::shared_ptr<OddRecords> odd_;
  std::optional<CsvBlock> guess_;
  /// Set if an earlier record runs through the whole split: where it ends.
  std::optional<std::uint64_t> passed_over_until_;
  std::deque<Batch> ready_;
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
  std::shared_ptr<OddRecords> odd = std::make_shared<OddRecords>();

  std::mutex mutex;
  /// Held from the first split's opening to the last one's, so that all read the same file but few files are open.
  std::shared_ptr<const OpenText> open;
  std::size_t unopened_splits = 0;
};

class TextScan final : public Scan {
 public:
  TextScan(const std::vector<TextRanges>& files, StartReading start, std::size_t split_bytes, Console& console)
      : start_(std::move(start)), split_bytes_(split_bytes), console_(console) {
    for (const TextRanges& ranges : files) add_splits(ranges);
    ends_.resize(splits_.size());
  }

  const std::vector<Split>& splits() const override { return splits_; }

  std::unique_ptr<BatchReader> open(std::size_t split) override {
    ScannedFile& file = *file_of_split_[split];
    if (!file.text->is_plain()) return open_stream(file);
    try {
      std::unique_ptr<RecordReader> reader = open_split(file, split);
      ends_[split].set_value(reader->read_to_end());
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
    for (const ScannedFile& file : files_) file.odd->warn(*file.text, console_);
  }

 private:
  void add_splits(const TextRanges& ranges) {
    ScannedFile& file = files_.emplace_back();
    file.text = ranges.file;
    file.number = files_.size() - 1;
    file.size = file.text->input().open()->size();
    const std::string uri = file.text->input().uri();
    const std::uint64_t step = file.text->is_plain() ? split_bytes_ : file.size;
    for (std::int32_t range = 0; range < ranges.count; ++range) {
      const std::uint64_t end = range + 1 == ranges.count ? file.size : std::min(file.size, (range + 1) * ranges.bytes);
      for (std::uint64_t begin = range * ranges.bytes; begin < end; begin += step) {
        splits_.push_back({uri, begin, std::min(begin + step, end), ranges.first_partition + range});
        file_of_split_.push_back(&file);
        ++file.unopened_splits;
      }
    }
  }

  std::unique_ptr<BatchReader> open_stream(const ScannedFile& file) {
    TextWindow window(file.text, file.text->open(ahead_.take(file.number)), 0);
    std::shared_ptr<const RecordParser> parser = start_(window);
    return std::make_unique<RecordReader>(std::move(window), std::move(parser),
                                          std::numeric_limits<std::uint64_t>::max(), split_bytes_, file.odd);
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
  std::unique_ptr<RecordReader> open_split(ScannedFile& file, std::size_t index) {
    const Split& split = splits_[index];
    const std::shared_ptr<const OpenText> open = share(file);
    const bool is_first = split.begin == 0;
    const std::uint64_t begin = is_first ? open->first_record : split.begin;
    const std::uint64_t limit = std::max(split.end, begin) + 1;

    // With a little more than the split, one read nearly always has the end of its last record too.
    TextWindow window(file.text, file_range(open->file, begin, file.size), begin);
    window.read_more(limit - begin + split_bytes_ / 64);
    const std::string_view bytes = window.text().bytes;
    if (!is_first) window.move_to(begin + past_line_end(bytes, first_line(bytes).size()));

    auto reader = std::make_unique<RecordReader>(std::move(window), open->parser, limit, split_bytes_ + 1, file.odd);
    if (!is_first && open->parser->spans_lines()) {
      reader->speculate();
      const SplitEnd previous = ends_[index - 1].get_future().get();
      if (previous.failure) throw Error(*previous.failure);
      reader->confirm_start(previous.offset);
    }
    return reader;
  }

  StartReading start_;
  std::size_t split_bytes_;
  Console& console_;
  std::deque<ScannedFile> files_;
  std::vector<Split> splits_;
  std::vector<ScannedFile*> file_of_split_;
  std::vector<std::promise<SplitEnd>> ends_;
  FilesAhead ahead_{[this](std::size_t number) {
    if (number >= files_.size() || files_[number].size == 0 || !files_[number].text->input().is_remote())
      return WantedBytes();
    return WantedBytes{&files_[number].text->input(), {{0, files_[number].size}}};
  }};
};

}  // namespace

std::unique_ptr<Scan> scan_text(const std::vector<TextRanges>& files, StartReading start, std::size_t split_bytes,
                                Console& console) {
  return std::make_unique<TextScan>(files, std::move(start), split_bytes, console);
}

}  // namespace galley
