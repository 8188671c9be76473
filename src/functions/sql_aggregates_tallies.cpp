// The aggregates that follow from how often each value comes: collect_set, mode and the percentiles.
#include <algorithm>
#include <cmath>

#include "formats/sql_time.h"
#include "functions/double_order.h"
#include "functions/spilled_counts.h"
#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

struct Entry {
  Value value;
  std::int64_t count;
};

/// Different values, ascending.
using Entries = std::span<const Entry>;
using Conclusion = std::function<Value(Entries)>;
/// As few entries as give the same result as all that have spilled.
using Excerpt = std::function<std::vector<Entry>(const SpilledCounts&)>;

std::vector<Entry> all_entries(const SpilledCounts& counts) {
  std::vector<Entry> entries;
  counts.each([&](const Value& value, std::int64_t count) { entries.emplace_back(value, count); });
  return entries;
}

std::vector<Entry> most_frequent(const SpilledCounts& counts) {
  Entry best{};
  counts.each([&](const Value& value, std::int64_t count) {
    if (count > best.count) best = {value, count};
  });
  return {best};
}

/// Those around the fractions, counted from either end. Each also takes the counts of some that are left out.
std::vector<Entry> entries_around(const SpilledCounts& counts, const Value& fractions) {
  const auto total = static_cast<double>(counts.total());
  const double reach = 2 + total * 1e-12;
  std::vector<double> ranks{0};
  for (const Value& fraction : elements_of(fractions)) {
    ranks.insert(ranks.end(), {fraction.as_double() * total, (1 - fraction.as_double()) * total});
  }
  std::ranges::sort(ranks);
  std::vector<Entry> entries;
  auto next = ranks.begin();
  std::int64_t before = 0;
  counts.each([&](const Value& value, std::int64_t count) {
    while (next != ranks.end() && *next + reach < static_cast<double>(before)) ++next;
    before += count;
    if (next != ranks.end() && *next - reach <= static_cast<double>(before)) entries.emplace_back(value, 0);
    entries.back().count += count;
  });
  return entries;
}

/// Many numbers are sorted as plain Longs, which compare and move faster than values. None is -0.0.
void sort_entries(std::span<Entry> entries) {
  constexpr std::size_t few = 64;
  if (std::ranges::is_sorted(entries, ValueOrder(), &Entry::value)) return;
  if (entries.size() < few || !entries[0].value.is_number()) {
    std::ranges::sort(entries, ValueOrder(), &Entry::value);
    return;
  }
  struct Plain {
    std::int64_t ordinal, count;
  };
  const bool is_double = entries[0].value.tag() == Value::Tag::float64;
  const bool is_long = entries[0].value.tag() == Value::Tag::int64;
  std::vector<Plain> plain;
  plain.reserve(entries.size());
  for (const auto& [value, count] : entries)
    plain.push_back({is_double ? ordinal_of(value.as_double()) : value.as_long(), count});
  std::ranges::sort(plain, [](Plain a, Plain b) { return a.ordinal < b.ordinal; });
  std::ranges::transform(plain, entries.begin(), [=](Plain each) {
    if (is_double) return Entry{Value(double_at(each.ordinal)), each.count};
    return Entry{is_long ? Value(each.ordinal) : Value(static_cast<std::int32_t>(each.ordinal)), each.count};
  });
}

/// New values are appended, and sorted in once they are as many as the old. So a value costs no allocation of its own,
/// and memory grows only with the number of different ones.
class Tally {
 public:
  void add(const Value& value, std::int64_t count) {
    if (__builtin_add_overflow(total_, count, &total_)) throw Error(Code::data, "the frequencies overflow BIGINT");
    entries_.emplace_back(value, count);
    heap_bytes_ += heap_bytes(entries_.back().value);
    if (entries_.size() >= 2 * sorted_ + least_unsorted) settle();
  }

  Entries entries() {
    if (sorted_ < entries_.size()) settle();
    return entries_;
  }

  std::size_t bytes() const { return entries_.capacity() * sizeof(Entry) + heap_bytes_; }

 private:
  static constexpr std::size_t least_unsorted = 32;

