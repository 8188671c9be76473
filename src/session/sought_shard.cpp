#include "session/sought_shard.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/unicode.h"
#include "data/value_text.h"
#include "sql/types.h"
#include "tdl/lexer.h"

namespace galley {
namespace {

using Comparison = SourceHandle::Comparison;
using Is = Comparison::Is;
using Lexeme = tdl::Token::Kind;
using Variable = std::function<Value(const std::string&)>;

struct Sign {
  std::string_view text;
  Is is, mirrored;
  std::optional<Is> negated;
};

constexpr auto signs = std::to_array<Sign>({{"=", Is::equal, Is::equal, std::nullopt},
                                            {"==", Is::equal, Is::equal, std::nullopt},
                                            {"in", Is::equal, Is::equal, std::nullopt},
                                            {"between", Is::equal, Is::equal, std::nullopt},
                                            {"<", Is::less, Is::greater, Is::at_least},
                                            {"<=", Is::at_most, Is::at_least, Is::greater},
                                            {">", Is::greater, Is::less, Is::at_most},
                                            {">=", Is::at_least, Is::at_most, Is::less}});

struct Word {
  /// In lower case, unless it is a value.
  std::string text;
  bool is_value = false;
};

/// TDL's tokens are near enough to SQL's for a guess.
std::vector<tdl::Token> tokens_of(std::string_view text) {
  std::vector<tdl::Token> tokens;
  for (const tdl::Token& token : tdl::tokenize(text)) {
    tokens.append_range(token.kind == Lexeme::sql ? tdl::tokenize(token.text) : std::vector{token});
  }
  return tokens;
}

/// Without brackets, the tables of columns and the types of literals, and with the values of variables.
std::vector<Word> words_of(std::string_view text, const Variable& variable) {
  std::vector<Word> words(1);
  for (const tdl::Token& token : tokens_of(text)) {
    if (token.text.empty() || token.text == "(" || token.text == "[") continue;
    const std::string last = words.back().is_value ? "" : words.back().text;
    if (token.kind == Lexeme::number) {
      words.push_back({std::string(token.text.substr(0, token.text.find_last_not_of("LlDd") + 1)), true});
    } else if (token.kind == Lexeme::string) {
      if (last == "date" || last == "timestamp") words.pop_back();
      words.push_back({token.content(), true});
    } else if (last == "$" && variable) {
      if (const Value value = variable(token.content()); !value.is_null()) words.back() = {text_of(value), true};
    } else if (token.text == "=" && (last == "<" || last == ">" || last == "=")) {
      words.back().text += '=';
    } else {
      if (last == "." && words.size() > 2) words.resize(words.size() - 2);
      words.push_back({lower_cased(token.kind == Lexeme::name ? token.content() : std::string(token.text))});
    }
  }
  return words;
}

/// The comparisons in the first condition that has any. Of an OR, one branch is enough.
std::vector<Comparison> next_comparisons(const std::vector<Word>& words, const std::string& key) {
  std::vector<Comparison> found;
  bool is_in_condition = false;
  const auto is = [](const Word& word, std::string_view text) { return !word.is_value && word.text == text; };
  // To TDL's lexer `t.k` is one name.
  const auto is_key = [&](const Word& word) { return !word.is_value && ('.' + word.text).ends_with('.' + key); };
  for (const auto& [before, left, middle, right] : words | std::views::adjacent<4>) {
    if (!found.empty() && (is(before, ";") || is(before, "or"))) break;
    is_in_condition = is(before, "where") || is(before, "on") || (is_in_condition && !is(before, ";"));
    const auto* sign = std::ranges::find(signs, middle.text, &Sign::text);
    if (!is_in_condition || sign == signs.end()) continue;
    const bool is_mirrored = left.is_value && is_key(right);
    if (!is_mirrored && !(is_key(left) && right.is_value)) continue;
    std::optional<Is> how = is_mirrored ? sign->mirrored : sign->is;
    if (is(before, "not")) how = std::ranges::find(signs, *how, &Sign::is)->negated;
    if (how) found.push_back({key, (is_mirrored ? left : right).text, *how});
  }
  return found;
}

}  // namespace

void seek_shard_after(const Span& creation, SourceHandle& handle, const Variable& variable) {
  const auto is_key = [](const Argument& option) { return option.name == "shard_key" && !option.value.is_null(); };
  if (!creation || std::ranges::none_of(handle.options.all(), is_key)) return;
  const std::string key = lower_cased(handle.options.text("shard_key"));
  const auto is_of_key = [&](const Comparison& sought) { return equal_ignoring_case(sought.column, key); };
  if (std::ranges::any_of(handle.sought, is_of_key)) return;
  const std::string_view rest = std::string_view(creation.source->text()).substr(creation.end);
  handle.sought.append_range(next_comparisons(words_of(rest, variable), key));
}

}  // namespace galley
