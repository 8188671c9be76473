#include "optimizer/ranges_monotone.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/number.h"
#include "data/ordering.h"
#include "functions/sql_operation.h"

namespace galley {
namespace {

Value not_a_number() { return Value(std::numeric_limits<double>::quiet_NaN()); }

bool is_nan(const Value& value) { return value.tag() == Value::Tag::float64 && std::isnan(value.as_double()); }

/// Rounded down. Their sum may not fit.
Int128 midpoint(Int128 a, Int128 b) { return (a >> 1) + (b >> 1) + (a & b & 1); }

/// Floating numbers are counted by the bits of their magnitude.
std::optional<std::pair<Int128, Int128>> numbers_of_cells(Type type) {
  using Id = SqlType::Id;
  if (type.kind == Kind::float64) {
    const Int128 last = type.sql == Id::real ? std::bit_cast<std::int32_t>(static_cast<float>(infinity))
                                             : std::bit_cast<std::int64_t>(infinity);
    return std::pair(-last, last);
  }
  if (type.kind == Kind::number || type.kind >= Kind::string) return std::nullopt;
  const kernels::Bounds bounds(type.kind == Kind::boolean ? Id::boolean
                               : type.sql                 ? type.sql
                               : type.kind == Kind::int32 ? Id::integer
                                                          : Id::bigint);
  return std::pair(bounds.least, bounds.greatest);
}

}  // namespace

/// A place just below or above a result, and the first place whose result is beyond it.
struct Monotone::Cut {
  const Value* result;
  bool is_above;
  Int128 place = 0;
};

Monotone::Monotone(Type argument, Run all, Code code, bool is_falling)
    : type_(argument), code_(std::move(code)), is_falling_(is_falling), all_(all) {}

std::optional<Monotone> Monotone::of(const Expr& call) {
  const ResultBounds& bounds = call.function->bounds;
  const bool has_trend = bounds.trend != ResultBounds::Trend::none || call.means(Meaning::widening);
  if (!has_trend || call.is_random || bounds.argument >= call.arguments.size()) return std::nullopt;
  std::vector<Value> arguments;
  for (const ExprPtr& argument : call.arguments) {
    if (arguments.size() != bounds.argument && !argument->is_constant()) return std::nullopt;
    arguments.push_back(argument->value);
  }
  const auto code = [kernel = std::shared_ptr(call.function->make_kernel()), arguments, place = bounds.argument,
                     random = Random(0)](const Value& argument) mutable -> std::optional<Value> {
    arguments[place] = argument;
    try {
      return kernel->call(arguments, random);
    } catch (const std::exception&) {
      return std::nullopt;
    }
  };
  auto monotone = of(call.arguments[bounds.argument]->type, code, bounds.trend == ResultBounds::Trend::falling);
  if (monotone) monotone->has_no_gaps_ = !call.function->result.nullable;
  return monotone;
}

std::optional<Monotone> Monotone::of(Type argument, Code code, bool is_falling) {
  const auto numbers = numbers_of_cells(argument);
  if (!numbers) return std::nullopt;
  const auto [least, greatest] = *numbers;
  Monotone monotone(argument, is_falling ? Run{-greatest, -least} : Run{least, greatest}, std::move(code), is_falling);
  return monotone.find_results() ? std::optional(std::move(monotone)) : std::nullopt;
}

Value Monotone::cell_at(Int128 place) const {
  const Int128 number = is_falling_ ? -place : place;
  switch (type_.kind) {
    case Kind::boolean:
      return Value(number != 0);
    case Kind::int32:
      return Value(static_cast<std::int32_t>(number));
    case Kind::int64:
      return Value(static_cast<std::int64_t>(number));
    case Kind::int128:
      return box_int128(number);
    default:
      const auto bits = static_cast<std::int64_t>(number < 0 ? -number : number);
      const double magnitude = type_.sql == SqlType::Id::real ? std::bit_cast<float>(static_cast<std::int32_t>(bits))
                                                              : std::bit_cast<double>(bits);
      return Value(number < 0 ? -magnitude : magnitude);
  }
}

Value Monotone::result_of(const Value& argument) const {
  Value result = code_(argument).value_or(Value());
  return is_nan(result) ? Value() : std::move(result);
}

bool Monotone::find_results() {
  std::vector<Int128> trials{0, all_.first, all_.last};
  for (int bits = 0; bits < 63; bits += 2) trials.insert(trials.end(), {Int128{1} << bits, -(Int128{1} << bits)});
  const auto start = std::ranges::find_if(
      trials, [&](Int128 place) { return place >= all_.first && place <= all_.last && !result_at(place).is_null(); });
  if (start == trials.end()) return false;
  with_results_ = {last_result_toward(all_.first, *start), last_result_toward(all_.last, *start)};
  return true;
}

Int128 Monotone::last_result_toward(Int128 end, Int128 start) const {
  if (!result_at(end).is_null()) return end;
  for (Int128 middle = 0; (middle = midpoint(start, end)) != start && middle != end;) {
    (result_at(middle).is_null() ? end : start) = middle;
  }
  return start;
}

// The cuts ascend, and share the steps that they have in common.
bool Monotone::locate(std::span<Cut> cuts, Int128 from, Int128 to) const {
  if (cuts.empty() || from == to) {
    for (Cut& cut : cuts) cut.place = from;
    return true;
  }
  const Int128 middle = midpoint(from, to);
  const Value result = result_at(middle);
  if (result.is_null()) return false;
  const auto rest = std::ranges::partition_point(cuts, [&](const Cut& cut) {
    const std::weak_ordering order = compare_values(result, *cut.result);
    return cut.is_above ? std::is_gt(order) : std::is_gteq(order);
  });
  return locate({cuts.begin(), rest}, from, middle) && locate({rest, cuts.end()}, middle + 1, to);
}

std::optional<Monotone::Arguments> Monotone::arguments_for(const ValueSet& results) const {
  if (results.has_null() && !has_no_gaps_) return std::nullopt;
  std::vector<Cut> cuts;
  for (const Interval& interval : results.intervals()) {
    if (!interval.low.is_null()) cuts.push_back({&interval.low, !interval.has_low});
    if (!interval.high.is_null()) cuts.push_back({&interval.high, interval.has_high});
  }
  const auto [first, last] = std::pair(with_results_.first, with_results_.last);
  if (!locate(cuts, first, last + 1)) return std::nullopt;

  // Of the ends without results only a few cells were tried. If any has a result, it keeps to the trend or is NaN.
  const Value least = result_at(first);
  const bool wants_nan = least.tag() == Value::Tag::float64 && results.contains(not_a_number());
  std::vector<Run> runs;
  const auto add = [&](const Run& run) {
    if (run.first > run.last) return;
    if (runs.empty() || runs.back().last + 1 < run.first) return runs.push_back(run);
    runs.back().last = run.last;
    runs.back().names_last = run.names_last;
  };
  if (wants_nan || results.overlaps({.high = least})) add({all_.first, first - 1});
  for (auto cut = cuts.begin(); const Interval& interval : results.intervals()) {
    const Int128 begin = interval.low.is_null() ? first : cut++->place;
    const Int128 end = interval.high.is_null() ? last + 1 : cut++->place;
    add({begin, end - 1, interval.has_low, interval.has_high});
  }
  if (wants_nan || results.overlaps({.low = result_at(last)})) add({last + 1, all_.last});

  const auto gives_one = [&](const Value& argument) {
    const std::optional<Value> result = code_(argument);
    return result && results.contains(*result);
  };
  return Arguments{values_in(runs, type_.kind == Kind::float64 && gives_one(not_a_number()), gives_one(Value())),
                   has_no_gaps_ && first == all_.first && last == all_.last};
}

ValueSet Monotone::failing() const {
  std::vector<Run> runs;
  if (with_results_.first > all_.first) runs.push_back({all_.first, with_results_.first - 1, true, false});
  if (with_results_.last < all_.last) runs.push_back({with_results_.last + 1, all_.last, false, true});
  return values_in(runs, type_.kind == Kind::float64 && !code_(not_a_number()), !code_(Value()));
}

ValueSet Monotone::values_in(const std::vector<Run>& runs, bool has_nan, bool has_null) const {
  std::vector<Interval> intervals;
  if (has_nan) intervals.push_back({.low = not_a_number()});
  for (const auto& [first, last, names_first, names_last] : runs) {
    if (first == last) {
      intervals.push_back({cell_at(first), cell_at(first)});
      continue;
    }
    Interval interval{first == all_.first ? Value() : cell_at(first - !names_first),
                      last == all_.last ? Value() : cell_at(last + !names_last), names_first, names_last};
    if (is_falling_) interval = {interval.high, interval.low, interval.has_high, interval.has_low};
    if (type_.kind == Kind::float64 && interval.high.is_null()) {
      interval.high = not_a_number();
      interval.has_high = false;
    }
    intervals.push_back(std::move(interval));
  }
  return ValueSet(std::move(intervals), has_null);
}

Interval Monotone::results_for(const Interval& arguments) const {
  const bool may_be_nan = type_.kind == Kind::float64 && (arguments.high.is_null() || is_nan(arguments.high));
  if (may_be_nan || !result_of(Value()).is_null()) return {};
  const auto at = [&](const Value& argument, Int128 end) {
    return argument.is_null() ? result_at(end) : result_of(argument);
  };
  Interval results{at(is_falling_ ? arguments.high : arguments.low, all_.first),
                   at(is_falling_ ? arguments.low : arguments.high, all_.last)};
  return results.low.is_null() || results.high.is_null() ? Interval() : results;
}

}  // namespace galley
