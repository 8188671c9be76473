#include "workbench/check.h"

#include <algorithm>

#include "base/unicode.h"
#include "session/additions.h"
#include "session/data_statements.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"
#include "workbench/name_check.h"
#include "workbench/statement_parts.h"

namespace galley {
namespace {

/// Lets the session make its plans, which shows the types and the attributes. What a statement would have made that
/// fails, or depends on the data, is unknown from then on, and brings no further findings.
class DryRun {
 public:
  DryRun(Session& session, FindingList& findings, std::set<std::uint32_t> failing,
         const std::set<std::string>& doubtful)
      : session_(session),
        findings_(findings),
        failing_(std::move(failing)),
        unknown_definitions_(doubtful),
        unknown_variables_(doubtful) {
    for (const std::string& name : doubtful) forget(NamePattern({name}));
  }

  void operator()(const tdl::Statement& statement, const std::function<void()>& execute) {
    findings_.statement = statement.span;
    const StatementParts parts(statement);
    if (failing_.contains(statement.span.begin) || needs_unknown(statement, parts)) return forget(statement);
    try {
      execute();
      if (std::holds_alternative<tdl::Subquery>(statement.node)) return forget(statement);
      if (parts.assigned) unknown_variables_.erase(parts.assigned->text);
    } catch (const DataStatements::UnknownInput&) {
      forget(statement);
    } catch (const Error& error) {
      // A procedure that calls itself without end would otherwise go on at each level.
      if (error.code() == Code::cancelled || error.code() == Code::limit) throw;
      if (!is_excused(error, statement, parts)) findings_.add(error);
      forget(statement);
    }
  }

 private:
  bool needs_unknown(const tdl::Statement& statement, const StatementParts& parts) const {
    const auto has_unknown = [&](const Span& span) { return names_unknown(span, true); };
    if (parts.definition) return false;
    if (!parts.blocks.empty()) return has_unknown(parts.expressions.front()->span);
    if (std::holds_alternative<tdl::Let>(statement.node)) return names_unknown(parts.expressions.front()->span, false);
    return std::ranges::any_of(parts.lists, has_unknown) ||
           std::ranges::any_of(parts.reads,
                               [&](const NamePattern& read) { return unknown_data_sets_.overlaps(read); }) ||
           std::ranges::any_of(
               parts.sql_words,
               [&](const std::string& word) { return unknown_in_sql_.overlaps(NamePattern({word})); }) ||
           std::ranges::any_of(parts.verbs,
                               [&](const auto& verb) { return unknown_definitions_.contains(verb.second->name.text); });
  }

  bool is_excused(const Error& error, const tdl::Statement& statement, const StatementParts& parts) const {
    if (error.code() == Code::raised || error.code() == Code::io) return true;
    for (const std::string& name : session_.data().data_sets().names()) {
      if (parts.sql_words.contains(lower_cased(name)) && session_.data().rests_on_stand_in(name)) return true;
    }
    const bool is_own = error.span().begin >= statement.span.begin && error.span().end <= statement.span.end;
    return names_unknown(error.span(), is_own && !parts.definition);
  }

  /// With `unset_too`, a variable that is not set counts, as a run may be given it.
  bool names_unknown(const Span& span, bool unset_too) const {
    const std::string_view text = span.text();
    for (auto at = text.begin(); (at = std::find_if(at, text.end(), sql::is_word_character)) != text.end();) {
      const bool is_variable = at != text.begin() && at[-1] == '$';
      const std::string word(at, std::find_if_not(at, text.end(), sql::is_word_character));
      at += std::ssize(word);
      if (!is_variable && at != text.end() && *at == '(' && unknown_definitions_.contains(word)) return true;
      if (is_variable &&
          (unknown_variables_.contains(word) || (unset_too && session_.environment().scope()->get(word).is_null())))
        return true;
    }
    return false;
  }

  void forget(NamePattern pattern) {
    unknown_data_sets_.add(pattern);
    pattern.start = lower_cased(pattern.start);
    unknown_in_sql_.add(pattern);
  }

  void forget(const tdl::Statement& statement) {
    const StatementParts parts(statement);
    for (const NamePattern& pattern : parts.makes) forget(pattern);
    for (const NamePattern& pattern : parts.changes) forget(pattern);
    if (parts.assigned) unknown_variables_.insert(parts.assigned->text);
    if (parts.definition) unknown_definitions_.insert(parts.definition->name.text);
    for (const auto& [use, verb] : parts.verbs) {
      const auto* called =
          use == StatementParts::Use::procedure ? session_.definitions().procedures.find(verb->name.text) : nullptr;
      if (called && forgotten_calls_.insert(called->get()).second) forget((*called)->body);
    }
    if (parts.definition && !std::holds_alternative<tdl::DefineProcedure>(statement.node)) return;
    for (const tdl::Block* block : parts.blocks) forget(*block);
  }

  void forget(const tdl::Block& block) {
    for (const tdl::Statement& statement : block) forget(statement);
  }

  Session& session_;
  FindingList& findings_;
  std::set<std::uint32_t> failing_;
  std::set<std::string> unknown_definitions_, unknown_variables_;
  NamePatterns unknown_data_sets_, unknown_in_sql_;
  std::set<const Procedure*> forgotten_calls_;
};

std::set<std::string> names_in_spans(const std::vector<Span>& spans) {
  std::set<std::string> names;
  for (const Span& span : spans) {
    for (const tdl::Token& token : tdl::tokenize(span.text())) {
      if (token.kind == tdl::Token::Kind::name) names.insert(token.content());
      if (token.kind != tdl::Token::Kind::sql) continue;
      for (const sql::Token& word : sql::tokenize(token.text, 0, {})) names.insert(word.text);
    }
  }
  return names;
}

}  // namespace

bool check_script(const std::shared_ptr<const SourceText>& source, Session& session, FindingList& findings) {
  findings.statement = {source};
  const tdl::ScriptWithErrors read = tdl::parse_past_errors(source, tdl::word_operators_of(additions().registry));
  for (const Error& error : read.errors) findings.add(error);
  const std::set<std::string> doubtful = names_in_spans(read.skipped);
  session.only_check(DryRun(session, findings,
                            check_names(read.script, doubtful, session.environment().scope()->names(), findings),
                            doubtful));
  try {
    session.run(read.script);
  } catch (const Error& error) {
    if (error.code() == Code::cancelled) throw;
    findings.add(error);
  }
  return read.errors.empty();
}

}  // namespace galley
