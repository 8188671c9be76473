#include "tdl/parser.h"

#include "base/error.h"
#include "base/unicode.h"
#include "tdl/data_parser.h"
#include "tdl/expression_parser.h"
#include "tdl/token_reader.h"

namespace galley::tdl {
namespace {

using TokenKind = Token::Kind;

/// Counting syntax errors stops here.
constexpr std::size_t max_problems = 100;

/// Decides which statements a block may hold. A procedure's are those of a script.
enum class BodyKind { script, function, transform };

/// Reads blocks, control statements and definitions.
class ScriptReader {
 public:
  ScriptReader(const std::shared_ptr<const SourceText>& source, const WordOperators& operators)
      : in_(source, operators) {}

  ScriptWithErrors read() && {
    try {
      while (!in_.at(TokenKind::end)) add_statement(read_.script, BodyKind::script, false);
    } catch (const Error& error) {
      // Blocks that were left open by an earlier error can pile up to the nesting limit.
      if (read_.errors.empty()) read_.errors.push_back(error);
    }
    return std::move(read_);
  }

 private:
  void add_statement(Block& block, BodyKind body, bool nested) {
    const std::size_t first = in_.position();
    in_.begin_statement();
    try {
      Statement statement{read_statement(body), in_.span_from(first)};
      in_.expect(";");
      block.push_back(std::move(statement));
    } catch (const SyntaxProblem& problem) {
      go_on_after(Error(Code::syntax, "{}", problem.message).at(problem.span).hint(problem.hint), first, nested);
    } catch (const Error& in_sql) {
      if (in_sql.code() != Code::syntax) throw;
      go_on_after(in_sql, first, nested);
    }
  }

  void go_on_after(const Error& error, std::size_t first, bool nested) {
    // Running into the end is one error, however many statements it cuts short.
    if (read_.errors.empty() || !(in_.at(TokenKind::end) && skipped_to_end_)) read_.errors.push_back(error);
    if (read_.errors.size() == max_problems) throw Error(Code::limit, "too many syntax errors");
    skip_statement(first, nested);
    if (in_.position() > first) read_.skipped.push_back(in_.span_from(first));
    skipped_to_end_ = in_.at(TokenKind::end);
  }

  /// Skips what is left of the statement that began at `first`, with its blocks, but not the END of the block it is in.
  void skip_statement(std::size_t first, bool nested) {
    std::ptrdiff_t open_blocks = 0;
    const auto count = [&](const Token& token) {
      open_blocks += (token.word == "BEGIN" || token.word == "THEN") - (token.word == "END");
    };
    for (std::size_t i = first; i < in_.position(); ++i) count(in_.token(i));
    while (!in_.at(TokenKind::end)) {
      const bool at_block_end = in_.at("END") && (in_.at(";", 1) || (in_.at(TokenKind::keyword, 1) && in_.at(";", 2)));
      if (nested && open_blocks <= 0 && at_block_end) return;
      const Token& token = in_.take();
      if (token.word == ";" && open_blocks <= 0) return;
      count(token);
    }
  }

  Block read_block(BodyKind body) {
    const TokenReader::Nesting nesting(in_);
    const std::size_t opener = in_.position() - 1;
    Block block;
    while (!in_.at_any({"END", "ELSE"})) {
      if (in_.at(TokenKind::end)) {
        in_.fail("END", formatted("the block that begins at {} is still open", in_.span_from(opener).place()));
      }
      add_statement(block, body, true);
    }
    in_.begin_statement();
    return block;
  }

  void read_end(std::string_view construct) {
    in_.expect("END");
    in_.accept(construct);
  }

  Statement::Node read_statement(BodyKind body) {
    if (in_.accept("IF")) return read_if(body);
    if (in_.accept("LOOP")) return read_loop(body);
    if (in_.accept("RAISE")) return read_raise();
    if (in_.accept("LET") || at_expression(in_, Follower::none)) return read_let(body);
    if (body == BodyKind::script) return read_script_statement();
    if (in_.accept("RETURN")) return read_return(body);
    if (body == BodyKind::transform) {
      if (in_.accept("FETCH")) return Fetch{in_.accept("INTO") || in_.at("@") ? read_bindings() : Bindings()};
      if (in_.accept("YIELD")) return read_yield();
    }
    in_.fail("a statement", body == BodyKind::function
                                ? "a function holds only LET, IF, LOOP, RAISE and RETURN"
                                : "a transform holds only LET, IF, LOOP, RAISE, FETCH, YIELD and RETURN");
  }

