#include "tdl/body_edits.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "tdl/body_geometry.h"
#include "tdl/resolver.h"

namespace galley::tdl {
namespace {

using Actions = std::vector<Action>;

/// What the fetched record is like at one point of the body.
struct Layout {
  std::vector<std::string> names;
  /// The attributes whose values are in variables. The others are as they were fetched.
  std::set<std::string> moved;
  bool is_yielded = false;
};

/// No UTF-8 text holds this byte, so no script can name the variable.
std::string variable_for(const std::string& attribute) { return '\xFF' + attribute; }

Term operation(Operator op, std::vector<Term> operands) {
  Term term;
  term.form = Term::Form::operation;
  term.operation.op = op;
  term.arguments = std::move(operands);
  return term;
}

bool ends_partition(const Actions& actions) { return !actions.empty() && actions.back().form == Action::Form::give; }

class EditRewriter {
 public:
  EditRewriter(const Environment& environment, const Action& fetch, std::vector<std::string> fetched_names,
               std::map<std::string, std::string> fixed_texts, bool has_geometry)
      : environment_(environment),
        fetch_(fetch),
        fetched_names_(std::move(fetched_names)),
        fixed_texts_(std::move(fixed_texts)),
        has_geometry_(has_geometry) {}

  bool has_succeeded() const { return edits_ > 0 && !has_failed_; }
  bool still_mutates() const { return mutates_; }

  Actions rewritten(const Actions& actions) {
    Actions out;
    for (const Action& action : actions) rewrite(action, out);
    return out;
  }

 private:
  bool is_record(const Term& term) const { return term.form == Term::Form::variable && term.name == fetch_.name; }

  std::optional<std::string> fixed_text(const Term& term) const {
    if (term.form == Term::Form::literal && term.value.is_string()) return std::string(term.value.as_string());
    const auto found = term.form == Term::Form::variable ? fixed_texts_.find(term.name) : fixed_texts_.end();
    return found == fixed_texts_.end() ? std::nullopt : std::optional(found->second);
  }

  /// Whether it gives the record, after any number of edits.
  bool gives_record(const Term& term) const {
    const bool edits = term.calls("ATTR_PUT") || term.calls("ATTR_REMOVE");
    return layout_ && (edits ? fixed_text(term.arguments[1]) && gives_record(term.arguments[0]) : is_record(term));
  }

  static Term value_of(const Layout& layout, const std::string& name, const Span& span) {
    if (layout.moved.contains(name)) return {.form = Term::Form::variable, .span = span, .name = variable_for(name)};
    if (std::ranges::contains(layout.names, name)) return {.form = Term::Form::attribute, .span = span, .name = name};
    return {.span = span};
  }

  /// Reads an attribute that is not there. So it gives NULL, but fails as an edit does if the record is NULL.
  Term record_check(const Span& span) const {
    Term check = builtin_term(environment_, "ATTR",
                              {{.form = Term::Form::variable, .name = fetch_.name}, {.value = Value("\xFF")}});
    check.span = span;
    return check;
  }

  Term rewritten(const Term& term) {
    const auto is = [&](Operator op) { return term.form == Term::Form::operation && term.operation.op == op; };
    if ((is(Operator::is_null) || is(Operator::is_not_null)) && is_record(term.arguments[0])) return term;
    if (term.form == Term::Form::attribute && layout_) return value_of(*layout_, term.name, term.span);
    if (term.calls("ATTR") && is_record(term.arguments[0]) && layout_) {
      if (const std::optional<std::string> name = fixed_text(term.arguments[1])) {
        const bool is_removed =
            std::ranges::contains(fetched_names_, *name) && !std::ranges::contains(layout_->names, *name);
        if (!layout_->moved.contains(*name) && !is_removed) return term;
        return operation(Operator::otherwise, {value_of(*layout_, *name, term.span), record_check(term.span)});
      }
    }
    has_failed_ |= is_record(term) || term.form == Term::Form::attribute ||
                   (term.form == Term::Form::record_function && term.record_function != RecordFunction::key) ||
                   (term.routine && term.routine->needs_record);
    mutates_ |= term.mutates;
    Term copy = term;
    for (Term& argument : copy.arguments) {
      // No edit changes a geometry.
      if (!is_record(argument) || !reads_only_geometry(term)) argument = rewritten(argument);
    }
    return copy;
  }

  /// Writes the edits of a term that gives the record.
  void add_edits(const Term& term, const Span& statement, Actions& out) {
    if (is_record(term)) return;
    add_edits(term.arguments[0], statement, out);
    const std::string name = *fixed_text(term.arguments[1]);
    if (term.calls("ATTR_PUT")) {
      out.push_back({Action::Form::assign, statement, variable_for(name), {}, {}, {rewritten(term.arguments[2])}});
      if (!std::ranges::contains(layout_->names, name)) layout_->names.push_back(name);
      layout_->moved.insert(name);
    } else {
      std::erase(layout_->names, name);
      layout_->moved.erase(name);
    }
    out.push_back({.form = Action::Form::evaluate, .span = statement, .terms = {record_check(term.span)}});
    has_failed_ |= layout_->is_yielded;
    ++edits_;
  }

