#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "formats/base64.h"
#include "functions/java_string.h"
#include "functions/library.h"
#include "functions/regex.h"
#include "functions/string_format.h"
#include "spi/scalar.h"

namespace galley {
namespace {

template <char (*map_ascii)(char), void (*append_mapped)(std::string&, std::string_view)>
auto case_mapper() {
  return [scratch = std::string()](std::string_view text, TextArena& arena) mutable {
    char* const out = arena.begin(text.size());
    unsigned char bits = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      bits |= static_cast<unsigned char>(text[i]);
      out[i] = map_ascii(text[i]);
    }
    if (bits < 0x80) return arena.finish(out + text.size());
    scratch.clear();
    append_mapped(scratch, text);
    return arena.copy(scratch);
  };
}

/// Makes a test on bytes one on UTF-16 units, in which half of a pair is part of the whole.
template <class Test>
auto on_units(Test) {
  return [](std::string_view text, std::string_view part) {
    // Parts are short, and a loop over them is quicker than a call.
    const bool plain = is_ascii(part) || !may_hold_surrogate(part);
    return plain ? Test()(text, part) : Test()(with_pairs_split(text), with_pairs_split(part));
  };
}

std::string_view slice_any_text(std::string_view text, std::int32_t from, std::int32_t to, TextArena& arena) {
  const std::size_t length = utf16_length(text);
  if (from < 0 || from > to || std::cmp_greater(to, length)) {
    throw Error(Code::data, "STR_SLICE cannot take {} to {} of {}, whose length is {}", from, to, shown(text), length);
  }
  std::string scratch;
  const std::string_view piece = utf16_slice(text, from, to, scratch);
  return scratch.empty() ? piece : arena.copy(piece);
}

std::string_view slice(std::string_view text, std::int32_t from, std::int32_t to, TextArena& arena) {
  if (from >= 0 && from <= to && std::cmp_less_equal(to, text.size()) && is_ascii(text.substr(0, to))) {
    return text.substr(from, to - from);
  }
  return slice_any_text(text, from, to, arena);
}

Value split(std::string_view text, Regex& regex, std::int32_t limit) {
  std::vector<Value> pieces;
  std::size_t rest = 0;
  const auto has_room = [&] { return limit <= 0 || std::cmp_less(pieces.size() + 1, limit); };
  for (bool found = has_room() && regex.find(text); found; found = has_room() && regex.find_next()) {
    if (regex.match_end() == 0) continue;
    pieces.emplace_back(text.substr(rest, regex.match_begin() - rest));
    rest = regex.match_end();
  }
  pieces.emplace_back(text.substr(rest));
  if (limit == 0 && rest > 0) {
    while (!pieces.empty() && pieces.back().as_string().empty()) pieces.pop_back();
  }
  return Value::array(std::move(pieces));
}

auto replacer() {
  return [out = std::string()](std::string_view text, Regex& regex, std::string_view with, TextArena& arena) mutable {
    if (!regex.find(text)) return text;
    out.clear();
    std::size_t rest = 0;
    do {
      out += text.substr(rest, regex.match_begin() - rest);
      regex.append_replacement(out, with);
      rest = regex.match_end();
    } while (regex.find_next());
    out += text.substr(rest);
    finish_text(out);
    return arena.copy(out);
  };
}

auto formatter() {
  return [out = std::string()](StringFormat& format, TextArena& arena, std::span<const Value> arguments) mutable {
    out.clear();
    format.append(out, arguments);
    finish_text(out);
    return arena.copy(out);
  };
}

}  // namespace

