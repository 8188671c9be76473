#include "cli/translate.h"

#include "base/file.h"
#include "sql/printer.h"
#include "translate/comments.h"
#include "translate/grammar.h"
#include "translate/statements.h"

// FIRST DRAFT, so that functions can be tested: standard input to jsonl.
namespace galley {
namespace {
std::string json(std::string_view text) {
  std::string out = "\"";
  for (const char c : text)
    out += c == '"' || c == '\\' || (c >= 0 && c < ' ') ? formatted("\\u{:04x}", int{c}) : std::string(1, c);
  return out + "\"";
}
std::shared_ptr<SourceText> load(const std::string& path) {
  auto source = std::make_shared<SourceText>();
  source->append(path, File::open(path).read_all());
  return source;
}
}  // namespace

int run_translate(const Arguments& arguments, Console& console) {
  using namespace translate;
  using enum Target::Version;
  const auto& own = arguments.translate;
  const Target target{own.spark == "3.1" ? v3_1 : own.spark == "4" ? v4 : v3_5, own.spark == "4"};
  Session session;
  for (const std::string& path : own.schemas) read_schema(load(path), session.catalog);
  const auto source = load("/dev/stdin");
  int code = 0;
  for (std::size_t offset = 0; offset < source->text().size();) {
    sql::TokenReader reader(source, offset, impala_dialect);
    offset = reader.peek(source->text().size()).end;
    if (reader.at(sql::Token::Kind::end)) continue;
    try {
      Context context(target, session.options, session.catalog);
      std::string text, warnings;
      for (const auto& statement : translate_statement(context, session, read_statement(reader)).statements)
        text += sql::print(statement);
      for (const Finding& warning : context.warnings()) warnings += (warnings.empty() ? "" : ", ") + json(warning.text);
      console.print(formatted(R"({{"sql": {}, "warnings": [{}]}})", json(text), warnings));
    } catch (const std::exception& error) {
      console.print(formatted(R"({{"error": {}}})", json(error.what())));
      code = 1;
    }
  }
  return code;
}

}  // namespace galley
