#include "tdl/lexer.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_map>

#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley::tdl {
namespace {

using TokenKind = Token::Kind;

/// A slash joins synonyms.
constexpr std::string_view keywords =
    "ALTER ANALYZE AND ANTI ANY/EVERY/PASSTHRU/PASSTHROUGH ARRAY AS BEGIN BETWEEN BOOL/BOOLEAN BY CALL/EXEC COLUMNAR "
    "COLUMNS/ATTRIBUTES/PROPERTIES COMMENT CONCAT/CAT COPY/SAVE CREATE/LOAD DEFAULT DIGEST/HASH DISTINCT DOUBLE DROP "
    "DS ELSE END ERROR/EXCEPTION FALSE FETCH FROM FUNCTION HASHCODE IF IN INFO/DEBUG/LOG/NOTICE INNER INPUT "
    "INT/INTEGER INTO IS JOIN KEY LEFT LET LIKE/MATCH/REGEX/REGEXP LIMIT LONG LOOP NOT NULL OPTIONS OR OUTER OUTPUT "
    "PARTITION POINT/POI POLYGON PROCEDURE/PROC RAISE RANDOM/RAND RANGE RAW/PLAINTEXT/PLAIN/TEXT RECORD REPLACE "
    "RETURN RIGHT SEGMENT/TRACKSEGMENT SELECT SET SOURCE STRING STRUCT/JSON/STRUCTURED THEN TRACK/SEGMENTEDTRACK "
    "TRANSFORM TRUE UNION VALUE WARN/WARNING WHERE XOR YIELD";
constexpr std::string_view symbols = "+-*/%|^~#&?:!<>=";
constexpr std::string_view punctuation = "$@()[],;";

/// The first synonym of the keyword that is spelt so, or an empty text.
std::string_view keyword_of(std::string_view spelling) {
  static const auto by_spelling = [] {
    std::unordered_map<std::string_view, std::string_view> map;
    for (const auto group : std::views::split(keywords, ' ')) {
      const std::string_view synonyms(group);
      for (const auto synonym : std::views::split(synonyms, '/')) {
        map.emplace(std::string_view(synonym), synonyms.substr(0, synonyms.find('/')));
      }
    }
    return map;
  }();
  const auto found = by_spelling.find(upper_cased(spelling));
  return found == by_spelling.end() ? std::string_view() : found->second;
}

bool is_hex_digit(char c) { return is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'f'); }
bool begins_name(char c) { return c == '_' || is_ascii_letter(c); }
bool continues_name(char c) { return begins_name(c) || is_digit(c) || c == '.'; }

/// Unicode's White_Space property.
bool is_white_space(char32_t c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85 || c == 0xA0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

/// Whether the last tokens are `CREATE [DS] name AS`.
bool opens_sql(std::span<const Token> tokens) {
  if (tokens.size() < 3 || tokens.back().word != "AS" || tokens[tokens.size() - 2].kind != Token::Kind::name)
    return false;
  tokens = tokens.first(tokens.size() - 2);
  if (tokens.size() > 1 && tokens.back().word == "DS") tokens = tokens.first(tokens.size() - 1);
  return tokens.back().word == "CREATE";
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    std::size_t last_end = 0;
    while (skip_blanks_and_comments()) {
      tokens.push_back(next());
      if (opens_sql(tokens)) tokens.push_back(take(TokenKind::sql, sql::tokenize(text_, at_, {}).back().begin));
      last_end = at_;
    }
    // What is missing at the end is missing after the last token, not after the comments that follow it.
    tokens.push_back({TokenKind::end, text_.substr(last_end, 0)});
    return tokens;
  }

 private:
  char lower(std::size_t offset) const { return offset < text_.size() ? ascii_lower(text_[offset]) : '\0'; }
  bool looking_at(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }

  std::size_t run_end(std::size_t offset, bool (*belongs)(char)) const {
    while (offset < text_.size() && belongs(text_[offset])) ++offset;
    return offset;
  }

  Token take(TokenKind kind, std::size_t end) {
    const std::string_view text = text_.substr(at_, end - at_);
    at_ = end;
    return {kind, text, kind == TokenKind::symbol || kind == TokenKind::punctuation ? text : std::string_view()};
  }

  /// False at the end of the text.
  bool skip_blanks_and_comments() {
    while (at_ < text_.size()) {
      if (looking_at("--")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (looking_at("/*")) {
        const std::size_t close = text_.find("*/", at_ + 2);
        if (close == std::string_view::npos) return true;
        at_ = close + 2;
      } else {
        std::size_t after = at_;
        if (!is_white_space(next_code_point(text_, after))) return true;
        at_ = after;
      }
    }
    return false;
  }

  Token next() {
    const char first = text_[at_];
    if (begins_name(first)) {
      Token token = take(TokenKind::name, run_end(at_, continues_name));
      token.word = keyword_of(token.text);
      if (!token.word.empty()) token.kind = TokenKind::keyword;
      return token;
    }
    if (first == '\'' || first == '"') return quoted(first);
    if (const std::size_t end = std::max(decimal_end(), hex_end()); end > at_) return take(TokenKind::number, end);
    if (looking_at("/*")) return take(TokenKind::unclosed, text_.size());
    if (looking_at("||")) return take(TokenKind::punctuation, at_ + 2);
    if (symbols.contains(first)) return take(TokenKind::symbol, at_ + 1);
    if (punctuation.contains(first)) return take(TokenKind::punctuation, at_ + 1);
    std::size_t end = at_;
    next_code_point(text_, end);
    return take(TokenKind::stray, end);
  }

  Token quoted(char quote) {
    std::size_t end = at_;
    do {
      const std::size_t close = text_.find(quote, end + 1);
      if (close == std::string_view::npos) return take(TokenKind::unclosed, text_.size());
      end = close + 1;
    } while (lower(end) == quote);
    if (quote == '\'') return take(TokenKind::string, end);
    return take(end - at_ == 2 ? TokenKind::empty_name : TokenKind::name, end);
  }

  std::size_t after_sign(std::size_t offset) const { return offset + (lower(offset) == '+' || lower(offset) == '-'); }

  /// Where a decimal number that begins here ends. Here, if there is none.
  std::size_t decimal_end() const {
    const std::size_t first = after_sign(at_);
    if (!is_digit(lower(first + (lower(first) == '.')))) return at_;
    std::size_t end = run_end(first, is_digit);
    if (lower(end) == 'l') return end + 1;
    if (lower(end) == '.') end = run_end(end + 1, is_digit);
    if (const std::size_t exponent = after_sign(end + 1); lower(end) == 'e' && is_digit(lower(exponent))) {
      end = run_end(exponent, is_digit);
    }
    return end + (lower(end) == 'd');
  }

  std::size_t hex_end() {
    if (!is_digit(lower(at_))) return at_;
    if (lower(at_) == '0' && lower(at_ + 1) == 'x' && is_hex_digit(lower(at_ + 2))) {
      return run_end(at_ + 2, is_hex_digit);
    }
    // `1d1d1d…` is many numbers in one run of hex digits, which must not be scanned again for each.
    if (hex_run_end_ <= at_) hex_run_end_ = run_end(at_, is_hex_digit);
    return lower(hex_run_end_) == 'h' ? hex_run_end_ + 1 : at_;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t hex_run_end_ = 0;
};

}  // namespace

std::string Token::content() const {
  const char quote = text.front();
  if (quote != '\'' && quote != '"') return std::string(text);
  std::string result;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == quote ? 2 : 1) result += text[i];
  return result;
}

std::vector<Token> tokenize(std::string_view text) { return Lexer(text).run(); }

}  // namespace galley::tdl