void add_string_functions(Registry& registry) {
  registry.add(scalar({.name = "STR_LENGTH",
                       .doc = "The length of the text in UTF-16 units, so a character above U+FFFF counts twice.",
                       .example = {"STR_LENGTH('galley')", "6"}},
                      [](std::string_view text) { return static_cast<std::int32_t>(utf16_length(text)); }));
  registry.add(scalar({.name = "STR_UPPER",
                       .doc = "The text in upper case, by Unicode's rules for no particular language.",
                       .example = {"STR_UPPER('Straße')", "STRASSE"}},
                      case_mapper<ascii_upper, append_upper_case>()));
  registry.add(scalar({.name = "STR_LOWER",
                       .doc = "The text in lower case, by Unicode's rules for no particular language.",
                       .example = {"STR_LOWER('Crème BRÛLÉE')", "crème brûlée"}},
                      case_mapper<ascii_lower, append_lower_case>()));
  Function starts =
      *scalar({.name = "STR_STARTS",
               .doc = "True when the first text begins with the second.",
               .example = {"STR_STARTS('galley', 'gal')", "true"}},
              on_units([](std::string_view text, std::string_view part) { return text.starts_with(part); }));
  starts.meaning = Meaning::starts_with;
  registry.add(std::make_shared<const Function>(std::move(starts)));
  registry.add(scalar({.name = "STR_ENDS",
                       .doc = "True when the first text ends with the second.",
                       .example = {"STR_ENDS('galley', 'ley')", "true"}},
                      on_units([](std::string_view text, std::string_view part) { return text.ends_with(part); })));
  registry.add(scalar({.name = "STR_CONTAINS",
                       .doc = "True when the second text occurs in the first.",
                       .example = {"STR_CONTAINS('galley', 'all')", "true"}},
                      on_units([](std::string_view text, std::string_view part) {
                        return find_text(text, part) != std::string_view::npos;
                      })));
  registry.add(scalar({.name = "STR_SLICE",
                       .doc = "The UTF-16 units from the first index up to the second, counted from 0. An index "
                              "outside the text is an error.",
                       .example = {"STR_SLICE('galley', 1, 4)", "all"},
                       .effect = Effect::may_fail},
                      [](std::string_view text, std::int32_t from, std::int32_t to, TextArena& arena) {
                        return slice(text, from, to, arena);
                      }));
  registry.add(
      scalar({.name = "STR_SPLIT",
              .doc = "The pieces between the matches of a regex. A positive limit is the most pieces, 0 drops "
                     "empty pieces from the end, and a negative one keeps all.",
              .example = {"STR_SPLIT('salt, pepper,oil', ', *', 0)", "[salt, pepper, oil]"},
              .effect = Effect::may_fail},
             [](std::string_view text, Regex& regex, std::int32_t limit) { return split(text, regex, limit); }));
  registry.add(scalar({.name = "STR_REPLACE",
                       .doc = "The text with every match of a regex replaced. In the replacement, $1 and ${name} stand "
                              "for groups, and a backslash takes the next character as it is.",
                       .example = {"STR_REPLACE('pot=3', '([a-z]+)=([0-9]+)', '$2 $1s')", "3 pots"},
                       .effect = Effect::may_fail},
                      replacer()));
  registry.add(scalar({.name = "STR_FORMAT",
                       .doc = "The further arguments laid out by a format, as by Java's Formatter. They are not "
                              "converted: %d needs a whole number, and %f a Double.",
                       .example = {"STR_FORMAT('%03d: %.2f', 7, 2.675)", "007: 2.68"},
                       .effect = Effect::may_fail},
                      formatter()));
  registry.add(scalar({.name = "STR_BASE64",
                       .doc = "The text's UTF-8 bytes in Base64, padded and on one line.",
                       .example = {"STR_BASE64('figs')", "Zmlncw=="}},
                      [](std::string_view text, TextArena& arena) {
                        return may_hold_surrogate(text) ? encode_base64(well_formed(text), arena)
                                                        : encode_base64(text, arena);
                      }));
  registry.add(scalar({.name = "STR_DECODE64",
                       .doc = "The text whose UTF-8 bytes are given in Base64, with or without padding.",
                       .example = {"STR_DECODE64('Zmlncw')", "figs"},
                       .effect = Effect::may_fail},
                      [](std::string_view text, TextArena& arena) {
                        const std::string_view bytes = decode_base64(text, arena);
                        return find_invalid_utf8(bytes) == std::string_view::npos ? bytes
                                                                                  : arena.copy(from_utf8_lossy(bytes));
                      }));
}

}  // namespace galley
