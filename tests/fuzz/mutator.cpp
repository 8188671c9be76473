// Changes scripts by whole tokens and calls. Nearly every change of bytes is a syntax error, and reaches nothing
// behind.
#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

namespace galley::fuzz {
namespace {

constexpr auto extreme_values = std::to_array<std::string_view>({"NULL",
                                                                 "0",
                                                                 "-1",
                                                                 "38",
                                                                 "39",
                                                                 "128",
                                                                 "65536",
                                                                 "2147483647",
                                                                 "-2147483648",
                                                                 "9223372036854775807",
                                                                 "-9223372036854775808",
                                                                 "99999999999999999999999999999999999999",
                                                                 "0.00000000000000000000000000000000000001",
                                                                 "1e308",
                                                                 "-1e-400",
                                                                 "''",
                                                                 "' '",
                                                                 "'é😀'",
                                                                 "'\\0'",
                                                                 "'\\\\'",
                                                                 "'1400-01-01'",
                                                                 "'9999-12-31 23:59:59.999999999'"});

enum class Sort { value, word, symbol };

struct Token {
  std::size_t begin = 0;
  std::size_t end = 0;
  Sort sort = Sort::symbol;
};

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \n", at)) != std::string_view::npos; at = tokens.back().end) {
    Token token{at, at + 1};
    if (text[at] == '\'') {
      token = {at, std::min(text.find('\'', at + 1), text.size() - 1) + 1, Sort::value};
    } else if (is_in_word(text[at])) {
      token.sort = text[at] <= '9' ? Sort::value : Sort::word;
      while (token.end < text.size() && is_in_word(text[token.end])) ++token.end;
    }
    tokens.push_back(token);
  }
  return tokens;
}

/// The token, and the parentheses that it opens or that follow it.
Token with_parentheses(std::string_view text, Token token) {
  int depth = text[token.begin] == '(' ? 1 : 0;
  if (depth == 0 && !text.substr(token.end).starts_with('(')) return token;
  do {
    if (token.end == text.size()) break;
    depth += (text[token.end] == '(') - (text[token.end] == ')');
    ++token.end;
  } while (depth > 0);
  return token;
}

std::string_view text_of(std::string_view text, Token token) {
  return text.substr(token.begin, token.end - token.begin);
}

/// A few tries make it likely to be of this sort. There is at least one token.
Token token_like(Sort sort, const std::vector<Token>& tokens, Random& random) {
  Token token = tokens[random.below(tokens.size())];
  for (int tries = 0; tries < 4 && token.sort != sort; ++tries) token = tokens[random.below(tokens.size())];
  return token;
}

/// libFuzzer's own changes, to a part of a script.
std::string with_bytes_changed(std::string_view part) {
  std::string bytes(part);
  bytes.resize(part.size() + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), part.size(), bytes.size()));
  return bytes;
}

std::string changed(std::string text, std::string_view other, Random& random) {
  const std::vector<Token> own = tokens_of(text);
  const std::vector<Token> others = tokens_of(other);
  if (own.empty() || others.empty()) return with_bytes_changed(text);
  const auto replaced = [&](Token token, std::string_view by) {
    return text.replace(token.begin, token.end - token.begin, std::string(by));
  };
  const Token any = own[random.below(own.size())];
  const Token value = token_like(Sort::value, own, random);
  const Token call = with_parentheses(other, token_like(Sort::word, others, random));
  switch (random.below(8)) {
    case 0:
      return replaced(value, extreme_values[random.below(extreme_values.size())]);
    case 1:
      return replaced(any, text_of(other, token_like(any.sort, others, random)));
    case 2:
      return replaced(with_parentheses(text, any), text_of(other, call));
    case 3:
      return replaced(value, text_of(other, call));
    case 4: {
      const Token inside = value.end - value.begin > 2 ? Token{value.begin + 1, value.end - 1} : value;
      return replaced(inside, with_bytes_changed(text_of(text, inside)));
    }
    case 5:
      return replaced({any.begin, text.size()}, other.substr(call.begin));
    default:
      return with_bytes_changed(text);
  }
}

}  // namespace
}  // namespace galley::fuzz

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t most, unsigned seed) {
  // Parts are taken from the scripts that came here lately.
  static std::array<std::string, 256> recent;
  galley::Random random(seed);
  const std::string text(reinterpret_cast<const char*>(bytes), size);
  recent[random.below(recent.size())] = text;
  return galley::fuzz::changed(text, recent[random.below(recent.size())], random)
      .copy(reinterpret_cast<char*>(bytes), most);
}
