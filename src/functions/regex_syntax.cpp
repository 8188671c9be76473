#include "functions/regex_syntax.h"

#include <algorithm>

#include "base/error.h"
#include "functions/regex_reader.h"

namespace galley {
namespace {

/// PCRE2's limit on a count in braces.
constexpr std::size_t max_repeat_count = 65535;

constexpr bool is_ascii_letter(char32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_ascii_digit(char32_t c) { return c >= '0' && c <= '9'; }

// No anchor matches between CR and LF, and `^` does not match at the very end, even of an empty text.
std::string_view line_start(RegexFlags flags) {
  if (!flags.multiline) return R"(\A)";
  if (flags.unix_lines) return R"((?<![^\n])(?!\z))";
  return R"((?<![^\n\r\x{85}\x{2028}\x{2029}])(?!\z|(?<=\r)\n))";
}

std::string_view last_line_end(RegexFlags flags) {
  return flags.unix_lines ? R"((?=\n?\z))" : R"((?=(?:\r\n|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n)?\z))";
}

std::string_view line_end(RegexFlags flags) {
  if (!flags.multiline) return last_line_end(flags);
  return flags.unix_lines ? R"((?![^\n]))" : R"((?=\z|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n))";
}

std::string_view dot(RegexFlags flags) {
  return flags.dot_all ? "(?s:.)" : flags.unix_lines ? R"([^\n])" : R"([^\n\r\x{85}\x{2028}\x{2029}])";
}

std::string word_boundary(RegexFlags flags) {
  if (flags.unicode_classes) {
    return formatted("(?(?<={0})(?!{0})|(?={0}))", R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])");
  }
  // Accents belong to the word if they sit on a letter or a digit. Unicode's stream-safe text has at most 30 in a row.
  constexpr std::string_view word = R"([\p{L}\p{Nd}_])";
  constexpr std::string_view accent = R"(\p{Mn})";
  constexpr std::string_view accented = R"([\p{L}\p{Nd}]\p{Mn}{1,30})";
  return formatted("(?(?<={0})(?!{0}|(?<!_){1})|(?(?=(?<={1})(?<={2}))(?!{0}|{1})|(?={0})))", word, accent, accented);
}

class Translator {
 public:
  Translator(std::string_view pattern, RegexFlags flags, LastMatch last_match)
      : source_(pattern), reader_(pattern, flags), last_match_(last_match) {}

  TranslatedRegex translate() && {
    alternatives(0);
    if (reader_.peek() != RegexReader::end) reader_.fail("a ) closes nothing");
    // Java lets a reference to a group that does not exist fail to match, while PCRE2 wants the group.
    for (std::size_t group = result_.group_count; group < highest_reference_; ++group) emit("(){0}");
    return std::move(result_);
  }

 private:
  void emit(std::string_view text) {
    result_.pattern += text;
    if (result_.pattern.size() > max_translated_regex_bytes) {
      throw Error(Code::limit, "the regex {} has too many large classes", shown(source_));
    }
  }

  /// In a group, so that a quantifier can follow.
  void emit_unit(std::string_view text) { emit(formatted("(?:{})", text)); }

  void emit_character(UChar32 c) { emit(formatted("\\x{{{:x}}}", c)); }

  void emit_set(const CharacterSet& set) {
    if (set.size() == 1) return emit_character(set.charAt(0));
    if (set.isEmpty()) return emit(R"([^\x{0}-\x{10ffff}])");
    emit("[");
    for (std::int32_t range = 0; range < set.getRangeCount(); ++range) {
      emit_character(set.getRangeStart(range));
      if (set.getRangeEnd(range) == set.getRangeStart(range)) continue;
      emit("-");
      emit_character(set.getRangeEnd(range));
    }
    emit("]");
  }

  void alternatives(int depth) {
    while (reader_.peek() != RegexReader::end && reader_.peek() != ')') {
      if (reader_.accept('|')) {
        emit("|");
      } else if (!reader_.accept('(')) {
        atom(depth);
        quantifier();
      } else if (group(depth + 1)) {
        quantifier();
      }
    }
  }

  void atom(int depth) {
    const char32_t c = reader_.peek();
    if (c == '*' || c == '+' || c == '?') reader_.fail(formatted("{} has nothing to repeat", static_cast<char>(c)));
    if (c == '{') return emit_unit("");  // Java applies a stray count to the empty text.
    if (reader_.accept('^')) return emit_unit(line_start(reader_.flags));
    if (reader_.accept('$')) return emit_unit(line_end(reader_.flags));
    if (reader_.accept('.')) return emit(dot(reader_.flags));
    const char32_t letter = reader_.peek_escaped();
    if (!std::u32string_view(U"123456789kAbBGRXzZ").contains(letter)) return emit_set(reader_.read_set(depth));
    reader_.skip_escape();
    emit_unit(escape(static_cast<char>(letter)));
  }

  /// An escape that does not stand for one character.
  std::string escape(char letter) {
    switch (letter) {
      case 'A':
      case 'X':
      case 'z':
        return {'\\', letter};
      case 'b':
        return word_boundary(reader_.flags);
      case 'B':
        return formatted("(?!{})", word_boundary(reader_.flags));
      case 'G':
        result_.refers_to_last_match = true;
        return last_match_ == LastMatch::at_search_start ? R"(\G)" : R"((?=(?s:.)\G))";
      case 'k':
        return reference_to(named_group());
      case 'R':
        return R"(\r\n|[\n-\r\x{85}\x{2028}\x{2029}])";
      case 'Z':
        return std::string(last_line_end(reader_.flags));
      default:
        return reference_to(numbered_group(letter - '0'));
    }
  }

