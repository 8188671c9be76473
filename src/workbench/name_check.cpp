#include "workbench/name_check.h"

#include <algorithm>

#include "base/unicode.h"
#include "operations/operation.h"
#include "session/builtins.h"
#include "sql/lexer.h"
#include "tdl/record_functions.h"
#include "workbench/descriptions.h"
#include "workbench/statement_parts.h"

namespace galley {
namespace {

bool is_computed(const std::string& name) { return name.contains('{'); }

class NameChecker {
 public:
  NameChecker(const std::set<std::string>& doubtful, FindingList& findings) : doubtful_(doubtful), findings_(findings) {
    for (const std::string& name : doubtful) {
      made_.add(NamePattern({name}));
      used_.add(NamePattern({name}));
    }
    made_.add(NamePattern({"dual"}));
    made_.add(NamePattern({"_metrics"}));
  }

  /// A name counts wherever it is defined or used, as loops and procedures change the order.
  void gather(const tdl::Block& block) {
    for (const tdl::Statement& statement : block) {
      const StatementParts parts(statement);
      for (const NamePattern& pattern : parts.makes) made_.add(pattern);
      const bool is_in_place = std::holds_alternative<tdl::Alter>(statement.node) && parts.makes.empty();
      if (!is_in_place) {
        for (const NamePattern& pattern : parts.changes) made_.add(pattern);
        for (const NamePattern& pattern : parts.reads) used_.add(pattern);
      }
      for (const std::string& word : parts.sql_words) {
        if (word != lower_cased(parts.makes.front().start)) sql_words_.insert(word);
      }
      variables.insert_range(parts.bound);
      if (parts.assigned) variables.insert(parts.assigned->text);
      if (parts.definition) {
        Defined& own = std::holds_alternative<tdl::DefineFunction>(statement.node)    ? functions_
                       : std::holds_alternative<tdl::DefineTransform>(statement.node) ? transforms_
                                                                                      : procedures_;
        own.patterns.add(NamePattern(parts.definition->name));
        own.statements.emplace(parts.definition->name.text, &statement);
      }
      for (const tdl::Block* inner : parts.blocks) gather(*inner);
    }
  }

  /// The data sets of a procedure may be those of a caller in another file.
  void check(const tdl::Block& block, bool is_in_procedure) {
    for (const tdl::Statement& statement : block) {
      findings_.statement = statement.span;
      const StatementParts parts(statement);
      for (const auto& [use, verb] : parts.verbs) check_verb(use, *verb);
      for (const tdl::Expression* expression : parts.expressions) {
        check_calls(*expression);
        check_variables(*expression);
      }
      if (const auto* options = std::get_if<tdl::Options>(&statement.node)) check_options(*options);
      if (!is_in_procedure) check_data_sets(parts);
      for (const tdl::Block* inner : parts.blocks) check(*inner, is_in_procedure || parts.definition);
    }
  }

  std::set<std::uint32_t> failing;
  std::set<std::string> variables;

 private:
  using Use = StatementParts::Use;

  struct Defined {
    NamePatterns patterns;
    std::multimap<std::string, const tdl::Statement*> statements;
  };

  void fail(const Error& error) {
    failing.insert(findings_.statement.begin);
    findings_.add(error);
  }

  void fail_for_name(std::string_view what, const tdl::Name& name, std::vector<std::string> known,
                     const Defined& defined = {}) {
    if (is_computed(name.text) || doubtful_.contains(name.text) || defined.patterns.overlaps(NamePattern(name))) return;
    known.append_range(defined.patterns.whole_names());
    fail(Error(Code::script, "there is no {} {}", what, name.text).at(name.span).hint(suggestion(name.text, known)));
  }

  void check_data_sets(const StatementParts& parts) {
    for (const NamePattern& read : parts.reads) {
      if (read.is_whole && !made_.overlaps(read))
        fail_for_name("data set", {read.start, read.span}, made_.whole_names());
    }
    for (const NamePattern& made : parts.makes) {
      const auto next = sql_words_.lower_bound(lower_cased(made.start));
      const bool is_in_sql = next != sql_words_.end() && (made.is_whole ? *next == lower_cased(made.start)
                                                                        : next->starts_with(lower_cased(made.start)));
      if (!is_in_sql && !used_.overlaps(made))
        findings_.warn(formatted("{}: the data set {} is never used", made.span.place(), made.span.text()));
    }
  }

