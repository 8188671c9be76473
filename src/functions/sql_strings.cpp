#include <limits>

#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

// Measuring a text, taking a part of it, and changing its letters.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

constexpr std::int32_t to_the_end = std::numeric_limits<std::int32_t>::max();

template <class Units>
Signature length(SqlType type) {
  return signature({type}, integer, [](Text text) { return static_cast<std::int32_t>(Units::count(text)); });
}

Signature bit_length(SqlType type) {
  const auto code = [](Text text) {
    if (text.size() > to_the_end / 8) throw Error(Code::data, "the bits of {} bytes overflow INT", text.size());
    return static_cast<std::int32_t>(8 * text.size());
  };
  return signature({type}, integer, code, Effect::may_fail);
}

void add_measures(Registry& registry) {
  registry.add({{"length", "len", "char_length", "character_length"},
                "length(text): the number of characters, or of bytes in a BINARY.",
                {"length('café')", "4"},
                one_of({length<Characters>(string), length<Bytes>(binary)})});
  registry.add({{"octet_length"},
                "octet_length(text): the number of bytes.",
                {"octet_length('café')", "5"},
                one_of({length<Bytes>(string), length<Bytes>(binary)})});
  registry.add({{"bit_length"},
                "bit_length(text): the number of bits.",
                {"bit_length('ab')", "16"},
                one_of({bit_length(string), bit_length(binary)})});
  registry.add({{"ascii"},
                "ascii(text): the code point of the first character, or 0 if there is none.",
                {"ascii('A')", "65"},
                one_of({signature({string}, integer, [scratch = std::string()](Text text) mutable {
                  if (text.empty()) return 0;
                  std::size_t offset = 0;
                  const Text first = as_utf8(text.substr(0, next_character(text, 0)), scratch);
                  return static_cast<std::int32_t>(next_code_point(first, offset));
                })})});
}

template <class Units>
Signature substring(SqlType type) {
  return signature({type, integer, integer}, type, [](Text text, std::int32_t from, std::int32_t length) {
    return sql_substring<Units>(text, from, length);
  });
}

template <class Units>
Signature left(SqlType type) {
  return signature({type, integer}, type,
                   [](Text text, std::int32_t length) { return sql_substring<Units>(text, 1, length); });
}

void add_parts(Registry& registry) {
  registry.add(
      {{"substring", "substr"},
       "substring(text, from[, length]): a part of a text or a BINARY. The first position is 1, and the last -1.",
       {"substring('galley', 2, 3)", "all"},
       one_of(with_defaults({substring<Characters>(string), substring<Bytes>(binary)}, {Value(to_the_end)}))});
  registry.add({{"left"},
                "left(text, length): the first characters, or bytes of a BINARY.",
                {"left('galley', 3)", "gal"},
                one_of({left<Characters>(string), left<Bytes>(binary)})});
  registry.add({{"right"},
                "right(text, length): the last characters.",
                {"right('galley', 3)", "ley"},
                one_of({signature({string, integer}, string, [](Text text, std::int32_t length) {
                  return sql_substring<Characters>(text, -std::int64_t{length}, length);
                })})});
}

struct Sides {
  bool front;
  bool back;

  Text trim_spaces(Text text) const {
    while (front && text.starts_with(' ')) text.remove_prefix(1);
    while (back && text.ends_with(' ')) text.remove_suffix(1);
    return text;
  }

  Text trim(Text text, Text unwanted) const {
    while (front && !text.empty()) {
      const std::size_t end = next_character(text, 0);
      if (!unwanted.contains(text.substr(0, end))) break;
      text.remove_prefix(end);
    }
    while (back && !text.empty()) {
      const std::size_t begin = previous_character(text, text.size());
      if (!unwanted.contains(text.substr(begin))) break;
      text = text.substr(0, begin);
    }
    return text;
  }
};

Signature trim_spaces(Sides sides) {
  return signature({string}, string, [sides](Text text) { return sides.trim_spaces(text); });
}

Resolver trim(Sides sides) {
  return one_of({trim_spaces(sides), signature({string, string}, string, [sides](Text unwanted, Text text) {
                   return sides.trim(text, unwanted);
                 })});
}

