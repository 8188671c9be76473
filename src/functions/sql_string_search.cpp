#include <numeric>
#include <unordered_map>

#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

// Looking for one text in another, replacing it, and telling how alike two are.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

constexpr std::size_t absent = Text::npos;

/// The most pairs of characters that one edit distance may compare.
constexpr std::size_t max_levenshtein_steps = std::size_t{1} << 32;

Resolver text_test(auto test, Meaning meaning = Meaning::other) {
  const FunctionPtr function = returning(scalar({}, test), boolean, meaning);
  return one_of({{{string, string}, function}, {{binary, binary}, function}});
}

std::int32_t position_of(Text part, Text text, std::int32_t from) {
  if (from < 1) return 0;
  if (part.empty()) return 1;
  const std::size_t found = find_text(text, part, bytes_of_characters(text, from - 1));
  return found == absent ? 0 : static_cast<std::int32_t>(count_characters(text.substr(0, found))) + 1;
}

std::int32_t place_in_list(Text item, Text list) {
  for (std::int32_t place = 1;; ++place) {
    const std::size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return place;
    if (comma == absent) return 0;
    list.remove_prefix(comma + 1);
  }
}

void add_searches(Registry& registry) {
  registry.add({{"contains"},
                "contains(text, part): whether the part is in the text.",
                {"contains('galley', 'all')", "true"},
                text_test([](Text text, Text part) { return find_text(text, part) != absent; })});
  registry.add({{"startswith"},
                "startswith(text, prefix): whether the text begins with the prefix.",
                {"startswith('galley', 'gal')", "true"},
                text_test([](Text text, Text part) { return text.starts_with(part); }, Meaning::starts_with)});
  registry.add({{"endswith"},
                "endswith(text, suffix): whether the text ends with the suffix.",
                {"endswith('galley', 'gal')", "false"},
                text_test([](Text text, Text part) { return text.ends_with(part); })});
  registry.add({{"instr"},
                "instr(text, part): the position of the part, from 1, or 0 if it is not there.",
                {"instr('galley', 'l')", "3"},
                one_of({signature({string, string}, integer,
                                  [](Text text, Text part) { return position_of(part, text, 1); })})});
  const auto locate = [](std::optional<Text> part, std::optional<Text> text,
                         std::optional<std::int32_t> from) -> std::optional<std::int32_t> {
    if (!from) return 0;
    return part && text ? std::optional(position_of(*part, *text, *from)) : std::nullopt;
  };
  registry.add(
      {{"locate", "position"},
       "locate(part, text[, from]) or position(part IN text): the first position of the part from that one on, "
       "or 0 if it is not there.",
       {"locate('l', 'galley', 4)", "4"},
       one_of(with_defaults({signature({string, string, integer}, integer, locate)}, {Value(1)}))});
  registry.add(
      {{"find_in_set"},
       "find_in_set(item, list): the item's place in a list with commas, from 1, or 0 if it is not there.",
       {"find_in_set('b', 'a,b,c')", "2"},
       one_of({signature({string, string}, integer, [](Text item, Text list) { return place_in_list(item, list); })})});
}

/// Of those that do not overlap. The part is not empty.
std::size_t count_occurrences(Text text, Text part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = find_text(text, part, at)) != absent; at += part.size()) ++count;
  return count;
}

Text split_part(Text text, Text delimiter, std::int64_t number) {
  if (number == 0) throw Error(Code::data, "split_part has no part 0").hint("the first is 1, and the last -1");
  if (delimiter.empty()) return std::abs(number) == 1 ? text : Text();
  if (number < 0) number += static_cast<std::int64_t>(count_occurrences(text, delimiter)) + 2;
  for (; number > 0; --number) {
    const std::size_t end = find_text(text, delimiter);
    if (number == 1) return text.substr(0, end);
    if (end == absent) break;
    text.remove_prefix(end + delimiter.size());
  }
  return {};
}

/// Here delimiters may overlap.
Text substring_index(Text text, Text delimiter, std::int32_t count) {
  if (delimiter.empty() || count == 0) return {};
  for (std::size_t from = 0; count > 0; ++from) {
    from = find_text(text, delimiter, from);
    if (--count == 0 || from == absent) return text.substr(0, from);
  }
  for (std::size_t at = text.size(); at > 0 && (at = text.rfind(delimiter, at - 1)) != absent;) {
    if (++count == 0) return text.substr(at + delimiter.size());
  }
  return text;
}

Text replaced(Text text, Text part, Text replacement, TextArena& arena) {
  const std::size_t count = part.empty() ? 0 : count_occurrences(text, part);
  if (count == 0) return text;
  const std::size_t size = text.size() - count * part.size() + count * replacement.size();
  check_text_size(size);
  char* out = arena.begin(size);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = find_text(text, part);
    out = copy_text(copy_text(out, text.substr(0, at)), replacement);
    text.remove_prefix(at + part.size());
  }
  return arena.finish(copy_text(out, text));
}

class CharacterMap {
 public:
  Text operator()(Text text, Text from, Text to, TextArena& arena) {
    if (from != from_ || to != to_) prepare(from, to);
    result_.clear();
    for_each_character(text, [&](Text character) {
      const auto found =
          leads_[static_cast<unsigned char>(character[0])] ? table_.find(std::string(character)) : table_.end();
      result_ += found == table_.end() ? character : found->second;
      check_text_size(result_.size());
    });
    return arena.copy(result_);
  }

