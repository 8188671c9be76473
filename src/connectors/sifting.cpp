#include "connectors/sifting.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "connectors/line_counter.h"
#include "data/recipes.h"
#include "spi/rejects.h"

namespace galley {
namespace {

/// Stands in for a file while errors are expected, as to find a line reads the file up to there.
class Nowhere final : public Locator {
 public:
  std::string locate(std::uint64_t /*position*/) const override { return {}; }
};

Batch coming_from(Batch batch, const std::shared_ptr<const Locator>& input) {
  VectorWriter<Origin> origins(batch.rows);
  const Origin* const old = batch.origins[0].cells<Origin>();
  for (std::size_t row = 0; row < batch.rows; ++row) origins[row] = {input.get(), old[row].position};
  origins.keep(input);
  batch.origins[0] = origins.finish();
  return batch;
}

/// Converts records with another parser, and finds those that it fails on by trying ever fewer at a time.
class SiftingParser : public RecordParser {
 public:
  SiftingParser(std::shared_ptr<const RecordParser> inner, std::shared_ptr<const TextFile> file)
      : inner_(std::move(inner)), file_(std::move(file)) {}

  CsvBlock parse(const CsvText& text, std::size_t limit) const final { return inner_->parse(text, limit); }
  bool spans_lines() const final { return inner_->spans_lines(); }
  std::optional<std::uint64_t> find_record(const TextBoundary& boundary) const final {
    return inner_->find_record(boundary);
  }

 protected:
  /// The rows of the good records. The others are added to `bad`.
  Batch sift(Batch records, std::vector<BadRecord>& bad) const {
    records = coming_from(std::move(records), nowhere_);
    try {
      return coming_from(inner_->convert(records), file_);
    } catch (const Error&) {
      std::vector<std::uint32_t> good;
      sift_parts(records, 0, records.rows, good, bad);
      return inner_->convert(coming_from(take(records, good), file_));
    }
  }

  std::shared_ptr<const RecordParser> inner_;
  std::shared_ptr<const TextFile> file_;

 private:
  void sift_parts(const Batch& records, std::size_t begin, std::size_t end, std::vector<std::uint32_t>& good,
                  std::vector<BadRecord>& bad) const {
    constexpr std::size_t most_parts = 64;
    const std::size_t step = (end - begin + most_parts - 1) / most_parts;
    for (std::size_t first = begin; first < end; first += step) {
      const std::size_t count = std::min(step, end - first);
      try {
        inner_->convert(records.slice(first, count));
        good.resize(good.size() + count);
        std::iota(good.end() - static_cast<std::ptrdiff_t>(count), good.end(), first);
      } catch (Error& error) {
        count > 1 ? sift_parts(records, first, first + count, good, bad) : bad.push_back(reject(records, first, error));
      }
    }
  }

  BadRecord reject(const Batch& records, std::size_t row, Error& error) const {
    const std::uint64_t position = records.origins[0].cells<Origin>()[row].position;
    if (error.code() != Code::data && error.code() != Code::limit) throw Error(error).in(file_->locate(position));
    return bad_record(position, records.columns.back().cells<std::string_view>()[row], error.what());
  }

  std::shared_ptr<const Locator> nowhere_ = std::make_shared<Nowhere>();
};

class KeepingParser final : public SiftingParser {
 public:
  /// `places` are those of the wanted columns among the inner parser's.
  KeepingParser(std::shared_ptr<const RecordParser> inner, std::shared_ptr<const TextFile> file,
                std::vector<std::size_t> places)
      : SiftingParser(std::move(inner), std::move(file)), places_(std::move(places)) {}

  Batch convert(Batch records) const override {
    std::vector<BadRecord> bad;
    Batch rows = sift(std::move(records), bad);
    const std::vector<Vector> all = std::exchange(rows.columns, {});
    for (const std::size_t place : places_) rows.columns.push_back(all[place]);
    return rows;
  }

  std::string describe_odd_records(std::uint64_t count) const override { return inner_->describe_odd_records(count); }

 private:
  std::vector<std::size_t> places_;
};

class VerdictParser final : public SiftingParser {
 public:
  VerdictParser(std::shared_ptr<const RecordParser> inner, const std::shared_ptr<const TextFile>& file,
                std::vector<std::size_t> fields)
      : SiftingParser(std::move(inner), file), fields_(std::move(fields)), lines_(file) {}

