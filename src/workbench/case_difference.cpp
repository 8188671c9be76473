#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "formats/json.h"
#include "workbench/case_file.h"

namespace galley {
namespace {

Value with_sorted_members(const Value& value) {
  if (value.is_array()) std::ranges::transform(value.items(), value.items().begin(), with_sorted_members);
  if (!value.has_members()) return value;
  std::vector<Record::Member> members(value.members().begin(), value.members().end());
  std::ranges::sort(members, {}, &Record::Member::name);
  Record sorted;
  for (const auto& [name, member] : members) sorted.put(name, with_sorted_members(member));
  return Value::record(value.tag(), std::move(sorted));
}

/// A line that is no object or array of JSON stays as it is.
std::string canonical_json(const std::string& line) {
  if (!(line.starts_with('{') && line.ends_with('}')) && !(line.starts_with('[') && line.ends_with(']'))) return line;
  try {
    std::string json;
    append_json(json, with_sorted_members(parse_structured(line)));
    return json;
  } catch (const Error&) {
    return line;
  }
}

/// A line taken apart into its numbers with a point, and the rest.
struct MeasuredLine {
  explicit MeasuredLine(std::string whole) : line(std::move(whole)) {
    const auto after_digits = [&](std::size_t at) {
      return std::min(line.find_first_not_of("0123456789", at), line.size());
    };
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t first = at + (line[at] == '-'), point = after_digits(first);
      if (point == first || line[point] != '.' || !is_digit(line[point + 1])) {
        const std::string_view text = std::string_view(line).substr(at, std::max(point - at, 1UZ));
        rest += text;
        rounded += text;
        at += text.size();
        continue;
      }
      char* end = nullptr;
      rounded += formatted("{:.6g}", numbers.emplace_back(std::strtod(&line[at], &end)));
      rest += '\0';
      at = end - line.data();
    }
  }

  bool is_near(const MeasuredLine& other) const {
    return rest == other.rest && std::ranges::equal(numbers, other.numbers, [](double a, double b) {
             return a == b || std::abs(a - b) <= 1e-9 * std::max({1.0, std::abs(a), std::abs(b)});
           });
  }

  std::string line, rest;
  /// For sorting, so that lines that are nearly the same get the same place.
  std::string rounded;
  std::vector<double> numbers;
};

std::vector<MeasuredLine> comparable_lines(const CaseResults& results, const std::string& heading,
                                           const std::set<std::string>& flags) {
  std::vector<MeasuredLine> lines;
  if (!results.contains(heading)) return lines;
  for (const std::string& line : results.at(heading))
    lines.emplace_back(flags.contains("json") ? canonical_json(line) : line);
  if (heading == "stdout" ? flags.contains("any-stdout-order") : !flags.contains("ordered"))
    std::ranges::sort(lines, {}, [](const MeasuredLine& own) { return std::tie(own.rounded, own.line); });
  return lines;
}

}  // namespace

std::string difference_of(const CaseResults& expected, const CaseResults& found, const std::set<std::string>& flags) {
  CaseResults both = expected;
  both.insert_range(found);
  for (const auto& section : both) {
    const std::string& heading = section.first;
    const std::vector<MeasuredLine> want = comparable_lines(expected, heading, flags),
                                    got = comparable_lines(found, heading, flags);
    const auto [wanted, given] = std::ranges::mismatch(want, got, [&](const MeasuredLine& a, const MeasuredLine& b) {
      return a.line == b.line || (flags.contains("approx") && a.is_near(b));
    });
    if (wanted == want.end() && given == got.end()) continue;
    return formatted("{}: expected {}, got {}{}", heading, wanted == want.end() ? "no more" : shown(wanted->line),
                     given == got.end() ? "no more" : shown(given->line),
                     want.size() == got.size()
                         ? ""
                         : formatted("; {} lines were expected, and there are {}", want.size(), got.size()));
  }
  return {};
}

}  // namespace galley