  /// Further digits belong to the number for as long as such a group has been opened.
  std::size_t numbered_group(std::size_t number) {
    while (is_ascii_digit(reader_.peek()) && number * 10 + (reader_.peek() - '0') <= result_.group_count) {
      number = number * 10 + (reader_.take() - '0');
    }
    return number;
  }

  std::size_t named_group() {
    if (!reader_.accept('<')) reader_.fail("\\k needs a <name>");
    const std::string name = group_name();
    const auto found = result_.group_numbers.find(name);
    if (found == result_.group_numbers.end()) reader_.fail(formatted("there is no group named {}", shown(name)));
    return found->second;
  }

  std::string reference_to(std::size_t group) {
    highest_reference_ = std::max(highest_reference_, group);
    const std::string_view options = !reader_.flags.ignore_case ? "" : reader_.flags.unicode_case ? "(?i)" : "(?ir)";
    return formatted("{}\\g{{{}}}", options, group);
  }

  std::string group_name() {
    std::string name;
    while (is_ascii_letter(reader_.peek()) || (!name.empty() && is_ascii_digit(reader_.peek()))) {
      name += static_cast<char>(reader_.take());
    }
    if (name.empty() || !reader_.accept('>')) reader_.fail("a group's name must be a letter, then letters or digits");
    return name;
  }

  /// What follows a `(`. False if it only sets flags, which then last to the end of the enclosing group.
  bool group(int depth) {
    reader_.check_depth(depth);
    const RegexFlags outer_flags = reader_.flags;
    if (!reader_.accept('?')) {
      open_capture();
    } else if (reader_.accept('<')) {
      open_lookbehind_or_named();
    } else if (const char32_t c = reader_.peek(); c == '=' || c == '!' || c == '>') {
      emit(formatted("(?{}", static_cast<char>(reader_.take())));
    } else {
      read_flags();
      if (reader_.accept(')')) return false;
      if (!reader_.accept(':')) reader_.fail("(? is followed by no known kind of group or flag");
      emit("(?:");
    }
    alternatives(depth);
    if (!reader_.accept(')')) reader_.fail("a ( is not closed");
    emit(")");
    reader_.flags = outer_flags;
    return true;
  }

  void open_capture() {
    ++result_.group_count;
    emit("(");
  }

  void open_lookbehind_or_named() {
    if (reader_.accept('=')) return emit("(?<=");
    if (reader_.accept('!')) return emit("(?<!");
    open_capture();
    const auto [entry, is_new] = result_.group_numbers.emplace(group_name(), result_.group_count);
    if (!is_new) reader_.fail(formatted("two groups are named {}", shown(entry->first)));
  }

  void read_flags() {
    RegexFlags& flags = reader_.flags;
    for (bool on = true;;) {
      if (reader_.accept('i')) {
        flags.ignore_case = on;
      } else if (reader_.accept('d')) {
        flags.unix_lines = on;
      } else if (reader_.accept('m')) {
        flags.multiline = on;
      } else if (reader_.accept('s')) {
        flags.dot_all = on;
      } else if (reader_.accept('u')) {
        flags.unicode_case = on;
      } else if (reader_.accept('x')) {
        flags.comments = on;
      } else if (reader_.accept('U')) {
        flags.unicode_classes = flags.unicode_case = on;
      } else if (on && reader_.accept('-')) {
        on = false;
      } else {
        return;
      }
    }
  }

  void quantifier() {
    const char32_t c = reader_.peek();
    if (c == '*' || c == '+' || c == '?') {
      emit(std::string(1, static_cast<char>(reader_.take())));
    } else if (reader_.accept('{')) {
      counts();
    } else {
      return;
    }
    if (reader_.accept('?')) return emit("?");
    if (reader_.accept('+')) emit("+");
  }

  void counts() {
    const auto least = count();
    const auto most = reader_.accept(',') ? count() : least;
    if (!least || !reader_.accept('}')) reader_.fail("a { starts no count; write \\{ for the character");
    if (most && *most < *least) reader_.fail("a count's maximum is below its minimum");
    emit(most ? formatted("{{{},{}}}", *least, *most) : formatted("{{{},}}", *least));
  }

  std::optional<std::size_t> count() {
    std::optional<std::size_t> number;
    while (const auto digit = reader_.accept_digit(10)) {
      number = number.value_or(0) * 10 + *digit;
      if (*number > max_repeat_count) {
        throw Error(Code::limit, "the regex {} has a count above {}", shown(source_), max_repeat_count);
      }
    }
    return number;
  }

  std::string_view source_;
  RegexReader reader_;
  LastMatch last_match_;
  TranslatedRegex result_;
  std::size_t highest_reference_ = 0;
};

}  // namespace

TranslatedRegex translate_regex(std::string_view pattern, RegexFlags flags, LastMatch last_match) {
  return Translator(pattern, flags, last_match).translate();
}

}  // namespace galley