  void check_calls(const tdl::Expression& expression) {
    for (const tdl::Piece& piece : expression.pieces) {
      const auto* call = std::get_if<tdl::Piece::Call>(&piece.node);
      if (!call || registry_.functions.find(call->name) ||
          std::ranges::contains(tdl::record_functions, call->name, &tdl::RecordFunctionEntry::name))
        continue;
      fail_for_name("function", {call->name, piece.span}, registry_.functions.names(), functions_);
    }
  }

  /// One that is never set may be given to a run, so only a likely slip counts.
  void check_variables(const tdl::Expression& expression) {
    for (const tdl::Piece& piece : expression.pieces) {
      const auto* variable = std::get_if<tdl::Piece::Variable>(&piece.node);
      const std::string name = variable ? variable->name.substr(0, variable->name.find('.')) : "";
      if (name.empty() || name.contains(':') || is_computed(name) || variables.contains(name) ||
          doubtful_.contains(name))
        continue;
      if (const std::string hint = suggestion(name, std::vector(std::from_range, variables)); !hint.empty())
        findings_.warn(formatted("{}: ${} is never set; {}", piece.span.place(), name, hint));
    }
  }

  void check_options(const tdl::Options& options) {
    std::vector<OptionSpec> specs;
    for (const OptionNote& option : script_options()) specs.push_back({.name = std::string(option.name)});
    check_arguments({{"OPTIONS"}, options.arguments}, specs);
  }

  void check_verb(Use use, const tdl::Verb& verb) {
    if (use == Use::input) return check_verb_in("input adapter", registry_.inputs, verb);
    if (use == Use::output) return check_verb_in("output adapter", registry_.outputs, verb);
    if (use == Use::operation) return check_verb_in("operation", operations_, verb);
    const Defined& defined = use == Use::transform ? transforms_ : procedures_;
    if (const auto [first, last] = defined.statements.equal_range(verb.name.text); first != last) {
      if (std::next(first) == last) check_arguments(verb, specs_in(*first->second, verb));
    } else if (use == Use::transform) {
      check_verb_in("transform", operations_, verb, defined);
    } else if (!operations_.find(verb.name.text)) {
      fail_for_name("procedure", verb.name, {}, defined);
    }
  }

  void check_verb_in(std::string_view what, const auto& catalog, const tdl::Verb& verb, const Defined& defined = {}) {
    const auto* const entry = catalog.find(verb.name.text);
    entry ? check_arguments(verb, entry->options) : fail_for_name(what, verb.name, catalog.names(), defined);
  }

  static std::vector<OptionSpec> specs_in(const tdl::Statement& definition, const tdl::Verb& call) {
    std::vector<OptionSpec> specs;
    for (const tdl::Parameter& parameter : StatementParts(definition).definition->parameters) {
      const NamePattern name(parameter.name);
      specs.push_back({.name = name.start,
                       .doc = parameter.comment ? parameter.comment->text : "",
                       .mandatory = name.is_whole && !parameter.default_value,
                       .prefix = !name.is_whole});
    }
    // A procedure gets every argument as a variable, declared or not.
    for (const tdl::Argument& argument : call.arguments) {
      if (std::holds_alternative<tdl::DefineProcedure>(definition.node) &&
          definition.span.text().contains('$' + argument.name.text))
        specs.push_back({.name = argument.name.text});
    }
    return specs;
  }

  void check_arguments(const tdl::Verb& verb, std::vector<OptionSpec> specs) {
    std::vector<Argument> arguments;
    for (const auto& [name, value] : verb.arguments) {
      if (is_computed(name.text)) return;
      arguments.push_back({name.text, {}, name.span});
    }
    for (OptionSpec& spec : specs) {
      if (std::exchange(spec.mandatory, false) && !std::ranges::contains(arguments, spec.name, &Argument::name))
        fail(Error(Code::script, "{} needs the parameter @{}", verb.name.text, spec.name)
                 .at(verb.name.span)
                 .hint(spec.doc));
    }
    // It warns of those that are unknown.
    std::ignore = Options(verb.name.text, specs, arguments, findings_);
  }

  const std::set<std::string>& doubtful_;
  FindingList& findings_;
  Registry registry_ = whole_registry();
  Operations operations_ = all_operations();
  NamePatterns made_, used_;
  std::set<std::string> sql_words_;
  Defined functions_, transforms_, procedures_;
};

}  // namespace

std::set<std::uint32_t> check_names(const tdl::Block& script, const std::set<std::string>& doubtful,
                                    const std::vector<std::string>& given_variables, FindingList& findings) {
  NameChecker checker(doubtful, findings);
  checker.variables = {std::from_range, given_variables};
  checker.variables.insert("NOTFOUND");
  checker.gather(script);
  checker.check(script, false);
  return std::move(checker.failing);
}

}  // namespace galley
