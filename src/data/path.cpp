#include "data/path.h"

#include <algorithm>
#include <expected>

#include "base/error.h"
#include "base/number_text.h"

namespace galley {
namespace {

using Step = Path::Step;
using Pick = Step::Pick;

/// A result, or why the path is invalid.
template <class Result>
using Parsed = std::expected<Result, std::string>;

/// Completes a step from the text between its brackets.
Parsed<void> parse_brackets(std::string_view text, Step& step) {
  if (text.empty() || text == "*" || text == ":") {
    step.pick = Pick::all;
    return {};
  }
  const std::size_t colon = text.find(':');
  step.pick = colon == std::string_view::npos ? Pick::element : Pick::slice;
  const std::string_view from = text.substr(0, colon);
  const std::string_view to = step.pick == Pick::slice ? text.substr(colon + 1) : "";
  for (const std::string_view bound : {from, to}) {
    if (!bound.empty() && !parse_long(bound)) return std::unexpected(formatted("{} is not an index", shown(bound)));
  }
  step.from = parse_long(from).value_or(0);
  step.to = parse_long(to);
  if (std::cmp_greater(step.to.value_or(0), max_array_length)) {
    return std::unexpected(formatted("a slice cannot end beyond {}", max_array_length));
  }
  return {};
}

Parsed<std::vector<Step>> parse_steps(std::string_view text) {
  std::vector<Step> steps;
  while (steps.size() < Path::max_steps) {
    text.remove_prefix(std::min(text.find_first_not_of('.'), text.size()));
    const std::size_t mark = text.find_first_of(".[");
    Step& step = steps.emplace_back(std::string(text.substr(0, mark)));
    if (mark == std::string_view::npos) return steps;
    text.remove_prefix(mark);
    if (text[0] == '.') {
      step.accepts_non_object = false;
      continue;
    }
    const std::size_t close = text.find(']');
    if (close == std::string_view::npos) return std::unexpected("a [ is not closed");
    if (const auto parsed = parse_brackets(text.substr(1, close - 1), step); !parsed) {
      return std::unexpected(parsed.error());
    }
    text.remove_prefix(close + 1);
    if (text.empty()) return steps;
    if (step.pick != Pick::element) return std::unexpected("a slice must come last");
  }
  return std::unexpected(formatted("it has more than {} steps", Path::max_steps));
}

bool is_json_object(const Value& value) {
  return value.tag() == Value::Tag::map || value.tag() == Value::Tag::structured;
}

}  // namespace

Value Step::pick_from(const Value& member) const {
  if (pick == Pick::member) return member;
  if (pick == Pick::all) return member.is_array() ? member : Value::array({member});

  const auto items = member.is_array() ? std::span<const Value>(member.items()) : std::span(&member, 1);
  const std::int64_t length = std::ssize(items);
  if (pick == Pick::element) return from >= 0 && from < length ? items[from] : Value();

  const auto place = [length](std::int64_t bound) {
    return bound < 0 ? std::max<std::int64_t>(length + bound, 0) : bound;
  };
  const std::int64_t begin = place(from);
  const std::int64_t end = place(to.value_or(length));
  if (begin > end || begin >= length) return Value::array({});
  std::vector<Value> slice(items.begin() + begin, items.begin() + std::min(end, length));
  slice.resize(end - begin);
  return Value::array(std::move(slice));
}

Path::Path(std::string_view text) {
  auto steps = parse_steps(text);
  if (!steps) throw Error(Code::script, "{} is not a valid path: {}", shown(text), steps.error());
  steps_ = *std::move(steps);
}

bool Path::is_valid(std::string_view text) { return parse_steps(text).has_value(); }

Value Path::follow(const Value& object) const {
  if (!is_json_object(object)) return {};
  Value value = object;
  for (const Step& step : steps_) {
    if (value.is_null()) break;
    const Value* const member = is_json_object(value)     ? value.members().find(step.name)
                                : step.accepts_non_object ? &value
                                                          : nullptr;
    value = member ? step.pick_from(*member) : step.pick_from({});
  }
  return value;
}

}  // namespace galley