  void settle() {
    const auto is_before = [](const Entry& a, const Entry& b) { return ValueOrder()(a.value, b.value); };
    const auto fresh = entries_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    sort_entries({fresh, entries_.end()});
    std::inplace_merge(entries_.begin(), fresh, entries_.end(), is_before);
    sorted_ = 0;
    for (Entry& entry : entries_) {
      if (sorted_ == 0 || is_before(entries_[sorted_ - 1], entry)) {
        std::swap(entries_[sorted_++], entry);
      } else {
        entries_[sorted_ - 1].count += entry.count;
        heap_bytes_ -= heap_bytes(entry.value);
      }
    }
    entries_.resize(sorted_);
  }

  std::vector<Entry> entries_;
  std::size_t sorted_ = 0;
  std::size_t heap_bytes_ = 0;
  std::int64_t total_ = 0;
};

/// A state is an array of value, count, value ...
class Tallies final : public Accumulator, public SpillsValues {
 public:
  Tallies(Kind result, Conclusion conclude, Excerpt excerpt, bool has_frequency)
      : result_(result), conclude_(std::move(conclude)), excerpt_(std::move(excerpt)), has_frequency_(has_frequency) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    tallies_.resize(count);
    const bool may_hold_zero = arguments[0].kind() == Kind::float64 || arguments[0].kind() == Kind::any;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::int64_t frequency = has_frequency_ ? arguments.back().cells<std::int64_t>()[row] : 1;
      if (arguments[0].is_null(row) || frequency == 0) continue;
      if (frequency < 0) throw Error(Code::data, "a frequency cannot be negative: {}", frequency).on_row(row);
      const Value value = arguments[0].borrow(row);
      // Which of 0.0 and -0.0 stays must not depend on how the rows were split.
      add_to(tallies_[groups[row]], may_hold_zero ? normalized(value) : value.borrowed(), frequency);
    }
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    tallies_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const BoxedRow items = elements_of(states.cells<Value>()[row]);
      for (std::size_t at = 0; at < items.size(); at += 2) {
        add_to(tallies_[groups[row]], items[at], items[at + 1].as_long());
      }
    }
  }

  Vector state() override {
    return each_group(Kind::any, all_entries, [](Entries entries) {
      Values items;
      items.reserve(2 * entries.size());
      for (const Entry& entry : entries) {
        items.push_back(entry.value);
        items.emplace_back(entry.count);
      }
      return Value::array(std::move(items));
    });
  }

  Vector finish() override { return each_group(result_, excerpt_, conclude_); }
  std::size_t bytes() const override { return tallies_.capacity() * sizeof(Tally) + held_bytes_; }

  void spill(const Check& check) override {
    if (!spilled_) spilled_.emplace(check);
    spill_first_group();
  }

 private:
  void spill_first_group() {
    held_bytes_ -= tallies_[0].bytes();
    Tally tally = std::exchange(tallies_[0], {});
    for (const auto& [value, count] : tally.entries()) spilled_->add(value, count);
    spilled_->end_run();
  }

  void add_to(Tally& tally, const Value& value, std::int64_t count) {
    held_bytes_ -= tally.bytes();
    tally.add(value, count);
    held_bytes_ += tally.bytes();
  }

  Vector each_group(Kind kind, const Excerpt& excerpt, const Conclusion& conclude) {
    if (spilled_) spill_first_group();
    Values values;
    values.reserve(tallies_.size());
    held_bytes_ = 0;
    for (Tally& tally : tallies_) {
      values.push_back(spilled_ && values.empty() ? conclude(excerpt(*spilled_)) : conclude(tally.entries()));
      held_bytes_ += tally.bytes();
    }
    return vector_of(kind, values);
  }

  Kind result_;
  Conclusion conclude_;
  Excerpt excerpt_;
  bool has_frequency_;
  std::vector<Tally> tallies_;
  std::size_t held_bytes_ = 0;
  /// Of the first group.
  std::optional<SpilledCounts> spilled_;
};

Signature tallying(std::vector<SqlType> parameters, Type result, Excerpt excerpt, Conclusion conclude,
                   bool has_frequency = false) {
  const auto make = [=, excerpt = std::move(excerpt), conclude = std::move(conclude)] {
    return std::make_unique<Tallies>(result.kind, conclude, excerpt, has_frequency);
  };
  return {std::move(parameters),
          std::make_shared<const AggregateFunction>("", result, Kind::any, AggregateFunction::Meaning::other, make)};
}