  /// The bad records come first.
  Batch rows_of(CsvBlock block) const override {
    std::vector<BadRecord>& bad = block.bad_records;
    const Batch kept = sift(std::move(block.batch), bad);
    std::ranges::sort(bad, {}, &BadRecord::offset);
    Batch verdicts{.rows = bad.size() + kept.rows};
    for (const std::size_t field : fields_) verdicts.columns.push_back(column_of(field, bad, verdicts.rows));
    VectorWriter<Origin> origins(verdicts.rows);
    for (std::size_t row = 0; row < bad.size(); ++row) origins[row] = {file_.get(), bad[row].offset};
    std::copy_n(kept.origins[0].cells<Origin>(), kept.rows, origins.cells() + bad.size());
    origins.keep(file_);
    verdicts.origins = {origins.finish()};
    return verdicts;
  }

 private:
  Vector column_of(std::size_t field, const std::vector<BadRecord>& bad, std::size_t rows) const {
    if (field == Verdict::file) return Vector::repeating(Kind::string, Value(file_->input().path()), rows);
    if (field == Verdict::line) {
      VectorWriter<std::int64_t> lines(rows);
      const std::vector offsets(std::from_range, bad | std::views::transform(&BadRecord::offset));
      std::ranges::copy(lines_.lines_of(offsets), lines.cells());
      for (std::size_t row = bad.size(); row < rows; ++row) lines.set_null(row);
      return lines.finish();
    }
    VectorWriter<std::string_view> texts(rows);
    for (std::size_t row = 0; row < bad.size(); ++row) {
      texts[row] = texts.arena().copy(field == Verdict::raw ? bad[row].text : bad[row].reason);
    }
    for (std::size_t row = bad.size(); row < rows; ++row) texts.set_null(row);
    return texts.finish();
  }

  std::vector<std::size_t> fields_;
  mutable LineCounter lines_;
};

StartReading kept_reading(const Sieve& sieve, const std::vector<std::size_t>& fields) {
  std::vector<std::size_t> all;
  std::ranges::set_union(fields, sieve.fallible, std::back_inserter(all));
  std::vector<std::size_t> places;
  places.reserve(fields.size());
  for (const std::size_t field : fields) places.push_back(std::ranges::lower_bound(all, field) - all.begin());
  return [start = sieve.reading(all), places](TextWindow& window) {
    return std::make_shared<KeepingParser>(start(window), window.file(), places);
  };
}

StartReading verdict_reading(const Sieve& sieve, const std::vector<std::size_t>& fields) {
  return [start = sieve.reading(sieve.fallible), fields](TextWindow& window) {
    return std::make_shared<VerdictParser>(start(window), window.file(), fields);
  };
}

class VerdictSource final : public FileSource {
 public:
  VerdictSource(const Sieve& sieve, InputFiles files, const std::vector<TextRanges>& texts, std::size_t split_bytes,
                Console& console)
      : FileSource(std::move(files)),
        reading_(portable<ReadFields>(verdict_reading, sieve)),
        split_bytes_(split_bytes),
        console_(console) {
    for (const TextRanges& ranges : texts) texts_.push_back({.file = ranges.file});
    metadata_.fields = verdict_fields();
  }

  std::unique_ptr<Scan> scan(const ScanRequest& request) const override {
    return scan_text(texts_, reading_(request.fields), split_bytes_, console_);
  }

 private:
  std::optional<DividedFiles> divide_files(const ScanRequest& request, const PartSizes& sizes) const override {
    return divide_text(texts_, reading_, split_bytes_, sizes, console_,
                       std::ranges::contains(request.fields, Verdict::line));
  }

  Portable<ReadFields> reading_;
  std::vector<TextRanges> texts_;
  std::size_t split_bytes_;
  Console& console_;
};

}  // namespace

Portable<ReadFields> kept_by(const Sieve& sieve) { return portable<ReadFields>(kept_reading, sieve); }

std::shared_ptr<const Source> verdicts_of(const Sieve& sieve, InputFiles files, const std::vector<TextRanges>& texts,
                                          std::size_t split_bytes, Console& console) {
  return std::make_shared<VerdictSource>(sieve, std::move(files), texts, split_bytes, console);
}

}  // namespace galley