  Statement::Node read_script_statement() {
    if (in_.accept("CREATE")) {
      const bool replace = in_.accept("OR");
      if (replace) in_.expect("REPLACE");
      if (replace || in_.at_any({"PROCEDURE", "FUNCTION", "TRANSFORM"})) return read_definition(replace);
      return read_create(in_);
    }
    if (in_.at("TRANSFORM") && !in_.at_any({"(", "FROM"}, 2)) {
      in_.take();
      return read_older_alter(in_);
    }
    if (in_.at_any({"PROCEDURE", "FUNCTION", "TRANSFORM"})) return read_definition(false);
    if (in_.accept("COPY")) return read_copy(in_);
    if (in_.accept("ALTER")) return read_alter(in_);
    if (in_.accept("SELECT")) return read_select(in_);
    if (in_.accept("CALL")) return read_call(in_);
    if (in_.accept("ANALYZE")) return read_analyze(in_);
    if (in_.accept("OPTIONS")) return Options{read_arguments(in_)};
    if (in_.accept("DROP"))
      return Drop{read_definition_kind(), in_.comma_list([&] { return in_.expect_name("a name"); })};
    if (in_.at("RETURN")) in_.fail("a statement", "RETURN belongs in a function or a transform");
    if (in_.at_any({"FETCH", "YIELD"})) in_.fail("a statement", "FETCH and YIELD belong in a transform");
    in_.fail("a statement");
  }

  Name read_variable() {
    in_.expect("$");
    return in_.expect_name("a variable's name");
  }

  Statement::Node read_let(BodyKind body) {
    // With nothing after it, the `=` can only be an operator.
    if (!in_.at("$") || !in_.at("=", 2) || in_.at(";", 3)) return Let{.value = read_expression(in_)};
    Name variable = read_variable();
    in_.take();
    if (!in_.at("SELECT")) return Let{std::move(variable), read_expression(in_)};
    if (body != BodyKind::script) in_.fail("an expression", "a function or a transform cannot hold a SELECT");
    in_.take();
    return Subquery{std::move(variable), read_subquery(in_)};
  }

  Raise read_raise() {
    using enum Raise::Severity;
    const auto severity = in_.accept_one<Raise::Severity>({{"INFO", info}, {"WARN", warning}, {"ERROR", error}});
    return {severity.value_or(error), read_expression(in_)};
  }

  If read_if(BodyKind body) {
    If statement{.condition = read_expression(in_)};
    in_.expect("THEN");
    statement.then_body = read_block(body);
    if (in_.accept("ELSE")) statement.else_body = read_block(body);
    read_end("IF");
    return statement;
  }

  Loop read_loop(BodyKind body) {
    Loop loop{.variable = read_variable()};
    in_.accept("IN");
    loop.elements = read_expression(in_);
    in_.expect("BEGIN");
    loop.body = read_block(body);
    if (in_.accept("ELSE")) loop.else_body = read_block(body);
    read_end("LOOP");
    return loop;
  }

  Return read_return(BodyKind body) {
    if (body == BodyKind::function) return {read_expression(in_)};
    if (at_expression(in_, Follower::none)) in_.fail("';'", "a transform returns no value; YIELD gives its records");
    return {};
  }

  Yield read_yield() {
    Expression key = read_expression(in_);
    if (!in_.accept(",")) in_.fail("','", in_.at(";") ? "YIELD takes a key and a record" : "");
    return {std::move(key), read_expression(in_)};
  }

  Name read_parameter_name() {
    in_.expect("@");
    return in_.expect_name("a parameter's name");
  }

  Bindings read_bindings() {
    Name first = read_parameter_name();
    if (!in_.accept(",")) return {.record = std::move(first)};
    return {std::move(first), read_parameter_name()};
  }

  std::optional<Text> accept_comment() {
    if (!in_.accept("COMMENT")) return std::nullopt;
    return in_.expect_string();
  }

  Parameter read_parameter() {
    Parameter parameter{read_parameter_name(), accept_comment()};
    if (in_.accept("=")) {
      parameter.default_value = read_expression(in_);
      parameter.default_comment = accept_comment();
    }
    return parameter;
  }

  Drop::Kind read_definition_kind() {
    using enum Drop::Kind;
    const auto kind =
        in_.accept_one<Drop::Kind>({{"PROCEDURE", procedure}, {"FUNCTION", function}, {"TRANSFORM", transform}});
    if (!kind) in_.fail("PROCEDURE, FUNCTION or TRANSFORM");
    return *kind;
  }

  Statement::Node read_definition(bool replace) {
    const Drop::Kind kind = read_definition_kind();
    Definition definition{in_.expect_name("a name for the definition"), replace};
    // In `FUNCTION f (1 + 2)` the parenthesis opens the body.
    const bool may_have_parameters = kind != Drop::Kind::function || in_.at_any({"@", ")"}, 1);
    if (may_have_parameters && in_.accept("(") && !in_.accept(")")) {
      definition.parameters = in_.comma_list([&] { return read_parameter(); });
      if (!in_.accept(")")) in_.fail("',' or ')'");
    }
    if (kind == Drop::Kind::procedure) return read_procedure(std::move(definition));
    if (kind == Drop::Kind::function) return read_function(std::move(definition));
    return read_transform(std::move(definition));
  }