 private:
  void prepare(Text from, Text to) {
    from_ = from;
    to_ = to;
    table_.clear();
    leads_.fill(false);
    for_each_character(from, [&](Text character) {
      const Text replacement = to.substr(0, bytes_of_characters(to, 1));
      to.remove_prefix(replacement.size());
      table_.try_emplace(std::string(character), replacement);
      leads_[static_cast<unsigned char>(character[0])] = true;
    });
  }

  std::string from_;
  std::string to_;
  std::unordered_map<std::string, std::string> table_;
  /// The first bytes of the characters in the table, so that most others need no look-up.
  std::array<bool, 256> leads_{};
  std::string result_;
};

void add_cuts_and_replacements(Registry& registry) {
  const auto has_constant_part = [](SqlArguments arguments) { return constant_integer(arguments[2]).value_or(0) != 0; };
  registry.add(
      {{"split_part"},
       "split_part(text, delimiter, n): the nth part, counted from the end if n is negative, or an empty text.",
       {"split_part('a.b.c', '.', -1)", "c"},
       never_failing_if(has_constant_part,
                        one_of({signature(
                            {string, string, integer}, string,
                            [](Text text, Text delimiter, std::int32_t n) { return split_part(text, delimiter, n); },
                            Effect::may_fail)}))});
  registry.add({{"substring_index"},
                "substring_index(text, delimiter, n): all before the nth delimiter, or after the nth from the end if n "
                "is negative.",
                {"substring_index('a.b.c', '.', 2)", "a.b"},
                one_of({signature({string, string, integer}, string, [](Text text, Text delimiter, std::int32_t count) {
                  return substring_index(text, delimiter, count);
                })})});
  const auto replace = [](Text text, Text part, Text replacement, TextArena& arena) {
    return replaced(text, part, replacement, arena);
  };
  registry.add({{"replace"},
                "replace(text, part[, replacement]): with each occurrence of the part replaced or removed.",
                {"replace('galley', 'll', 'rv')", "garvey"},
                one_of(with_defaults({signature({string, string, string}, string, replace)}, {Value("")}))});
  registry.add({{"translate"},
                "translate(text, from, to): each character of from becomes that at its place in to, or is removed if "
                "there is none.",
                {"translate('1,234.5', '.,', ',')", "1234,5"},
                one_of({signature({string, string, string}, string, CharacterMap())})});
}

class EditDistance {
 public:
  std::int32_t operator()(Text a, Text b, std::int32_t threshold) {
    decode(a, across_);
    decode(b, down_);
    if (across_.size() * down_.size() > max_levenshtein_steps) {
      throw Error(Code::limit, "levenshtein would compare more than {} pairs of characters", max_levenshtein_steps);
    }
    costs_.resize(across_.size() + 1);
    std::ranges::iota(costs_, 0);
    for (const char32_t c : down_) {
      std::int32_t diagonal = costs_[0]++;
      for (std::size_t i = 0; i < across_.size(); ++i) {
        const std::int32_t cost = std::min({costs_[i] + 1, costs_[i + 1] + 1, diagonal + (across_[i] != c)});
        diagonal = std::exchange(costs_[i + 1], cost);
      }
    }
    return costs_.back() > threshold ? -1 : costs_.back();
  }

 private:
  static void decode(Text text, std::u32string& characters) {
    characters.clear();
    for (std::size_t offset = 0; offset < text.size();) characters += next_code_point(text, offset);
  }

  std::u32string across_;
  std::u32string down_;
  std::vector<std::int32_t> costs_;
};

std::string soundex(Text text) {
  // For A to Z. A vowel keeps equal digits apart, and H and W do not.
  constexpr Text digits = "0123012-02245501262301-202";
  const auto is_letter = [](char c) { return ascii_upper(c) >= 'A' && ascii_upper(c) <= 'Z'; };
  const auto digit_of = [&](char c) { return is_letter(c) ? digits[ascii_upper(c) - 'A'] : '0'; };
  if (text.empty() || !is_letter(text[0])) return std::string(text);
  std::string code(1, ascii_upper(text[0]));
  char last = digit_of(text[0]);
  for (const char c : text.substr(1)) {
    const char digit = digit_of(c);
    if (digit != '-' && std::exchange(last, digit) != digit && digit != '0') code += digit;
  }
  code.resize(4, '0');
  return code;
}

void add_likenesses(Registry& registry) {
  registry.add(
      {{"levenshtein"},
       "levenshtein(a, b[, threshold]): the fewest characters to insert, remove or change to make b of a, or -1 "
       "if they are more than the threshold.",
       {"levenshtein('galley', 'valleys')", "2"},
       one_of(with_defaults({signature({string, string, integer}, integer, EditDistance())},
                            {Value(std::numeric_limits<std::int32_t>::max())}))});
  registry.add({{"soundex"},
                "soundex(text): the American Soundex code, or the text itself if it does not begin with a letter.",
                {"soundex('Robert')", "R163"},
                one_of({signature({string}, string, [](Text text) { return soundex(text); })})});
}

}  // namespace

void add_sql_string_search(Registry& registry) {
  add_searches(registry);
  add_cuts_and_replacements(registry);
  add_likenesses(registry);
}

}  // namespace galley