Resolved resolve_set(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!has_order(type)) return std::nullopt;
  return tallying({type}, Type::of(SqlType::array(type), false), all_entries, [](Entries entries) {
    Values items(checked_length(entries.size()));
    std::ranges::transform(entries, items.begin(), &Entry::value);
    return Value::array(std::move(items));
  });
}

Resolved resolve_mode(SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!has_order(type)) return std::nullopt;
  return tallying({type}, Type::of(type), most_frequent, [](Entries entries) {
    return entries.empty() ? Value() : std::ranges::max_element(entries, {}, &Entry::count)->value;
  });
}

/// The values of at least one row, in order, each as often as it came.
class Ranking {
 public:
  Ranking(Entries entries, bool descending) : entries_(entries), descending_(descending) {
    ends_.reserve(entries.size());
    for (const Entry& entry : entries) ends_.push_back(size_ += entry.count);
  }

  /// The first value with which the fraction of the rows is reached.
  Value discrete(double fraction) const { return at(std::ceil(fraction * static_cast<double>(size_)) - 1); }

  /// From between the two nearest values. An interval's is cut to whole months or microseconds.
  Value continuous(double fraction) const {
    const double place = fraction * static_cast<double>(size_ - 1);
    const double below = std::floor(place);
    const double above = std::ceil(place);
    const Value& low = at(below);
    const Value& high = at(above);
    if (&low == &high) return low;
    const double between = (above - place) * as_double(low) + (place - below) * as_double(high);
    if (low.tag() == Value::Tag::float64) return Value(between);
    const auto whole = static_cast<std::int64_t>(std::clamp<Int128>(static_cast<Int128>(between),
                                                                    std::min(low.as_long(), high.as_long()),
                                                                    std::max(low.as_long(), high.as_long())));
    return low.tag() == Value::Tag::int32 ? Value(static_cast<std::int32_t>(whole)) : Value(whole);
  }

 private:
  static double as_double(const Value& value) {
    return value.tag() == Value::Tag::float64 ? value.as_double() : static_cast<double>(value.as_long());
  }

  const Value& at(double place) const {
    const auto rank = static_cast<std::int64_t>(std::clamp<Int128>(static_cast<Int128>(place), 0, size_ - 1));
    return entries_[std::ranges::upper_bound(ends_, descending_ ? size_ - 1 - rank : rank) - ends_.begin()].value;
  }

  Entries entries_;
  bool descending_;
  std::vector<std::int64_t> ends_;
  std::int64_t size_ = 0;
};

struct Percentile {
  Value (Ranking::*pick)(double) const;
  bool descending = false;
  bool has_frequency = false;

  /// `fractions` is a DOUBLE or an array of them.
  Signature of(std::vector<SqlType> parameters, const Value& fractions) const {
    for (const Value& fraction : elements_of(fractions)) {
      if (fraction.is_null()) throw Error(Code::script, "a percentile's fraction cannot be NULL");
      if (const double value = fraction.as_double(); std::isnan(value) || value < 0 || value > 1) {
        throw Error(Code::script, "a percentile's fraction must be from 0 to 1, not {}", value);
      }
    }
    const auto conclude = [*this, fractions](Entries entries) {
      if (entries.empty() || elements_of(fractions).empty()) return Value();
      const Ranking ranking(entries, descending);
      Values picked;
      for (const Value& fraction : elements_of(fractions)) picked.push_back((ranking.*pick)(fraction.as_double()));
      return fractions.is_array() ? Value::array(std::move(picked)) : picked[0];
    };
    const SqlType result = fractions.is_array() ? SqlType::array(parameters[0]) : parameters[0];
    return tallying(std::move(parameters), Type::of(result), std::bind_back(entries_around, fractions), conclude,
                    has_frequency);
  }

  /// The second argument has the fractions, and a third is cast to `last`.
  Resolved resolve(SqlArguments arguments, std::optional<SqlType> type, SqlType last) const {
    if (!type) return std::nullopt;
    const SqlType number = Id::double_precision;
    std::vector parameters{*type, arguments[1].type.is(Id::array) ? SqlType::array(number) : number};
    const Value fractions = required_constant(arguments[1], parameters[1], "a percentile's fraction");
    if (arguments.size() > 2) parameters.push_back(last);
    return of(std::move(parameters), fractions);
  }
};