void add_trimming(Registry& registry) {
  static constexpr Sides both{.front = true, .back = true};
  registry.add({{"trim"},
                "trim([[BOTH | LEADING | TRAILING] characters FROM] text): without spaces, or these characters, at its "
                "ends.",
                {"trim(BOTH '*' FROM '**a*b*')", "a*b"},
                trim(both)});
  registry.add({{"ltrim"},
                "ltrim([characters, ]text): without spaces, or these characters, at its start.",
                {"ltrim('0', '0070')", "70"},
                trim({.front = true, .back = false})});
  registry.add({{"rtrim"},
                "rtrim([characters, ]text): without spaces, or these characters, at its end.",
                {"rtrim('0', '0070')", "007"},
                trim({.front = false, .back = true})});
  registry.add({{"btrim"},
                "btrim(text[, characters]): without spaces, or these characters, at both ends.",
                {"btrim('0070', '0')", "7"},
                one_of({trim_spaces(both), signature({string, string}, string, [](Text text, Text unwanted) {
                          return both.trim(text, unwanted);
                        })})});
}

template <char (*map_ascii)(char), void (*append_mapped)(std::string&, Text)>
Resolver letter_case() {
  return one_of({signature(
      {string}, string, [mapped = std::string(), scratch = std::string()](Text text, TextArena& arena) mutable {
        if (is_ascii(text)) {
          return arena.finish(
              std::ranges::transform(text, arena.begin(text.size()), [](char c) { return map_ascii(c); }).out);
        }
        mapped.clear();
        append_mapped(mapped, as_utf8(text, scratch));
        check_text_size(mapped.size());
        return arena.copy(mapped);
      })});
}

std::string with_initial_capitals(Text text) {
  std::string result;
  std::string lower;
  append_lower_case(lower, from_utf8_lossy(text));
  bool begins_word = true;
  for (std::size_t offset = 0; offset < lower.size();) {
    const char32_t c = next_code_point(lower, offset);
    // Java looks at UTF-16 units here, so it changes no letter that takes two.
    append_code_point(result, begins_word && c < 0x10000 ? simple_title_case(c) : c);
    begins_word = c == ' ';
  }
  check_text_size(result.size());
  return result;
}

using MaybeText = std::optional<Text>;

std::string masked(Text text, MaybeText upper, MaybeText lower, MaybeText digit, MaybeText other) {
  std::string result;
  const std::string characters = from_utf8_lossy(text);
  for (std::size_t offset = 0; offset < characters.size();) {
    const char32_t c = next_code_point(characters, offset);
    const MaybeText mask = std::array{upper, lower, digit, other}[std::to_underlying(category_of(c))];
    if (mask) {
      result += *mask;
    } else {
      append_code_point(result, c);
    }
  }
  check_text_size(result.size());
  return result;
}

Resolver mask() {
  const auto code = [](Text text, MaybeText upper, MaybeText lower, MaybeText digit, MaybeText other) {
    return masked(text, upper, lower, digit, other);
  };
  const Resolver resolve = one_of(with_defaults({signature({string, string, string, string, string}, string, code)},
                                                {Value("X"), Value("x"), Value("n"), Value()}));
  return [resolve](SqlArguments arguments) {
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      const auto& constant = arguments[i].constant;
      if (!constant || (!constant->is_null() && count_characters(constant_text(arguments[i]).value_or("")) != 1)) {
        throw Error(Code::script, "argument {} of mask must be NULL or a constant of one character", i + 1);
      }
    }
    return resolve(arguments);
  };
}

void add_letters(Registry& registry) {
  registry.add({{"upper", "ucase"},
                "upper(text): the text in capitals.",
                {"upper('Straße')", "STRASSE"},
                letter_case<ascii_upper, append_upper_case>()});
  registry.add({{"lower", "lcase"},
                "lower(text): the text in small letters.",
                {"lower('CAFÉ')", "café"},
                letter_case<ascii_lower, append_lower_case>()});
  registry.add({{"initcap"},
                "initcap(text): a capital at the start and after each space, and small letters elsewhere.",
                {"initcap('new YORK')", "New York"},
                one_of({signature({string}, string, [](Text text) { return with_initial_capitals(text); })})});
  registry.add({{"mask"},
                "mask(text[, upper[, lower[, digit[, other]]]]): hides capitals as X, small letters as x and digits as "
                "n, or as these characters. NULL leaves its sort as it is.",
                {"mask('Ab-12')", "Xx-nn"},
                mask()});
}

}  // namespace

void add_sql_strings(Registry& registry) {
  add_measures(registry);
  add_parts(registry);
  add_trimming(registry);
  add_letters(registry);
}

}  // namespace galley
