#include <charconv>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/regex.h"

// RE2's syntax.
namespace galley::translate::regex {
namespace {

using NodeForm = Node::Form;

constexpr int most_repeats = 1000;
constexpr int deepest = 64;

Node around(Node part, NodeForm form) {
  Node node{form};
  node.parts.push_back(std::move(part));
  return node;
}

/// How often the counts in braces repeat the innermost part.
int repeats_in(const Node& node) {
  int inner = 1;
  for (const Node& part : node.parts) inner = std::max(inner, repeats_in(part));
  return inner * std::max(node.most == Node::unbounded ? node.least : node.most, 1);
}

class Parser {
 public:
  Parser(const Context& context, std::string_view text, Flags flags)
      : context_(context), text_(text), rest_(text), flags_(flags) {}

  Pattern read() {
    if (find_invalid_utf8(text_) != std::string_view::npos) fail("it is not UTF-8");
    Node root = read_choice();
    if (!rest_.empty()) fail("a ) closes nothing");
    return {std::move(root), groups_};
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    context_.reject(formatted("{} is no pattern of RE2: {}", shown(text_), reason));
  }

  void check_depth(int depth) const {
    if (depth > deepest)
      context_.refuse("pattern", formatted("this pattern nests more than {} deep", deepest), "simplify it");
  }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  bool take_perl(std::string_view start) { return !flags_.posix && take(start); }

  char32_t take_character() {
    if (rest_.empty()) fail("it ends too soon");
    std::size_t size = 0;
    const char32_t c = next_code_point(rest_, size);
    rest_.remove_prefix(size);
    return c;
  }

  std::string_view take_up_to(std::string_view end) {
    const std::string_view part = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(part.size());
    if (!take(end)) fail(formatted("a {} is missing", end));
    return part;
  }

  /// Of at most so many digits.
  std::optional<int> take_number(std::size_t digits, int base) {
    int number = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + std::min(digits, rest_.size()), number, base);
    if (error != std::errc() || rest_.starts_with('-')) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  Node read_choice() {
    Node choice{NodeForm::choice};
    do {
      choice.parts.push_back(read_sequence());
    } while (take("|"));
    return choice.parts.size() == 1 ? std::move(choice.parts[0]) : std::move(choice);
  }

  Node read_sequence() {
    Node sequence;
    for (int repeats = 0; !rest_.empty() && rest_[0] != '|' && rest_[0] != ')';) {
      const std::optional<std::pair<int, int>> counts = read_counts();
      repeats = counts ? repeats + 1 : 0;
      if (!counts) {
        read_atoms(sequence.parts);
        continue;
      }
      if (sequence.parts.empty() || (repeats > 1 && !flags_.posix)) fail("there is nothing to repeat");
      check_depth(repeats * (depth_ + 1));
      Node& repeat = sequence.parts.back();
      repeat = around(std::move(repeat), NodeForm::repeat);
      std::tie(repeat.least, repeat.most) = *counts;
      repeat.is_lazy = take_perl("?") != flags_.ungreedy;
      if (repeat.least > repeat.most || repeats_in(repeat) > most_repeats) fail("a count is out of range");
    }
    return sequence.parts.size() == 1 ? std::move(sequence.parts[0]) : std::move(sequence);
  }

  std::optional<int> read_count() {
    constexpr std::size_t most_digits = 9;
    const std::optional<int> count = take("0") ? 0 : take_number(most_digits, 10);
    return count ? std::optional(std::min(*count, most_repeats + 1)) : count;
  }

  /// A brace that begins no count is a character.
  std::optional<std::pair<int, int>> read_counts() {
    if (take("*")) return {{0, Node::unbounded}};
    if (take("+")) return {{1, Node::unbounded}};
    if (take("?")) return {{0, 1}};
    const std::string_view start = rest_;
    if (const std::optional<int> least = take("{") ? read_count() : std::nullopt) {
      const int most = take(",") ? read_count().value_or(Node::unbounded) : *least;
      if (take("}")) return {{*least, most}};
    }
    rest_ = start;
    return std::nullopt;
  }

  Node leaf(NodeForm form, CharSet set = {}) const { return {form, {}, std::move(set), flags_.ignores_case}; }

  Node literal(char32_t c) const {
    CharSet set = set_of({c, c}, flags_.ignores_case);
    set.java = quoted(c);
    return leaf(NodeForm::character, std::move(set));
  }

  void read_atoms(std::vector<Node>& atoms) {
    if (take_perl("\\Q")) {
      while (!rest_.empty() && !take("\\E")) atoms.push_back(literal(take_character()));
    } else if (!take("(")) {
      atoms.push_back(read_leaf());
    } else if (std::optional<Node> group = read_group()) {
      atoms.push_back(std::move(*group));
    }
  }

  Node read_leaf() {
    if (take("^")) return leaf(flags_.multi_line ? NodeForm::line_start : NodeForm::text_start);
    if (take("$")) return leaf(flags_.multi_line ? NodeForm::line_end : NodeForm::text_end);
    if (take_perl("\\A")) return leaf(NodeForm::text_start);
    if (take_perl("\\z")) return leaf(NodeForm::text_end);
    if (take_perl("\\b")) return leaf(NodeForm::boundary);
    if (take_perl("\\B")) return leaf(NodeForm::no_boundary);
    if (take_perl("\\C"))
      context_.refuse("pattern", "\\C matches a byte, and Spark matches characters", "write (?s:.)");
    if (take("[")) return leaf(NodeForm::character, read_brackets());
    if (take(".")) {
      return leaf(NodeForm::character, flags_.dot_all ? CharSet{complement({}), false, "[\\s\\S]"}
                                                      : CharSet{complement({{'\n', '\n'}}), false, "."});
    }
    const bool is_space = rest_.starts_with("\\s");
    const bool is_no_space = rest_.starts_with("\\S");
    std::optional<CharSet> set = read_escaped_set();
    if (!set) return literal(read_character());
    if (is_space || is_no_space) set->java = formatted(R"([{}\t\n\f\r ])", is_space ? "" : "^");
    return leaf(NodeForm::character, std::move(*set));
  }

