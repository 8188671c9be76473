// A script of TDL, and the expressions between the braces of its strings and names.
#include "fuzz/harness.h"
#include "tdl/interpolation.h"
#include "tdl/lexer.h"
#include "tdl/parser.h"

namespace galley::fuzz {

void try_input(std::string_view input) {
  static const tdl::WordOperators added{{"NEAR", 40, false}, {"ROOT", 150, true}};
  const auto source = source_of(input);
  std::size_t end = 0;
  for (const tdl::Statement& statement : tdl::parse_script(source, added)) {
    const Span& span = statement.span;
    expect(end <= span.begin && span.begin < span.end && span.end < source->text().size(),
           "statements follow each other, and each ends before its semicolon");
    end = span.end;
  }
  for (const tdl::Token& token : tdl::tokenize(source->text())) {
    if (token.kind != tdl::Token::Kind::string && token.kind != tdl::Token::Kind::name) continue;
    tdl::interpolate(token.content(),
                     [&](std::string_view inner) { return tdl::parse_expression(inner, {source}, added).text; });
  }
}

}  // namespace galley::fuzz