  DefineProcedure read_procedure(Definition definition) {
    definition.comment = accept_comment();
    in_.accept("AS");
    in_.expect("BEGIN");
    definition.body = read_block(BodyKind::script);
    read_end("PROCEDURE");
    return {std::move(definition)};
  }

  DefineFunction read_function(Definition definition) {
    std::optional<Bindings> record;
    if (in_.accept("RECORD")) {
      const bool fetch = in_.accept("FETCH");
      record = in_.accept("INTO") || fetch || in_.at("@") ? read_bindings() : Bindings();
    }
    definition.comment = accept_comment();
    in_.accept("AS");
    if (in_.accept("BEGIN")) {
      definition.body = read_block(BodyKind::function);
      read_end("FUNCTION");
    } else {
      const std::size_t first = in_.position();
      in_.accept("RETURN");
      definition.body.push_back({Return{read_expression(in_)}, in_.span_from(first)});
    }
    return {std::move(definition), std::move(record)};
  }

  StreamType read_stream_type() {
    const auto type = in_.accept_one<StreamType>({{"RAW", StreamType::plain_text},
                                                  {"COLUMNAR", StreamType::columnar},
                                                  {"STRUCT", StreamType::structured},
                                                  {"POINT", StreamType::point},
                                                  {"POLYGON", StreamType::polygon},
                                                  {"TRACK", StreamType::track},
                                                  {"ANY", StreamType::any}});
    if (!type) in_.fail("RAW, COLUMNAR, STRUCT, POINT, POLYGON, TRACK or ANY");
    return *type;
  }

  DefineTransform read_transform(Definition definition) {
    in_.expect("FROM");
    std::vector<StreamType> from = in_.comma_list([&] { return read_stream_type(); });
    in_.expect("INTO");
    const StreamType into = read_stream_type();
    std::vector<AttributeList> attributes = read_attribute_lists(in_);
    definition.comment = accept_comment();
    in_.accept("AS");
    const bool has_loop = in_.accept("LOOP");
    in_.expect("BEGIN");
    // `BEGIN LOOP` is the older spelling of `LOOP BEGIN`.
    if (!has_loop && !in_.at("$", 1)) in_.accept("LOOP");
    definition.body = read_block(BodyKind::transform);
    read_end("TRANSFORM");
    return {std::move(definition), std::move(from), into, std::move(attributes)};
  }

  TokenReader in_;
  ScriptWithErrors read_;
  bool skipped_to_end_ = false;
};

}  // namespace

ScriptWithErrors parse_past_errors(std::shared_ptr<const SourceText> source, const WordOperators& operators) {
  const std::string& text = source->text();
  if (text.size() > max_script_bytes) {
    throw Error(Code::limit, "the script has {} bytes, and the most is {}", text.size(), max_script_bytes);
  }
  if (const std::size_t offset = find_invalid_utf8(text); offset != std::string_view::npos) {
    const auto begin = static_cast<std::uint32_t>(offset);
    return {.errors = {
                Error(Code::syntax, "expected UTF-8, found the byte 0x{:02X}", static_cast<unsigned char>(text[offset]))
                    .at({std::move(source), begin, begin + 1})
                    .hint("save the script as UTF-8")}};
  }
  return ScriptReader(source, operators).read();
}

Block parse_script(std::shared_ptr<const SourceText> source, const WordOperators& operators) {
  ScriptWithErrors read = parse_past_errors(std::move(source), operators);
  const std::size_t count = read.errors.size();
  if (count == 0) return std::move(read.script);
  const Error& first = read.errors.front();
  if (count == 1) throw Error(first);
  throw Error(Code::syntax, "{} (the first of {}{} syntax errors)", first.what(),
              count == max_problems ? "at least " : "", count)
      .at(first.span())
      .hint(first.way_forward());
}

Expression parse_expression(std::string_view text, const Span& place, const WordOperators& operators) {
  TokenReader in(text, place, operators);
  try {
    Expression expression = read_expression(in);
    if (!in.at(TokenKind::end)) in.fail("the end of the expression");
    return expression;
  } catch (const SyntaxProblem& problem) {
    throw Error(Code::syntax, "in the expression {}: {}", shown(text), problem.message)
        .at(place)
        .hint("what stands between { and } is evaluated; for the braces themselves, write \\{ and \\}");
  }
}

}  // namespace galley::tdl
