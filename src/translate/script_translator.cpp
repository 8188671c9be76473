#include "translate/script_translator.h"

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "base/unicode.h"
#include "translate/comments.h"
#include "translate/grammar.h"
#include "translate/shell.h"

namespace galley::translate {
namespace {

constexpr std::size_t most_run_bytes = std::size_t{256} << 10;
constexpr std::size_t bytes_worth_a_thread = std::size_t{4} << 10;

bool leaves_session_alone(const Piece& piece) {
  const std::string_view text = piece.text.substr(piece.begin);
  const std::string_view word = leading_word(text);
  const auto is_word = [&](std::string_view verb) { return equal_ignoring_case(word, verb); };
  return text.starts_with('(') || std::ranges::any_of(std::array{"SELECT", "WITH", "VALUES", "INSERT"}, is_word);
}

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
  const std::string& hint = error.way_forward();
  return {error.code() == Code::syntax ? "syntax error" : "error in Impala", error.what(),
          hint.empty() ? "correct the statement, or translate it by hand" : hint, offset};
}

Finding own_fault(const std::exception& fault, std::uint32_t offset) {
  return {"fault in Galley", formatted("Galley has failed on this statement: {}", fault.what()),
          "translate it by hand, and report it", offset};
}

}  // namespace

/// Adjacent statements that can be translated in any order.
class ScriptTranslator::Run {
 public:
  /// Takes the next statement, and those after it as long as they all leave the session alone.
  explicit Run(ScriptTranslator& owner) {
    std::size_t bytes = 0;
    for (Splitter further = owner.splitter_; bytes < most_run_bytes && !further.is_done();) {
      const Piece piece = further.take();
      const bool is_alone = !leaves_session_alone(piece);
      if (is_alone && !tasks_.empty()) break;
      outcomes_.push_back(tasks_.emplace_back([&owner, piece] { return owner.outcome_of(piece); }).get_future());
      owner.splitter_ = further;
      if (is_alone) return;
      bytes += piece.text.size();
    }
    static const std::size_t cores = std::thread::hardware_concurrency();
    for (std::size_t threads = 1; threads < cores && threads * bytes_worth_a_thread < bytes; ++threads) {
      helpers_.push_back(std::async(std::launch::async, [this] {
        while (translate_one()) continue;
      }));
    }
  }

  bool is_done() const { return given_ == outcomes_.size(); }

  Outcome next() {
    std::future<Outcome>& outcome = outcomes_[given_++];
    while (outcome.wait_for(std::chrono::seconds(0)) != std::future_status::ready && translate_one()) continue;
    return outcome.get();
  }

 private:
  /// False if all are begun.
  bool translate_one() {
    const std::size_t task = begun_++;
    if (task < tasks_.size()) tasks_[task]();
    return task < tasks_.size();
  }

  std::vector<std::packaged_task<Outcome()>> tasks_;
  std::vector<std::future<Outcome>> outcomes_;
  std::atomic<std::size_t> begun_ = 0;
  std::size_t given_ = 0;
  std::vector<std::future<void>> helpers_;
};

ScriptTranslator::ScriptTranslator(std::string file, std::string_view script, const Target& target, Session& session,
                                   Shell shell)
    : file_(std::move(file)), splitter_(script), target_(target), session_(session), shell_(std::move(shell)) {
  session_.options = {};
  session_.catalog.database = Catalog().database;
}

ScriptTranslator::~ScriptTranslator() = default;

Outcome ScriptTranslator::next() {
  if (!run_) run_ = std::make_unique<Run>(*this);
  Outcome outcome = run_->next();
  if (run_->is_done()) run_.reset();
  return outcome;
}

Outcome ScriptTranslator::outcome_of(const Piece& piece) {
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
}

std::string ScriptTranslator::place_of(const Piece& piece, std::size_t offset) const {
  const Place place = piece.place.after(piece.text.substr(0, offset));
  return formatted("{}:{}:{}", file_, place.line, place.column);
}

}  // namespace galley::translate
