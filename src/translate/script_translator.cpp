#include "translate/script_translator.h"

#include "base/unicode.h"
#include "translate/comments.h"
#include "translate/grammar.h"

namespace galley::translate {
namespace {

std::vector<sql::Comment> comments_of(std::string_view text) {
  if (!text.contains("--") && !text.contains("/*")) return {};
  return comments_in(text, sql::tokenize(text, 0, impala_dialect));
}

std::string without_semicolon(const Piece& piece) {
  std::string text(piece.text);
  if (piece.end < text.size()) text[piece.end] = ' ';
  return text;
}

/// Blanks and punctuation that word processors put in, which the lexer would take for a part of a name.
bool is_typographic(char32_t c) {
  return (c >= 0x80 && c <= 0xA0) || c == 0xAB || c == 0xB4 || c == 0xBB || (c >= 0x2000 && c <= 0x206F) ||
         c == 0x2212 || c == 0x3000 || c == 0xFEFF;
}

void check_characters(Context& context, std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const Stretch stretch = first_stretch(text.substr(at));
    const std::size_t invalid = find_invalid_utf8(stretch.text);
    if (stretch.form != Stretch::Form::comment && invalid != std::string_view::npos) {
      context.offset = static_cast<std::uint32_t>(at + invalid);
      context.refuse("encoding",
                     formatted("the byte 0x{:02X} is not valid UTF-8", static_cast<unsigned char>(text[at + invalid])),
                     "convert the file, as with iconv -f WINDOWS-1252 -t UTF-8");
    }
    for (std::size_t inside = 0; stretch.form == Stretch::Form::code && inside < stretch.text.size();) {
      const std::size_t offset = at + inside;
      const char32_t c = next_code_point(stretch.text, inside);
      if (!is_typographic(c)) continue;
      context.offset = static_cast<std::uint32_t>(offset);
      context.refuse("encoding",
                     formatted("the character U+{:04X} can only be in a string or a comment", std::uint32_t{c}),
                     "write a plain blank, quote or hyphen in its place");
    }
    at += stretch.text.size();
  }
}

Finding finding_of(const Error& error, std::uint32_t offset) {
  constexpr std::string_view mark = "\nhint: ";
  const std::string report = error.report();
  const std::size_t hint = report.rfind(mark);
  return {error.code() == Code::syntax ? "syntax error" : "error in Impala", error.what(),
          hint == std::string::npos ? "correct the statement, or translate it by hand"
                                    : std::string(trimmed(std::string_view(report).substr(hint + mark.size()))),
          offset};
}

Finding own_fault(const std::exception& fault, std::uint32_t offset) {
  return {"fault in Galley", formatted("Galley has failed on this statement: {}", fault.what()),
          "translate it by hand, and report it", offset};
}

}  // namespace

ScriptTranslator::ScriptTranslator(std::string file, std::string_view script, const Target& target, Session& session,
                                   Shell shell)
    : file_(std::move(file)), splitter_(script), target_(target), session_(session), shell_(std::move(shell)) {
  session_.options = {};
  session_.catalog.database = Catalog().database;
}

Outcome ScriptTranslator::next() {
  const Piece piece = splitter_.take();
  if (!piece.has_statement()) return {.comments = comments_of(without_semicolon(piece))};
  Outcome outcome{.written = trimmed(piece.text.substr(piece.begin)),
                  .place = place_of(piece, piece.begin),
                  .begin = static_cast<std::uint32_t>(piece.begin)};
  // A piece of control characters is a statement too, which is refused.
  if (outcome.written.empty()) outcome.written = piece.text.substr(piece.begin);
  Context context(target_, session_.options, session_.catalog);
  Expansion expansion;
  const auto notice = [&](Finding finding) {
    const std::size_t offset = expansion.written_offset(std::max(finding.offset, outcome.begin));
    return Notice{place_of(piece, offset), std::move(finding)};
  };
  try {
    translate(context, piece, expansion, outcome);
    for (Finding& warning : context.warnings()) outcome.warnings.push_back(notice(std::move(warning)));
    outcome.remarks = context.remarks();
    outcome.reads = std::move(context.reads);
    return outcome;
  } catch (const Refusal& refusal) {
    outcome.refusal = notice(refusal.finding);
  } catch (const Error& error) {
    const std::uint32_t offset = error.span() ? error.span().begin : context.offset;
    outcome.refusal = notice(error.code() == Code::internal ? own_fault(error, offset) : finding_of(error, offset));
  } catch (const std::exception& fault) {
    outcome.refusal = notice(own_fault(fault, context.offset));
  }
  outcome.translated = {};
  outcome.comments = comments_of(piece.text.substr(0, piece.begin));
  return outcome;
}

void ScriptTranslator::translate(Context& context, const Piece& piece, Expansion& expansion, Outcome& outcome) {
  shell_.expand(context, without_semicolon(piece), expansion);
  const std::string_view text = expansion.text;
  if (!is_ascii(text)) check_characters(context, text);
  context.offset = outcome.begin;
  outcome.comments = comments_of(text);
  if (shell_.run_command(context, trimmed(text.substr(piece.begin)))) return;

  const auto source = std::make_shared<SourceText>();
  source->append(file_, text);
  TokenReader reader(source, 0, impala_dialect);
  if (const sql::Token& end = reader.peek(text.size()); end.begin != end.end) {
    context.offset = end.begin;
    context.refuse("variable", "this variable's value has a semicolon", "write each statement out");
  }
  const sql::Statement statement = read_statement(reader);
  outcome.translated = translate_statement(context, session_, statement);
  for (sql::Statement& translated : outcome.translated.statements) translated.span = statement.span;
}

std::string ScriptTranslator::place_of(const Piece& piece, std::size_t offset) const {
  const Place place = piece.place.after(piece.text.substr(0, offset));
  return formatted("{}:{}:{}", file_, place.line, place.column);
}

}  // namespace galley::translate
