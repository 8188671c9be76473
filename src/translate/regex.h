#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "translate/context.h"

// Patterns of RE2, which Impala runs, as trees that can be printed for Java, which Spark runs.
namespace galley::translate::regex {

struct Flags {
  bool ignores_case = false;
  bool multi_line = false;
  bool dot_all = false;
  bool ungreedy = false;
  /// Without Perl's additions, such as `\d`, `\b`, `(?:` and `*?`.
  bool posix = false;
};

/// Of code points, with both ends.
using Span = std::pair<char32_t, char32_t>;

struct CharSet {
  bool contains(char32_t c) const {
    return std::ranges::any_of(spans, [c](Span span) { return span.first <= c && c <= span.second; });
  }

  std::vector<Span> spans;
  /// Whether it takes Unicode's tables to tell its members beyond ASCII, of which `spans` then says nothing.
  bool is_vague = false;
  /// As Java has it between brackets, or for a node as a whole.
  std::string java;
};

struct Node {
  enum class Form : std::uint8_t {
    sequence,
    choice,
    repeat,
    group,  ///< One that captures.
    character,
    // The assertions.
    text_start,
    line_start,
    boundary,
    no_boundary,
    line_end,
    text_end,
  };
  static constexpr int unbounded = 1 << 30;

  bool is_assertion() const { return form > Form::character; }

  Form form = Form::sequence;
  std::vector<Node> parts;
  CharSet set;
  bool ignores_case = false;
  int least = 0;
  int most = 0;
  bool is_lazy = false;
  int group = 0;
};

struct Pattern {
  Node root;
  int groups = 0;
};

/// Rejects what RE2 rejects.
Pattern parse(const Context& context, std::string_view text, Flags flags);

// Sets of characters, for the parser.

CharSet set_of(Span span, bool ignores_case);
/// `alpha` of `[[:alpha:]]`, or `d` of `\d`.
std::optional<CharSet> named_set(std::string_view name, bool negated, bool ignores_case);
/// `Lu` or `Greek` of `\p{...}`.
std::optional<CharSet> unicode_set(std::string_view name, bool negated, bool ignores_case);
std::vector<Span> complement(std::vector<Span> spans);

// What a tree shows.

bool any_node(const Node& node, bool (*test)(const Node&));
/// The least and the most characters of a match, up to `Node::unbounded`.
std::pair<int, int> length_of(const Node& node);
inline bool may_be_empty(const Node& node) { return length_of(node).first == 0; }
/// Whether it repeats what may be empty. RE2 and Java leave such a loop at different times.
bool has_empty_loop(const Node& node);

// Printing.

struct Style {
  bool captures = true;
  /// Whether the text that is searched is known to be ASCII.
  bool is_for_ascii = false;
};

/// Matches in Java whatever the tree matches in RE2, though perhaps in another order.
std::string in_java(const Node& node, Style style);
/// As it stands for itself, in RE2 and in Java.
std::string quoted(char32_t c, bool in_brackets = false);
std::string quoted(std::string_view text);

// Running.

/// Whether it is proved that, in every text and from every place, the first match that backtracking finds is the
/// longest.
bool finds_longest_first(const Node& node);

/// The whole match and then each group, as parts of the text. A group that took no part is empty.
using Match = std::vector<std::string_view>;

/// Whether `find` can tell: it takes a short text, and knows no tables of Unicode.
bool can_run(const Pattern& pattern, std::string_view text);
/// RE2's leftmost longest match that begins at the byte `from` or later.
std::optional<Match> find(const Pattern& pattern, std::string_view text, std::size_t from);

}  // namespace galley::translate::regex
