// Looking into JSON texts without a schema. A malformed text gives NULL.
#include <algorithm>
#include <charconv>

#include "formats/json_document.h"
#include "functions/sql_library.h"
#include "functions/sql_table_functions.h"

namespace galley {
namespace {

using JsonForm = JsonNode::Form;
using Id = SqlType::Id;
using Text = std::string_view;

/// The document, if its first value has the form. It lasts until the thread's next call.
const JsonNode* parsed_json(Text text, std::optional<JsonForm> form = std::nullopt) {
  thread_local JsonDocument document;
  const JsonNode* const root = document.parse(text, {.has_control_characters = true});
  return root && root->is(form.value_or(root->form)) ? root : nullptr;
}

/// `$`, and then any of `.name`, `['name']`, `[index]` and `[*]`. Any other text leads nowhere.
class JsonPath : public Prepared {
 public:
  explicit JsonPath(Text path) : is_valid_(path.starts_with('$')) {
    if (is_valid_) path.remove_prefix(1);
    while (is_valid_ && !path.empty()) is_valid_ = read_step(path);
  }

  std::optional<Text> follow(Text json, TextArena& arena) {
    const JsonNode* const root = is_valid_ ? parsed_json(json) : nullptr;
    out_.clear();
    return root && write(*root, steps_, Style::alone) ? std::optional(arena.copy(out_)) : std::nullopt;
  }

 private:
  struct Step {
    enum class Pick { member, element, all } pick;
    std::string name;
    std::size_t index = 0;
  };
  using Steps = std::span<const Step>;
  using Pick = Step::Pick;

  /// How what is found is written.
  enum class Style {
    alone,      ///< A string without its quotes.
    listed,     ///< As an element of an array.
    flattened,  ///< The same, but an array as its elements.
  };

  bool read_step(Text& path) {
    Step step{Pick::member};
    std::size_t end = 0;
    if (path.starts_with("[*]")) {
      step.pick = Pick::all;
      end = 3;
    } else if (path.starts_with('.')) {
      end = std::min(path.find_first_of(".[", 1), path.size());
      step.name = path.substr(1, end - 1);
    } else if (path.starts_with("['")) {
      end = path.find('\'', 2);
      if (end == Text::npos || !path.substr(end).starts_with("']")) return false;
      step.name = path.substr(2, end - 2);
      end += 2;
    } else {
      const auto [after, fault] = std::from_chars(path.data() + 1, path.data() + path.size(), step.index);
      end = after - path.data() + 1;
      if (path[0] != '[' || fault != std::errc() || !path.substr(end - 1).starts_with(']')) return false;
      step.pick = Pick::element;
    }
    path.remove_prefix(end);
    steps_.push_back(step);
    return step.pick != Pick::member || (!step.name.empty() && step.name != "*");
  }

  static bool starts_with_all(Steps steps) { return !steps.empty() && steps[0].pick == Pick::all; }

  /// Says whether anything was found. An empty list may have been written even so.
  bool write(const JsonNode& node, Steps steps, Style style) {
    if (steps.empty()) return write_found(node, style);
    const Step& step = steps[0];
    const Steps rest = steps.subspan(1);
    if (!node.is(step.pick == Pick::member ? JsonForm::object : JsonForm::array)) return false;
    if (step.pick == Pick::all) return write_list(node, rest, style);
    std::size_t index = 0;
    for (const JsonNode& part : node) {
      if (step.pick == Pick::element) {
        if (index++ == step.index) return write(part, rest, starts_with_all(rest) ? Style::listed : style);
      } else if (part.name == step.name && !part.is(JsonForm::null) && write(part, rest, style)) {
        return true;
      }
    }
    return false;
  }

  bool write_found(const JsonNode& node, Style style) {
    if (style == Style::flattened && node.is(JsonForm::array)) return write_each(node, {}, style) > 0;
    if (style == Style::alone && node.is(JsonForm::string)) {
      out_ += node.text;
    } else {
      separate();
      append_compact_json(out_, node);
    }
    return true;
  }

