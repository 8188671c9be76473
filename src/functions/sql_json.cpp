// from_json and to_json.
#include "formats/sql_json.h"

#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "formats/base64.h"
#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"

namespace galley {
namespace {

using JsonForm = JsonNode::Form;
using Id = SqlType::Id;
using Text = std::string_view;

constexpr std::array<Text, 3> pattern_options{"dateFormat", "timestampFormat", "timestampNTZFormat"};

/// The last argument, a constant map of texts. An option that is not known is refused, lest it be thought to work.
class JsonOptions {
 public:
  JsonOptions(SqlArguments optional, std::vector<std::string> known) {
    if (optional.empty()) return;
    map_ = required_constant(optional[0], SqlType::map(Id::string, Id::string), "the options");
    known.insert(known.end(), pattern_options.begin(), pattern_options.end());
    for (std::size_t at = 0; at < map_.items().size(); at += 2) {
      const Text name = map_.items()[at].as_string();
      if (std::ranges::none_of(known, std::bind_front(equal_ignoring_case, name))) {
        throw Error(Code::script, "the option {} is not supported", shown(name)).hint(suggestion(name, known));
      }
    }
  }

  /// NULL if it is not given.
  Value find(Text name) const {
    const BoxedRow entries = elements_of(map_);
    for (std::size_t at = 0; at < entries.size(); at += 2) {
      if (equal_ignoring_case(entries[at].as_string(), name)) return entries[at + 1];
    }
    return {};
  }

  /// Whether an option that is `usual` unless given is the other of its two values.
  bool is_changed(Text name, Text usual, Text other) const {
    const Value value = find(name);
    if (value.is_null() || equal_ignoring_case(value.as_string(), usual)) return false;
    if (equal_ignoring_case(value.as_string(), other)) return true;
    throw Error(Code::script, "the option {} must be {} or {}, not {}", name, usual, other, shown(value.as_string()));
  }

 private:
  Value map_;
};

/// Converts between timestamps and texts by the patterns of the options.
class Patterns {
 public:
  /// `converter` takes a value of type `from` and a pattern.
  Patterns(const JsonOptions& options, const Resolver& converter, SqlType from)
      : convert_(converter, {{from}, {Id::string}}) {
    for (std::size_t at = 0; at < patterns_.size(); ++at) {
      patterns_[at] = options.find(pattern_options[at]);
      if (!patterns_[at].is_null()) converter(std::array<SqlArgument, 2>{{{from}, {Id::string, patterns_[at]}}});
    }
  }

  bool has(SqlType type) const { return is_time(type) && !pattern_of(type).is_null(); }
  Value convert(Value value, SqlType type) {
    return convert_(std::array{std::move(value), pattern_of(type).borrowed()});
  }

 private:
  const Value& pattern_of(SqlType type) const {
    return patterns_[type.is(Id::date) ? 0 : type.is(Id::timestamp) ? 1 : 2];
  }