  /// Nothing for `(?i)`, whose flags hold to the end of the group around it.
  std::optional<Node> read_group() {
    const Flags outer = flags_;
    int number = 0;
    if (take_perl("?P<")) {
      read_group_name();
      number = ++groups_;
    } else if (take_perl("?")) {
      read_flags();
      if (take(")")) return std::nullopt;
      if (!take(":")) fail("it has no look-around, and no flags but i, m, s and U");
    } else {
      number = ++groups_;
    }
    check_depth(++depth_);
    Node inner = read_choice();
    if (!take(")")) fail("a ) is missing");
    --depth_;
    flags_ = outer;
    if (number == 0) return inner;
    Node group = around(std::move(inner), NodeForm::group);
    group.group = number;
    return group;
  }

  void read_group_name() {
    const std::string_view name = take_up_to(">");
    const auto is_in_name = [word = *named_set("w", false, false)](unsigned char c) {
      return c >= 0x80 || word.contains(c);
    };
    if (name.empty() || !std::ranges::all_of(name, is_in_name)) fail("a group has a bad name");
  }

  void read_flags() {
    const auto read_letters = [&](bool value) {
      const std::size_t size = rest_.size();
      for (;;) {
        bool* const flag = take("i")   ? &flags_.ignores_case
                           : take("m") ? &flags_.multi_line
                           : take("s") ? &flags_.dot_all
                           : take("U") ? &flags_.ungreedy
                                       : nullptr;
        if (!flag) return rest_.size() < size;
        *flag = value;
      }
    };
    read_letters(true);
    if (take("-") && !read_letters(false)) fail("no flag follows the -");
  }

  CharSet read_brackets() {
    const bool negated = take("^");
    CharSet all;
    do {
      if (flags_.posix && !all.java.empty() && rest_.starts_with('-') && !rest_.starts_with("-]"))
        fail("a - is out of place");
      const CharSet item = read_bracket_item();
      all.spans.append_range(item.spans);
      all.is_vague = all.is_vague || item.is_vague;
      all.java += item.java;
    } while (!take("]"));
    if (negated) all.spans = complement(std::move(all.spans));
    all.java = formatted("[{}{}]", negated ? "^" : "", all.java);
    return all;
  }

  CharSet read_bracket_item() {
    if (rest_.starts_with("[:") && rest_.substr(2).contains(":]")) {
      const bool negated = take("[:") && take("^");
      const std::string_view name = take_up_to(":]");
      std::optional<CharSet> set = named_set(name, negated, flags_.ignores_case);
      if (!set || name.size() == 1) fail(formatted("there is no class {}", shown(name)));
      return std::move(*set);
    }
    if (std::optional<CharSet> set = read_escaped_set()) return std::move(*set);
    const char32_t first = read_character();
    const char32_t last = !rest_.starts_with("-]") && take("-") ? read_character() : first;
    if (last < first) fail("a range runs backwards");
    return set_of({first, last}, flags_.ignores_case);
  }

  /// `\d`, `\pL` and the like.
  std::optional<CharSet> read_escaped_set() {
    if (flags_.posix || rest_.size() < 2 || rest_[0] != '\\') return std::nullopt;
    const char letter = ascii_lower(rest_[1]);
    if (!std::string_view("dswp").contains(letter)) return std::nullopt;
    bool negated = letter != rest_[1];
    rest_.remove_prefix(2);
    if (letter != 'p') return named_set({&letter, 1}, negated, flags_.ignores_case);
    std::string_view name = rest_.substr(0, 1);
    if (take_character() == '{') {
      negated = negated != take("^");
      name = take_up_to("}");
    }
    std::optional<CharSet> set = unicode_set(name, negated, flags_.ignores_case);
    if (!set) fail(formatted("there is no property {}", shown(name)));
    return set;
  }

  char32_t read_character() {
    if (!take("\\")) return take_character();
    if (take("x")) return read_hexadecimal();
    const std::size_t size = rest_.size();
    if (const std::optional<int> code = take_number(3, 8)) {
      if (*code != 0 && size - rest_.size() == 1) fail("it has no back-references");
      return *code;
    }
    const char32_t code = take_character();
    const char c = code < 0x80 ? static_cast<char>(code) : '0';
    if (const std::size_t at = std::string_view("afnrtv").find(c); at != std::string_view::npos)
      return "\a\f\n\r\t\v"[at];
    if (is_digit(c) || is_ascii_letter(c)) fail("an escape is unknown");
    return code;
  }

  char32_t read_hexadecimal() {
    const bool has_braces = take("{");
    const std::size_t size = rest_.size();
    const std::optional<int> code = take_number(has_braces ? size : 2, 16);
    if (!code || *code > 0x10FFFF || !(has_braces ? take("}") : size - rest_.size() == 2)) fail("a \\x has bad digits");
    return *code;
  }

  const Context& context_;
  std::string_view text_;
  std::string_view rest_;
  Flags flags_;
  int groups_ = 0;
  int depth_ = 0;
};

}  // namespace

Pattern parse(const Context& context, std::string_view text, Flags flags) {
  return Parser(context, text, flags).read();
}

}  // namespace galley::translate::regex