  /// `[*][*]` flattens. The outermost list loses its brackets if it has only one match.
  bool write_list(const JsonNode& array, Steps rest, Style style) {
    const bool flattens = starts_with_all(rest);
    const std::size_t before = out_.size();
    separate();
    const std::size_t bracket = out_.size();
    out_ += '[';
    const std::size_t matches = write_each(array, rest.subspan(flattens ? 1 : 0),
                                           flattens || style == Style::flattened ? Style::flattened : Style::listed);
    if (flattens || style == Style::listed || matches > 1) {
      out_ += ']';
    } else if (matches == 1) {
      out_.erase(bracket, 1);
    } else {
      out_.resize(before);
    }
    return matches > 0;
  }

  std::size_t write_each(const JsonNode& array, Steps steps, Style style) {
    std::size_t matches = 0;
    for (const JsonNode& element : array) matches += write(element, steps, style);
    return matches;
  }

  void separate() {
    if (!out_.empty() && !out_.ends_with('[')) out_ += ',';
  }

  std::vector<Step> steps_;
  bool is_valid_;
  std::string out_;
};

void add_members(BoxedRow given, const AddRow& add) {
  const BoxedRow names = given.subspan(1);
  Values row(names.size());
  if (const JsonNode* const object =
          given[0].is_null() ? nullptr : parsed_json(given[0].as_string(), JsonForm::object)) {
    for (const JsonNode& member : *object) {
      for (std::size_t at = 0; at < names.size(); ++at) {
        if (member.is(JsonForm::null) || names[at].is_null() || names[at].as_string() != member.name) continue;
        row[at] = Value(Text(text_of_json(member)));
      }
    }
  }
  add(row);
}

Resolved resolve_tuple(SqlArguments arguments) {
  const auto is_text = [](SqlType type) { return type.is(Id::string) || type.is(Id::null); };
  if (!std::ranges::all_of(arguments, is_text, &SqlArgument::type)) return std::nullopt;
  std::vector<SqlType::Member> columns(arguments.size() - 1);
  for (std::size_t at = 0; at < columns.size(); ++at) columns[at] = {formatted("c{}", at), Id::string};
  return boxed_table({Id::string}, columns, add_members, 1);
}

Value array_length(BoxedRow row) {
  const JsonNode* const array = parsed_json(row[0].as_string(), JsonForm::array);
  if (!array) return {};
  std::int32_t length = 0;
  for ([[maybe_unused]] const JsonNode& element : *array) ++length;
  return Value(length);
}

Value object_keys(BoxedRow row) {
  const JsonNode* const object = parsed_json(row[0].as_string(), JsonForm::object);
  if (!object) return {};
  Values keys;
  for (const JsonNode& member : *object) keys.emplace_back(member.name);
  return Value::array(std::move(keys));
}

}  // namespace

void add_sql_json_paths(Registry& registry) {
  const SqlType text = Id::string;
  const auto follow = [](Text json, JsonPath& path, TextArena& arena) { return path.follow(json, arena); };
  registry.add({{"get_json_object"},
                "get_json_object(json, path): the text of what a path such as $.a[0]['b c'][*] leads to, or NULL.",
                {R"(get_json_object('{"a": [{"b": 1}, {"b": 2}]}', '$.a[*].b'))", "[1,2]"},
                one_of({signature({text, text}, text, follow)})});
  registry.add({{"json_tuple"},
                "json_tuple(json, name, ...): one row with the texts of these members of an object, as c0, c1 ...",
                {R"(SELECT c1 FROM json_tuple('{"a": 1, "b": "x"}', 'a', 'b'))", "x"},
                taking(2, any_count, resolve_tuple),
                SqlFunction::Sort::table});
  registry.add({{"json_array_length"},
                "json_array_length(json): the number of elements, or NULL if the text is no array.",
                {"json_array_length('[1, [2, 3]]')", "2"},
                one_of({strict_signature({text}, Id::integer, array_length)})});
  registry.add({{"json_object_keys"},
                "json_object_keys(json): an array of the members' names, or NULL if the text is no object.",
                {R"(json_object_keys('{"a": 1, "b": {"c": 2}}'))", "[a, b]"},
                one_of({strict_signature({text}, SqlType::array(text), object_keys)})});
}

}  // namespace galley