  Delegate convert_;
  std::array<Value, pattern_options.size()> patterns_;
};

std::optional<Value> parse_base64(Text text) try {
  TextArena arena;
  return Value(decode_base64(text, arena));
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Value> parse_string(Patterns& patterns, Text text, SqlType type) {
  if (type.is(Id::binary)) return parse_base64(text);
  if (!patterns.has(type)) {
    const bool has_zone =
        type.is(Id::timestamp_ntz) && (text.ends_with('Z') || parse_timestamp(text) != parse_timestamp(text, false));
    return has_zone ? std::nullopt : parse_sql_value(text, type);
  }
  const Value time = patterns.convert(Value::borrowing(text), type);
  if (time.is_null()) return std::nullopt;
  return type.is(Id::date) ? Value(day_of_timestamp(time.as_long())) : time;
}

std::string spell_string(Patterns& patterns, const Value& value, SqlType type) {
  if (type.is(Id::binary)) {
    TextArena arena;
    return std::string(encode_base64(value.as_string(), arena));
  }
  if (!patterns.has(type)) return iso_text(value, type);
  const std::int64_t micros =
      fitting_timestamp(Int128{value.as_long()} * (type.is(Id::date) ? microseconds_per_day : 1));
  return std::string(patterns.convert(Value(micros), type).as_string());
}

bool has_only_text_keys(SqlType type) {
  if (type.is(Id::map) && !type.key().is(Id::string)) return false;
  return !type.is_nested() || std::ranges::all_of(type.members(), has_only_text_keys, &SqlType::Member::type);
}

struct FromJson {
  Value operator()(BoxedRow row) {
    thread_local JsonDocument document;
    const Text text = row[0].as_string();
    if (trimmed(text).empty()) return {};
    const JsonNode* const root = document.parse(text, {.has_non_numbers = true});
    if (!root && fails_fast) throw Error(Code::data, "{} is no JSON, from {} on", shown(text), shown(document.rest()));
    if (!root) return completed({}, text);

    const bool is_lone_element = root->is(JsonForm::object) && type.is(Id::array) && type.element().is(Id::structure);
    Value value = is_lone_element ? Value::array({reader.read(*root, type.element())}) : reader.read(*root, type);
    if (!reader.misfit && !value.is_null()) return value;
    if (!fails_fast) return completed(std::move(value), text);
    const auto [node, wanted] = reader.misfit.value_or({root, type});
    throw Error(Code::data, "{} in the JSON {} does not fit {}", shown(node->text), shown(text), wanted.name());
  }

  /// What a text with a fault gives. A struct is never NULL then, and may have a field for the text.
  Value completed(Value partial, Text text) const {
    if (!type.is(Id::structure)) return partial;
    Values fields = partial.is_null() ? Values(type.members().size()) : partial.items();
    if (corrupt_field) fields[*corrupt_field] = Value(text);
    return Value::array(std::move(fields));
  }

  SqlType type;
  SqlJsonReader reader;
  bool fails_fast = false;
  std::optional<std::size_t> corrupt_field;
};

std::optional<std::size_t> place_of_corrupt_field(SqlType type, const Value& option) {
  if (!type.is(Id::structure)) return std::nullopt;
  const Text name = option.is_null() ? "_corrupt_record" : option.as_string();
  const auto field = std::ranges::find(type.members(), name, &SqlType::Member::name);
  if (field == type.members().end()) return std::nullopt;
  if (!field->type.is(Id::string)) throw Error(Code::script, "the field {} for corrupt records must be a STRING", name);
  return field - type.members().begin();
}

Resolved resolve_from_json(const Resolver& read_time, SqlArguments arguments) {
  if (arguments[0].type.is_nested()) return std::nullopt;
  const SqlType type = parse_sql_schema(required_constant(arguments[1], Id::string, "the schema").as_string());
  if (!type.is_nested())
    throw Error(Code::script, "the schema must be a STRUCT, an ARRAY or a MAP, not {}", type.name());
  if (!has_only_text_keys(type)) throw Error(Code::script, "JSON's keys are STRINGs, unlike those in {}", type.name());
  const JsonOptions options(arguments.subspan(2), {"mode", "columnNameOfCorruptRecord"});
  FromJson code;
  code.type = type;
  code.reader.parse = std::bind_front(parse_string, Patterns(options, read_time, Id::string));
  code.fails_fast = options.is_changed("mode", "PERMISSIVE", "FAILFAST");
  code.corrupt_field = place_of_corrupt_field(type, options.find("columnNameOfCorruptRecord"));
  std::vector<SqlType> parameters = types_of(arguments);
  parameters[0] = Id::string;
  return strict_signature(std::move(parameters), type, code, code.fails_fast ? Effect::may_fail : Effect::none);
}

Resolved resolve_to_json(const Resolver& write_time, SqlArguments arguments) {
  const SqlType type = arguments[0].type;
  if (!type.is_nested()) return std::nullopt;
  const JsonOptions options(arguments.subspan(1), {"ignoreNullFields"});
  const SqlJsonWriter writer{.omits_nulls = !options.is_changed("ignoreNullFields", "true", "false"),
                             .spell = std::bind_front(spell_string, Patterns(options, write_time, Id::timestamp))};
  const auto code = [writer, type](BoxedRow row) {
    std::string text;
    writer.append(text, row[0], type);
    return Value(Text(text));
  };
  return strict_signature(types_of(arguments), Id::string, code,
                          arguments.size() > 1 ? Effect::may_fail : Effect::none);
}

}  // namespace

void add_sql_json(Registry& registry) {
  registry.add({{"from_json"},
                "from_json(json, schema[, options]): a struct, an array or a map. What is malformed or does not fit is "
                "NULL, or an error with map('mode', 'FAILFAST'). The other options are columnNameOfCorruptRecord, "
                "dateFormat, timestampFormat and timestampNTZFormat.",
                {R"(from_json('{"a": 1, "b": [0.5]}', 'a INT, b ARRAY<DOUBLE>'))", "{1, [0.5]}"},
                taking(2, 3, std::bind_front(resolve_from_json, resolver_of(registry, "try_to_timestamp")))});
  registry.add(
      {{"to_json"},
       "to_json(x[, options]): a struct, an array or a map as JSON. The options are ignoreNullFields, which is "
       "true unless given, dateFormat, timestampFormat and timestampNTZFormat.",
       {"to_json(named_struct('a', array(1, NULL), 'b', NULL))", R"({"a":[1,null]})"},
       taking(1, 2, std::bind_front(resolve_to_json, resolver_of(registry, "date_format")))});
}

}  // namespace galley
