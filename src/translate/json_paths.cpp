#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/encodings.h"
#include "translate/json.h"

// get_json_object(). Each step of a path takes a list of values to the list of their children that it names.
namespace galley::translate {
namespace {

struct Step {
  bool is_wildcard() const { return name == "*"; }
  /// `.key` or `[1]`.
  std::string text() const { return is_key ? "." + name : formatted("[{}]", name); }

  bool is_key;
  std::string name;
};

bool is_in_key(char c) { return c == '_' || is_digit(c) || is_ascii_letter(c); }

/// Nothing for a path that ends in `[`, which selects nothing.
std::optional<std::vector<Step>> read_json_path(const Call& call) {
  std::string_view rest = *call[1].text;
  const auto expect = [&](bool is_right) {
    if (!is_right) call.context.reject(formatted("{} is no JSON path", shown(*call[1].text)));
  };
  const auto skip = [&](std::size_t size) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', size), rest.size()));
  };
  skip(0);
  expect(rest.starts_with('$'));
  std::vector<Step> steps;
  for (skip(1); !rest.empty();) {
    const bool is_key = rest[0] == '.';
    expect(is_key || rest[0] == '[');
    skip(1);
    if (!is_key && rest.empty()) return std::nullopt;
    const std::size_t size = !is_key                 ? rest.find(']')
                             : rest.starts_with('*') ? 1
                                                     : std::ranges::find_if_not(rest, is_in_key) - rest.begin();
    expect(size > 0 && size != std::string_view::npos);
    Step& step = steps.emplace_back(is_key, std::string(trimmed(rest.substr(0, size))));
    skip(is_key ? size : size + 1);
    if (is_key || step.is_wildcard()) continue;
    const std::int64_t index = parse_long(step.name).value_or(-1);
    expect(index >= 0 && index <= INT32_MAX);
    step.name = std::to_string(index);
  }
  return steps;
}

Value found_at(const Json& root, const std::vector<Step>& steps) {
  std::vector<const Json*> values{&root};
  for (const Step& step : steps) {
    for (const Json* parent : std::exchange(values, {})) {
      if (step.is_key ? !parent->is_object() : !parent->is_array()) continue;
      for (std::size_t index = 0; const Json& child : parent->children) {
        if (!step.is_wildcard() && step.name != (step.is_key ? child.key : std::to_string(index++))) continue;
        values.push_back(&child);
        if (!step.is_wildcard()) break;
      }
    }
  }
  if (values.empty() || (values.size() == 1 && values[0]->text == "null")) return null_of(Kind::string);
  if (values.size() == 1) return literal(values[0]->string.value_or(values[0]->text));
  std::string list;
  for (const Json* value : values) list.append(list.empty() ? "[" : ",").append(value->text);
  return literal(list + "]");
}

/// What the path selects in `parent`, as JSON. After a wildcard Spark leaves a string in its quotes.
Value child_of(const Value& parent, const Value& path) {
  return spark(Kind::string, "get_json_object(concat('[', $1, ']'), $2)", parent, path);
}

/// From an array of JSON texts to the next.
Value step_in_spark(const Value& values, const Step& step) {
  const auto child = [](const Value& path) {
    return spark(Kind::string, "coalesce($1, 'null')", child_of(spark(Kind::string, "j_"), path));
  };
  if (!step.is_wildcard()) {
    const Value is_there = step.is_key ? spark(Kind::boolean, "array_contains(json_object_keys(j_), $1)", step.name)
                                       : spark(Kind::boolean, "json_array_length(j_) > $1", *parse_long(step.name));
    return spark(Kind::unknown, "transform(filter($1, j_ -> $2), j_ -> $3)", values, is_there,
                 child(literal("$[*]" + step.text())));
  }
  const Value children = step.is_key
                             ? spark(Kind::unknown, "transform(json_object_keys(j_), k_ -> $1)",
                                     child(spark(Kind::string, "concat($1, k_, $2)", "$[*]['", "']")))
                             : spark(Kind::unknown, "transform(array_repeat(0, json_array_length(j_)), (z_, i_) -> $1)",
                                     child(spark(Kind::string, "concat('$[*][', CAST(i_ AS STRING), ']')")));
  return spark(Kind::unknown, "flatten(transform($1, j_ -> coalesce($2, array())))", values, children);
}

Value with_wildcards(const Call& call, const std::vector<Step>& steps) {
  constexpr std::size_t most_steps = 16;
  if (steps.size() > most_steps) call.refuse("this path with wildcards is too long", "use from_json");
  call.context.remark("one match as it is, and more as a flat array");
  if (std::ranges::any_of(steps, [](const Step& step) { return step.is_key && step.is_wildcard(); }))
    call.warn(".* gives null for a key that is empty or holds ' or ?");
  std::string start = "$[*]";
  auto step = steps.begin();
  for (; !step->is_wildcard(); ++step) start += step->text();
  Value values = spark(Kind::unknown, "array($1)", step == steps.begin() ? call[0] : child_of(call[0], literal(start)));
  for (; step != steps.end(); ++step) values = step_in_spark(values, *step);
  return spark(Kind::string,
               "transform(array($1), a_ -> CASE WHEN size(a_) > 1 THEN concat('[', array_join(a_, ','), ']') "
               "ELSE get_json_object(nullif(array_join(a_, ''), 'null'), '$') END)[0]",
               values);
}

Value selected(const Call& call, const std::vector<Step>& steps) {
  if (std::ranges::any_of(steps, &Step::is_wildcard)) return with_wildcards(call, steps);
  std::string path = "$";
  for (const Step& step : steps) path += step.text();
  if (!steps.empty() && steps.back().is_key) return call.spark("get_json_object($1, $3)", path);
  call.context.remark("a null is NULL");
  return call.spark("CASE WHEN $4 <> 'null' THEN get_json_object($1, $3) END", path,
                    child_of(call[0], literal("$[*]" + path.substr(1))));
}

}  // namespace

Value get_json_object(Call& call) {
  if (call[0].is_null || call[0].text == "") return null_of(Kind::string);
  if (call[1].is_null) call.context.reject("the JSON path is NULL");
  if (call[0].text && call[1].text) {
    const std::optional<Json> root = read_json(call.context, *call[0].text);
    // Impala reads the JSON after the path's first sign, and before its others.
    if (!root && trimmed(*call[1].text).starts_with('$')) return null_of(Kind::string);
    const std::optional<std::vector<Step>> steps = read_json_path(call);
    call.context.remark("get_json_object of constants");
    return root && steps ? found_at(*root, *steps) : null_of(Kind::string);
  }
  call.warn(
      "Spark also reads some faulty JSON, differs for a repeated key, and writes a fraction below 0.001 or from "
      "10000000 up with an exponent");
  if (!call[1].text) {
    call.warn("a path that is no constant differs if it is faulty, has a wildcard, or selects a null in an array");
    return call.spark("get_json_object($1, replace($2, ' ', ''))");
  }
  const std::optional<std::vector<Step>> steps = read_json_path(call);
  return steps ? selected(call, *steps) : null_of(Kind::string);
}

}  // namespace galley::translate
