#include "workbench/highlighting.h"

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"
#include "workbench/html.h"

namespace galley {
namespace {

bool is_listed(std::string_view word, std::string_view list) {
  return !word.empty() && list.contains(formatted(" {} ", word));
}

Style style_of_keyword(std::string_view word) {
  if (word == "NULL") return Style::null;
  if (word == "TRUE" || word == "FALSE") return Style::boolean;
  if (is_listed(word, " AND OR XOR NOT IN IS BETWEEN ARRAY RANGE CONCAT DEFAULT DIGEST HASHCODE RANDOM LIKE "))
    return Style::sign;
  const bool is_type = is_listed(
      word, " INT LONG DOUBLE BOOL STRING RAW STRUCT COLUMNAR ANY VALUE POINT POLYGON TRACK SEGMENT INFO WARN ERROR ");
  return is_type ? Style::type : Style::statement;
}

Style style_of_token(const tdl::Token& token) {
  using enum tdl::Token::Kind;
  if (token.kind == keyword) return style_of_keyword(token.word);
  if (token.word == ";") return Style::statement;
  if (token.word == "$" || token.word == "@") return Style::sigil;
  if (token.kind == symbol || token.kind == punctuation) return Style::sign;
  return token.kind == name     ? Style::name
         : token.kind == number ? Style::number
         : token.kind == string ? Style::string
                                : Style::mistake;
}

Style style_of_token(const sql::Token& token) {
  using enum sql::Token::Kind;
  // SQL reserves few words, so these are the ones that mostly are keywords.
  constexpr std::string_view keywords =
      " ALL AND ANTI AS ASC BETWEEN BY CASE CAST CROSS DESC DESCRIBE DISTINCT ELSE END EXCEPT EXISTS EXPLAIN FALSE "
      "FILTER FROM FULL"
      " GROUP HAVING IN INNER INTERSECT INTERVAL IS JOIN LATERAL LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER OUTER "
      "OVER PARTITION"
      " QUALIFY RIGHT SELECT SEMI TABLE THEN TRUE UNION USING VALUES VIEW WHEN WHERE WINDOW WITH ";
  if (token.kind == word && is_listed(token.word, keywords)) return style_of_keyword(token.word);
  if (token.kind == word || token.kind == quoted_name || token.kind == parameter) return Style::name;
  if (token.kind == string || token.kind == binary) return Style::string;
  return token.kind == number   ? Style::number
         : token.kind == symbol ? Style::sign
         : token.kind == end    ? Style::statement
                                : Style::mistake;
}

class Styler {
 public:
  explicit Styler(std::string_view text) : text_(text) {}

  void add(Style style, std::size_t begin, std::size_t end) {
    if (end <= std::max(begin, done_)) return;
    add_gap(begin);
    pieces_.push_back({style, text_.substr(done_, end - done_)});
    done_ = end;
  }

  /// Gives the offset after the statement's `;`.
  std::size_t add_sql(std::size_t offset, std::size_t end) {
    for (const sql::Token& token : sql::tokenize(text_.substr(0, end), offset, {})) {
      add(style_of_token(token), token.begin, token.end);
      offset = std::max<std::size_t>(token.end, offset);
    }
    return offset;
  }

  std::vector<StyledText> finish() && {
    add_gap(text_.size());
    return std::move(pieces_);
  }

 private:
  /// Between tokens there are only blanks and comments.
  void add_gap(std::size_t end) {
    while (done_ < end) {
      const std::string_view rest = text_.substr(done_, end - done_);
      const bool is_line = rest.starts_with("--"), is_block = rest.starts_with("/*");
      const std::size_t length = is_line    ? rest.find_first_of("\r\n")
                                 : is_block ? std::min(rest.find("*/", 2), rest.size()) + 2
                                            : rest.find_first_of("-/", 1);
      pieces_.push_back({is_line || is_block ? Style::comment : Style::blank, rest.substr(0, length)});
      done_ += pieces_.back().text.size();
    }
  }

  std::string_view text_;
  std::size_t done_ = 0;
  std::vector<StyledText> pieces_;
};

}  // namespace

std::vector<StyledText> styled_script(std::string_view text) {
  Styler styler(text);
  for (const tdl::Token& token : tdl::tokenize(text)) {
    const std::size_t begin = token.text.data() - text.data(), end = begin + token.text.size();
    if (token.kind == tdl::Token::Kind::sql) {
      styler.add_sql(begin, end);
    } else {
      styler.add(style_of_token(token), begin, end);
    }
  }
  return std::move(styler).finish();
}

std::vector<StyledText> styled_sql(std::string_view text) {
  Styler styler(text);
  for (std::size_t offset = 0; offset < text.size();)
    offset = std::max(styler.add_sql(offset, text.size()), offset + 1);
  return std::move(styler).finish();
}

std::string styled_html(const std::vector<StyledText>& pieces) {
  std::string html;
  for (const auto& [style, text] : pieces) {
    html += style == Style::blank ? html_text(text)
                                  : formatted("<c c={}>{}</c>", std::to_underlying(style), html_text(text));
  }
  return html;
}

std::string highlighted_page(std::string_view title, std::string_view script) {
  const std::string valid = from_utf8_lossy(script);
  // A browser drops a line break that comes first.
  return html_page(title, formatted("<pre class=\"code\">{}{}</pre>", valid.starts_with('\n') ? "\n" : "",
                                    styled_html(styled_script(valid))));
}

}  // namespace galley