/// The type in which there is something between two values.
std::optional<SqlType> continuous_type(SqlType type) {
  if (type.is_interval()) return type.id();
  return converts_implicitly(type, Id::double_precision) ? std::optional<SqlType>(Id::double_precision) : std::nullopt;
}

Resolved resolve_median(SqlArguments arguments) {
  return continuous_type(arguments[0].type).transform([](SqlType type) {
    return Percentile{&Ranking::continuous}.of({type}, Value(0.5));
  });
}

Resolved resolve_percentile(SqlArguments arguments) {
  const bool has_frequency = arguments.size() > 2;
  if (has_frequency && !arguments[2].type.is_integral()) return std::nullopt;
  return Percentile{.pick = &Ranking::continuous, .has_frequency = has_frequency}.resolve(
      arguments, continuous_type(arguments[0].type), Id::bigint);
}

/// The binder gives it the key of WITHIN GROUP, the fraction, and whether the key is descending.
Resolver within_group(Value (Ranking::*pick)(double) const) {
  return taking(3, [pick](SqlArguments arguments) {
    const bool descending = required_constant(arguments[2], Id::boolean, "the direction").as_bool();
    return Percentile{pick, descending}.resolve(arguments, continuous_type(arguments[0].type), Id::boolean);
  });
}

Resolved resolve_approximate(SqlArguments arguments) {
  if (arguments.size() > 2) {
    if (!arguments[2].type.is_integral()) return std::nullopt;
    const std::int64_t accuracy = required_constant(arguments[2], Id::bigint, "the accuracy").as_long();
    if (accuracy <= 0) throw Error(Code::script, "the accuracy must be positive, not {}", accuracy);
  }
  const SqlType type = arguments[0].type;
  const bool stays = type.is_numeric() || is_time(type) || type.is_interval();
  return Percentile{&Ranking::discrete}.resolve(arguments, stays ? type : continuous_type(type), Id::bigint);
}

}  // namespace

void add_sql_tallies(Registry& registry) {
  const std::string rows = " FROM VALUES (4), (1), (4), (2) AS t(x)";
  add_aggregate(registry, {"collect_set"},
                "collect_set(x): an array of the different values, ascending and without NULL.",
                {"collect_set(x)" + rows, "[1, 2, 4]"}, taking(1, resolve_set));
  add_aggregate(registry, {"mode"}, "mode(x): the least of the most frequent values.", {"mode(x)" + rows, "4"},
                taking(1, resolve_mode));
  add_aggregate(registry, {"median"}, "median(x): percentile(x, 0.5).", {"median(x)" + rows, "3.0"},
                taking(1, resolve_median));
  add_aggregate(registry, {"percentile"},
                "percentile(x, fraction[, frequency]): the number or interval at that fraction of the sorted rows, "
                "interpolated. An array of fractions gives an array.",
                {"percentile(x, array(0.25, 1))" + rows, "[1.75, 4.0]"}, taking(2, 3, resolve_percentile));
  add_aggregate(registry, {"percentile_cont"},
                "percentile_cont(fraction) WITHIN GROUP (ORDER BY x): as percentile, in either direction.",
                {"percentile_cont(0.25) WITHIN GROUP (ORDER BY x)" + rows, "1.75"}, within_group(&Ranking::continuous));
  add_aggregate(registry, {"percentile_disc"},
                "percentile_disc(fraction) WITHIN GROUP (ORDER BY x): the first value with which that fraction of the "
                "rows is reached.",
                {"percentile_disc(0.5) WITHIN GROUP (ORDER BY x)" + rows, "2.0"}, within_group(&Ranking::discrete));
  add_aggregate(registry, {"percentile_approx", "approx_percentile"},
                "percentile_approx(x, fraction[, accuracy]): as percentile_disc, but of x's own type. It is exact at "
                "any accuracy. An array of fractions gives an array.",
                {"percentile_approx(x, 0.5)" + rows, "2"}, taking(2, 3, resolve_approximate));
}

}  // namespace galley
