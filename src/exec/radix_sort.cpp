// A radix sort from the most significant digit. All threads share the work on a large range of rows, until the ranges
// are small enough for each to take its own. Rows that a word leaves tied get their next word, and go round again.
#include "exec/radix_sort.h"

#include <bit>
#include <numeric>

#include "exec/sort_words.h"

namespace galley {
namespace {

constexpr int most_digit_bits = 11;
constexpr std::uint32_t most_to_insert = 24;
constexpr std::uint32_t least_to_share = 1 << 16;

class RadixSort {
 public:
  RadixSort(Job& job, const Batch& rows, const RowOrder& order, bool in_parallel, std::size_t wanted)
      : job_(job),
        threads_(in_parallel && rows.rows >= least_to_share ? job.settings().threads : 1),
        rows_(static_cast<std::uint32_t>(rows.rows)),
        wanted_(std::min(wanted, rows.rows)),
        words_(rows, order,
               [this](std::size_t count, const auto& work) { for_each_index(job_, threads_ > 1, count, work); }),
        result_(rows_) {}

  std::vector<std::uint32_t> run() && {
    if (words_.empty()) {
      std::ranges::iota(result_, 0U);
    } else {
      for (auto& entries : entries_) entries = std::make_unique_for_overwrite<Entry[]>(rows_);
      const std::vector<Range> ranges = share_large_ranges();
      // The ranges can be millions, so they are handed out in groups.
      const std::size_t groups = std::min(ranges.size(), 256 * threads_);
      for_each_index(job_, threads_ > 1, groups, [&](std::size_t group) {
        finish({ranges.data() + ranges.size() * group / groups, ranges.data() + ranges.size() * (group + 1) / groups});
      });
    }
    result_.resize(wanted_);
    return std::move(result_);
  }

 private:
  using Entry = SortWords::Entry;

  /// Rows that are in their place but for their order among themselves.
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    SortWords::Depth depth;
    /// Which of the two arrays they are in.
    bool side = false;
    bool has_words = false;

    std::uint32_t size() const { return end - begin; }
  };

  struct Summary {
    std::uint64_t least = ~std::uint64_t{0};
    std::uint64_t greatest = 0;
    bool ascends = true;
  };

  /// One thread's ranges to do, and room for its counting.
  struct Agenda {
    std::vector<Range> ranges;
    std::vector<std::uint32_t> counts;
    std::vector<Summary> summaries;
  };

  std::span<Entry> entries_of(const Range& range, std::size_t part = 0, std::size_t parts = 1) const {
    Entry* const first = entries_[range.side].get() + range.begin;
    return {first + range.size() * part / parts, first + range.size() * (part + 1) / parts};
  }

  std::vector<Range> share_large_ranges() {
    const Range all{.end = rows_, .has_words = true};
    for_each_index(job_, threads_ > 1, threads_, [&](std::size_t part) {
      const std::span entries = entries_of(all, part, threads_);
      for (std::size_t done = 0; done < entries.size(); done += default_batch_rows) {
        const std::span some = entries.subspan(done, std::min(default_batch_rows, entries.size() - done));
        for (Entry& entry : some) entry.row = static_cast<std::uint32_t>(&entry - entries_[0].get());
        words_.fill(some, {});
      }
    });
    Agenda agenda{{all}};
    if (threads_ == 1) return agenda.ranges;
    std::vector<Range> small;
    while (!agenda.ranges.empty()) {
      const Range range = agenda.ranges.back();
      agenda.ranges.pop_back();
      if (range.size() >= std::max<std::size_t>(least_to_share, rows_ / (2 * threads_))) {
        refine(range, threads_, agenda);
      } else {
        small.push_back(range);
      }
    }
    return small;
  }

  void finish(std::span<const Range> ranges) {
    Agenda agenda{{ranges.begin(), ranges.end()}};
    while (!agenda.ranges.empty()) {
      const Range range = agenda.ranges.back();
      agenda.ranges.pop_back();
      refine(range, 1, agenda);
    }
  }

  void refine(Range range, std::size_t parts, Agenda& agenda) {
    if (range.begin >= wanted_) return;
    if (range.size() <= most_to_insert) {
      if (!range.has_words) words_.fill(entries_of(range), range.depth);
      return insert(range, agenda);
    }
    job_.check();
    const Summary summary = summarize(range, parts, agenda);
    if (summary.ascends) return settle(range, agenda);
    range.has_words = true;
    distribute(range, summary, parts, agenda);
  }

