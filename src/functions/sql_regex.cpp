#include "functions/java_string.h"
#include "functions/regex.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

// The positions of these functions count UTF-16 units, as they do in Spark, which has them from Java's matcher.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

/// The regex engine trusts its subject to be UTF-8.
Text subject_of(Text text, TextArena& arena) {
  std::string scratch;
  return as_utf8(text, scratch).data() == text.data() ? text : arena.copy(scratch);
}

void append_item(std::vector<Value>& items, Text text) {
  if (items.size() == max_array_length)
    throw Error(Code::limit, "an array is longer than {} elements", max_array_length);
  items.emplace_back(text);
}

/// The last of `limit` parts holds all the rest, but for the empty regex, which drops it.
Value split_in_sql(Text text, Regex& regex, std::int32_t limit) {
  std::vector<Value> parts;
  const auto has_room_for = [&](std::size_t more) {
    return limit <= 0 || std::cmp_less_equal(parts.size() + more, limit);
  };
  if (regex.pattern().empty() && !text.empty()) {
    for_each_character(text, [&](Text character) {
      if (has_room_for(1)) append_item(parts, character);
    });
    return Value::array(std::move(parts));
  }
  std::size_t begin = 0;
  for (bool found = regex.find(text); found && has_room_for(2); found = regex.find_next()) {
    if (regex.match_end() == 0) continue;
    append_item(parts, text.substr(begin, regex.match_begin() - begin));
    begin = regex.match_end();
  }
  append_item(parts, text.substr(begin));
  return Value::array(std::move(parts));
}

struct Replacer {
  Text operator()(Text given, Regex& regex, Text replacement, std::int32_t position, TextArena& arena) {
    if (position < 1) throw Error(Code::data, "regexp_replace has no position {}", position).hint("the first is 1");
    const Text text = subject_of(given, arena);
    std::size_t start = 0;
    for (std::int32_t units = 1; units < position && start < text.size();) {
      units += next_code_point(text, start) < 0x10000 ? 1 : 2;
    }
    const Text rest = text.substr(start);
    if ((rest.empty() && position > 1) || !regex.find(rest)) return text;
    result = text.substr(0, start);
    std::size_t copied = 0;
    do {
      result += rest.substr(copied, regex.match_begin() - copied);
      regex.append_replacement(result, replacement);
      copied = regex.match_end();
    } while (regex.find_next());
    check_text_size(result.size() + rest.size() - copied);
    return arena.copy(result += rest.substr(copied));
  }

  std::string result;
};

/// The regex is the second argument of each function. With a constant one, only a limit can end a call.
Resolver with_regex(std::vector<SqlType> parameters, SqlType result, auto code, const std::vector<Value>& defaults = {},
                    bool (*is_rest_safe)(SqlArguments) = nullptr) {
  return never_failing_if(
      [is_rest_safe](SqlArguments arguments) {
        return is_prepared<Regex, 1>(arguments) && (!is_rest_safe || is_rest_safe(arguments));
      },
      one_of(with_defaults({signature(std::move(parameters), result, std::move(code), Effect::may_fail)}, defaults)));
}

bool has_group(SqlArguments arguments) {
  const auto group = arguments.size() > 2 ? constant_integer(arguments[2]) : 1;
  return group && *group >= 0 &&
         std::cmp_less_equal(*group, Regex(constant_text(arguments[1]).value_or("")).group_count());
}

bool has_plain_replacement(SqlArguments arguments) {
  return arguments.size() == 3 && constant_text(arguments[2]).value_or("$").find_first_of("$\\") == Text::npos;
}

}  // namespace

void add_sql_regex(Registry& registry) {
  registry.add({{"rlike", "regexp", "regexp_like"},
                "text RLIKE regex: whether a regex in Java's dialect matches anywhere in the text.",
                {"'galley' RLIKE 'l+e'", "true"},
                with_regex({string, string}, boolean, [](Text text, Regex& regex, TextArena& arena) {
                  return regex.find(subject_of(text, arena));
                })});
  registry.add({{"regexp_count"},
                "regexp_count(text, regex): the number of matches.",
                {"regexp_count('a1b22', '[0-9]+')", "2"},
                with_regex({string, string}, integer, [](Text text, Regex& regex, TextArena& arena) {
                  std::int32_t count = 0;
                  for (bool found = regex.find(subject_of(text, arena)); found; found = regex.find_next()) ++count;
                  return count;
                })});
  const auto position = [](Text given, Regex& regex, std::int32_t, TextArena& arena) {
    const Text text = subject_of(given, arena);
    return regex.find(text) ? static_cast<std::int32_t>(utf16_length(text.substr(0, regex.match_begin()))) + 1 : 0;
  };
  registry.add({{"regexp_instr"},
                "regexp_instr(text, regex): the position of the first match, from 1, or 0 if there is none.",
                {"regexp_instr('a1b22', '[0-9]{2}')", "4"},
                with_regex({string, string, integer}, integer, position, {Value(0)})});
  registry.add({{"regexp_substr"},
                "regexp_substr(text, regex): the first match, or NULL if there is none or it is empty.",
                {"regexp_substr('a1b22', '[0-9]{2}')", "22"},
                with_regex({string, string}, string, [](Text text, Regex& regex, TextArena& arena) {
                  const Text match = regex.find(subject_of(text, arena)) ? regex.group(0) : Text();
                  return match.empty() ? std::nullopt : std::optional(match);
                })});
  const auto extract = [](Text text, Regex& regex, std::int32_t group, TextArena& arena) {
    return regex.find(subject_of(text, arena)) ? regex.group(group) : Text();
  };
  registry.add({{"regexp_extract"},
                "regexp_extract(text, regex[, group]): group 1, or this one, of the first match, or an empty text. "
                "Group 0 is the whole match.",
                {"regexp_extract('12-34', '([0-9]+)-([0-9]+)', 2)", "34"},
                with_regex({string, string, integer}, string, extract, {Value(1)}, has_group)});
  const auto extract_all = [](Text text, Regex& regex, std::int32_t group, TextArena& arena) {
    std::vector<Value> items;
    for (bool found = regex.find(subject_of(text, arena)); found; found = regex.find_next()) {
      append_item(items, regex.group(group));
    }
    return Value::array(std::move(items));
  };
  registry.add({{"regexp_extract_all"},
                "regexp_extract_all(text, regex[, group]): an array with group 1, or this one, of each match.",
                {"regexp_extract_all('a1b22', '([0-9]+)')", "[1, 22]"},
                with_regex({string, string, integer}, SqlType::array(string), extract_all, {Value(1)}, has_group)});
  registry.add({{"regexp_replace"},
                "regexp_replace(text, regex, replacement[, from]): with each match from that position on replaced. $1 "
                "stands for a group.",
                {"regexp_replace('a1b22', '([0-9]+)', '<$1>')", "a<1>b<22>"},
                with_regex({string, string, string, integer}, string, Replacer(), {Value(1)}, has_plain_replacement)});
  const auto parts = [](Text text, Regex& regex, std::int32_t limit, TextArena& arena) {
    return split_in_sql(subject_of(text, arena), regex, limit);
  };
  registry.add(
      {{"split"},
       "split(text, regex[, limit]): an array of the parts between the matches, no more than a positive limit.",
       {"split('a,b;c', '[,;]')", "[a, b, c]"},
       with_regex({string, string, integer}, SqlType::array(string), parts, {Value(-1)})});
}

}  // namespace galley