  void add_yield(const Action& yield, Actions& out) {
    add_edits(yield.terms[1], yield.span, out);
    const Term record{.form = Term::Form::variable, .span = yield.span, .name = fetch_.name};
    const Term key = rewritten(yield.terms[0]);
    const auto yield_of = [&](const Term& term) {
      return Action{.form = Action::Form::yield, .span = yield.span, .terms = {key, term}};
    };
    std::vector<Value> names;
    std::vector<Term> values;
    for (const std::string& name : layout_->names) {
      names.emplace_back(std::string_view(name));
      values.push_back(value_of(*layout_, name, yield.span));
    }
    const Term made = builtin_term(
        environment_, "COLUMNAR_MAKE",
        {{.value = Value::array(std::move(names))}, builtin_term(environment_, "ARR_MAKE", std::move(values))});
    out.push_back({.form = Action::Form::branch,
                   .span = yield.span,
                   .terms = {operation(Operator::is_null, {record})},
                   .body = {yield_of({})},
                   .otherwise = {yield_of(has_geometry_ ? with_other_attributes(record, made) : made)}});
    layout_->is_yielded = true;
  }

  /// Ends a branch by moving to variables what the other branch has there.
  static void catch_up(Actions& branch, const Layout& own, const Layout& other, const Span& span) {
    for (const std::string& name : other.moved) {
      if (!own.moved.contains(name))
        branch.push_back({Action::Form::assign, span, variable_for(name), {}, {}, {value_of(own, name, span)}});
    }
  }

  void rewrite_branches(const Action& action, Action& copy) {
    std::optional<Layout> first = layout_;
    copy.body = rewritten(action.body);
    std::swap(first, layout_);
    copy.otherwise = rewritten(action.otherwise);
    if (ends_partition(copy.body)) return;
    if (ends_partition(copy.otherwise)) {
      layout_ = std::move(first);
    } else if (!first || !layout_ || first->names != layout_->names) {
      layout_.reset();
    } else {
      catch_up(copy.body, *first, *layout_, action.span);
      catch_up(copy.otherwise, *layout_, *first, action.span);
      layout_->moved.merge(first->moved);
      layout_->is_yielded |= first->is_yielded;
    }
  }

  void rewrite(const Action& action, Actions& out) {
    using enum Action::Form;
    const bool keeps_record = action.form == evaluate || (action.form == assign && action.name == fetch_.name);
    if (keeps_record && gives_record(action.terms[0])) return add_edits(action.terms[0], action.span, out);
    if (action.form == yield && gives_record(action.terms[1])) return add_yield(action, out);
    if (&action == &fetch_) {
      layout_ = {.names = fetched_names_};
    } else {
      has_failed_ |= action.form == fetch || action.name == fetch_.name || fixed_texts_.contains(action.name);
    }
    Action copy{action.form, action.span, action.name, action.key_name, action.severity};
    for (const Term& term : action.terms) copy.terms.push_back(rewritten(term));
    const std::size_t edits_before = edits_;
    if (action.form == branch || action.form == loop) rewrite_branches(action, copy);
    has_failed_ |= action.form == loop && edits_ != edits_before;
    out.push_back(std::move(copy));
  }

  const Environment& environment_;
  const Action& fetch_;
  std::vector<std::string> fetched_names_;
  /// The parameters that are texts and never change, and so can name an attribute.
  std::map<std::string, std::string> fixed_texts_;
  bool has_geometry_;
  /// Empty where it is not known, as before the FETCH.
  std::optional<Layout> layout_;
  std::size_t edits_ = 0;
  bool has_failed_ = false;
  bool mutates_ = false;
};

}  // namespace

std::optional<Routine> with_edits_in_variables(const Environment& environment, const Routine& transform,
                                               const Stream& source, RecordType into,
                                               const std::vector<std::pair<std::string, Value>>& variables) {
  const auto fetch = std::ranges::find(transform.body, Action::Form::fetch, &Action::form);
  if (!transform.mutates || fetch == transform.body.end() || fetch->name.empty()) return std::nullopt;
  const bool has_plain_names = source.type == RecordType::columnar || is_spatial(source.type);
  if (!has_plain_names || into != source.type || !source.attributes || source.record) return std::nullopt;
  std::map<std::string, std::string> fixed_texts;
  for (const auto& [name, value] : variables) {
    const bool may_change =
        transform.assigned.contains(name) || name == fetch->name || name == fetch->key_name || name == "NOTFOUND";
    if (value.is_string() && !may_change) fixed_texts[name] = value.as_string();
  }
  EditRewriter rewriter(environment, *fetch, source.attribute_names(), std::move(fixed_texts), is_spatial(into));
  Routine result = transform;
  result.body = rewriter.rewritten(transform.body);
  result.mutates = rewriter.still_mutates();
  return rewriter.has_succeeded() ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace galley::tdl