  Summary summarize(const Range& range, std::size_t parts, Agenda& agenda) {
    agenda.summaries.resize(parts);
    for_each_index(job_, parts > 1, parts, [&](std::size_t part) {
      const std::span entries = entries_of(range, part, parts);
      if (!range.has_words) words_.fill(entries, range.depth);
      Summary summary;
      for (const Entry& entry : entries) {
        const std::uint64_t word = entry.word;
        summary.ascends &= word >= summary.greatest;
        summary.least = std::min(summary.least, word);
        summary.greatest = std::max(summary.greatest, word);
      }
      agenda.summaries[part] = summary;
    });
    Summary all;
    for (const Summary& part : agenda.summaries) {
      all = {std::min(all.least, part.least), std::max(all.greatest, part.greatest),
             all.ascends && part.ascends && part.least >= all.greatest};
    }
    return all;
  }

  /// Moves the rows to the other array, by the first digit in which their words differ.
  void distribute(const Range& range, const Summary& summary, std::size_t parts, Agenda& agenda) {
    const int digit_bits = std::min<int>(most_digit_bits, std::bit_width(range.size()));
    const int shift = std::max<int>(0, std::bit_width(summary.greatest - summary.least) - digit_bits);
    const auto digit_of = [shift, least = summary.least](std::uint64_t word) { return (word - least) >> shift; };
    const std::size_t digits = digit_of(summary.greatest) + 1;
    agenda.counts.assign(parts * digits, 0);
    for_each_index(job_, parts > 1, parts, [&](std::size_t part) {
      std::uint32_t* const counts = &agenda.counts[part * digits];
      for (const Entry& entry : entries_of(range, part, parts)) ++counts[digit_of(entry.word)];
    });
    std::uint32_t next = range.begin;
    for (std::size_t digit = 0; digit < digits; ++digit) {
      for (std::size_t part = 0; part < parts; ++part)
        next += std::exchange(agenda.counts[part * digits + digit], next);
    }
    for_each_index(job_, parts > 1, parts, [&](std::size_t part) {
      std::uint32_t* const places = &agenda.counts[part * digits];
      Entry* const to = entries_[!range.side].get();
      for (const Entry& entry : entries_of(range, part, parts)) to[places[digit_of(entry.word)]++] = entry;
    });

    const auto moved = [&](std::uint32_t begin, std::uint32_t end) {
      return Range{begin, end, range.depth, !range.side, true};
    };
    // Small buckets that are adjacent take one pass of insertion together.
    std::uint32_t unsettled = range.begin;
    std::uint32_t begin = range.begin;
    for (const std::uint32_t end : std::span(agenda.counts).last(digits)) {
      if (end - begin > most_to_insert) {
        insert(moved(unsettled, begin), agenda);
        agenda.ranges.push_back(moved(begin, end));
        unsettled = end;
      }
      begin = end;
    }
    insert(moved(unsettled, range.end), agenda);
  }

  void insert(const Range& range, Agenda& agenda) {
    const std::span entries = entries_of(range);
    for (std::size_t next = 1; next < entries.size(); ++next) {
      const Entry entry = entries[next];
      std::size_t place = next;
      for (; place > 0 && entries[place - 1].word > entry.word; --place) entries[place] = entries[place - 1];
      entries[place] = entry;
    }
    settle(range, agenda);
  }

  /// For rows whose words ascend.
  void settle(const Range& range, Agenda& agenda) {
    const Entry* const entries = entries_[range.side].get();
    for (std::uint32_t place = range.begin; place < range.end; ++place) result_[place] = entries[place].row;
    if (words_.is_last(range.depth)) return;
    for (std::uint32_t begin = range.begin, end = begin; begin < range.end; begin = end) {
      end = begin + 1;
      while (end < range.end && entries[end].word == entries[begin].word) ++end;
      if (end - begin == 1) continue;
      if (const auto depth = words_.after(range.depth, entries[begin].word)) {
        agenda.ranges.push_back({begin, end, *depth, range.side});
      }
    }
  }

  Job& job_;
  const std::size_t threads_;
  const std::uint32_t rows_;
  const std::size_t wanted_;
  const SortWords words_;
  std::array<std::unique_ptr<Entry[]>, 2> entries_;
  std::vector<std::uint32_t> result_;
};

}  // namespace

std::vector<std::uint32_t> sort_rows(Job& job, const Batch& rows, const RowOrder& order, bool in_parallel,
                                     std::size_t wanted) {
  if (rows.rows == 0) return {};
  return RadixSort(job, rows, order, in_parallel, wanted).run();
}

}  // namespace galley
