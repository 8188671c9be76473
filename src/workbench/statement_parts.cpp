#include "workbench/statement_parts.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley {
namespace {

class PartFinder {
 public:
  using Use = StatementParts::Use;

  PartFinder(StatementParts& parts, const Span& statement) : parts_(parts), statement_(statement) {}

  void operator()(const tdl::Create& create) {
    make(create.stream);
    add(Use::input, create.adapter);
    add(create.attributes);
    add(create.path);
    add(create.partitions);
    for (const auto& [name, value] : create.adapter.arguments) {
      if (name.text != "rejects") continue;
      const auto* text = value.pieces.size() == 1 ? std::get_if<tdl::Piece::String>(&value.pieces[0].node) : nullptr;
      parts_.changes.emplace_back(tdl::Name{text ? text->text : "", value.span}, !text || create.stream.wildcard);
    }
  }

  void operator()(const tdl::CreateAs& create) {
    make({create.name});
    for (const sql::Token& token : sql::tokenize(statement_.source->text(), create.name.span.end, {}))
      parts_.sql_words.insert(lower_cased(token.text));
  }

  void operator()(const tdl::Copy& copy) {
    add(copy.sources);
    add(Use::output, copy.adapter);
    add(copy.attributes);
    add(copy.path);
  }

  void operator()(const tdl::Alter& alter) {
    add(alter.source);
    if (alter.into) make(*alter.into);
    if (!alter.into) parts_.changes = parts_.reads;
    for (const tdl::Change& change : alter.changes) std::visit(*this, change.node);
  }

  void operator()(const tdl::Change::Transform& step) {
    if (step.verb) add(Use::transform, *step.verb);
    add(step.attributes);
  }
  void operator()(const tdl::Change::Key& step) { add(step.key); }
  void operator()(const tdl::Change::Partition& step) { add(step.count); }

  void operator()(const tdl::Select& select) {
    add(select.query);
    for (const tdl::StreamName& name : select.into) make(name);
  }

  void operator()(const tdl::Subquery& subquery) {
    parts_.assigned = &subquery.variable;
    add(subquery.query);
  }

  void operator()(const tdl::Call& call) {
    add(call.inputs.empty() && call.outputs.empty() ? Use::procedure : Use::operation, call.verb);
    for (const tdl::Call::Input& input : call.inputs) add(input.scopes);
    for (const tdl::Call::Output& output : call.outputs) {
      for (const tdl::StreamName& name : output.streams) make(name);
    }
  }

  void operator()(const tdl::Analyze& analyze) {
    parts_.reads.emplace_back(analyze.stream.name, analyze.stream.wildcard);
    if (analyze.by_partition)
      parts_.changes.emplace_back(tdl::Name{"_metrics_" + analyze.stream.name.text}, analyze.stream.wildcard);
    add(analyze.key);
  }

  void operator()(const tdl::Let& let) {
    if (let.variable) parts_.assigned = &*let.variable;
    add(let.value);
  }

  void operator()(const tdl::If& branch) {
    add(branch.condition);
    parts_.blocks = {&branch.then_body, &branch.else_body};
  }

  void operator()(const tdl::Loop& loop) {
    add(loop.elements);
    parts_.bound = {loop.variable.text};
    parts_.blocks = {&loop.body, &loop.else_body};
  }

  void operator()(const tdl::Yield& yield) { parts_.expressions = {&yield.key, &yield.record}; }
  void operator()(const tdl::Fetch& fetch) { add(fetch.bindings); }
  void operator()(const tdl::Raise& raise) { add(raise.message); }
  void operator()(const tdl::Return& give) { add(give.value); }

  void operator()(const auto& other) {
    if constexpr (requires { other.definition; }) {
      parts_.definition = &other.definition;
      parts_.blocks = {&other.definition.body};
      for (const tdl::Parameter& parameter : other.definition.parameters) {
        parts_.bound.push_back(parameter.name.text);
        add(parameter.default_value);
      }
    }
    if constexpr (requires { other.record; }) add(other.record);
  }

 private:
  void make(const tdl::StreamName& stream) { parts_.makes.emplace_back(stream.name, stream.wildcard); }

  void add(const tdl::Expression& expression) { parts_.expressions.push_back(&expression); }
  void add(const tdl::AttributeList& list) { parts_.lists.push_back(list.span); }

  void add(Use use, const tdl::Verb& verb) {
    parts_.verbs.emplace_back(use, &verb);
    for (const tdl::Argument& argument : verb.arguments) {
      if (use == Use::procedure) parts_.bound.push_back(argument.name.text);
      add(argument.value);
    }
  }

  void add(const tdl::Bindings& bindings) {
    for (const std::optional<tdl::Name>& name : {bindings.key, bindings.record}) {
      if (name) parts_.bound.push_back(name->text);
    }
  }

  void add(const tdl::Scope& scope) {
    for (const tdl::Part& part : scope.parts) {
      parts_.reads.emplace_back(part.stream.name, part.stream.wildcard);
      add(part.partitions);
    }
  }

  void add(const tdl::Query& query) {
    add(query.from);
    for (const tdl::Item& item : query.items) add(item.value);
    if (query.where) add(query.where->condition);
    if (query.limit) add(query.limit->amount);
  }

  template <class Part>
  void add(const std::optional<Part>& part) {
    if (part) add(*part);
  }

  template <class Part>
  void add(const std::vector<Part>& parts) {
    for (const Part& part : parts) add(part);
  }

  StatementParts& parts_;
  const Span& statement_;
};

}  // namespace

NamePattern::NamePattern(const tdl::Name& written, bool has_wildcard)
    : start(written.text.substr(0, written.text.find_first_of("{\\"))),
      is_whole(!has_wildcard && start == written.text),
      span(written.span) {}

bool NamePatterns::overlaps(const NamePattern& pattern) const {
  const auto goes_on = [&](const auto& names) {
    const auto next = names.lower_bound(pattern.start);
    return next != names.end() && next->starts_with(pattern.start);
  };
  if (pattern.is_whole ? whole_.contains(pattern.start) : goes_on(whole_) || goes_on(starts_)) return true;
  for (std::size_t length = 0; length <= pattern.start.size(); ++length) {
    if (starts_.contains(std::string_view(pattern.start).substr(0, length))) return true;
  }
  return false;
}

StatementParts::StatementParts(const tdl::Statement& statement) {
  std::visit(PartFinder(*this, statement.span), statement.node);
}

}  // namespace galley
