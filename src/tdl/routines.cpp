#include "tdl/routines.h"

#include "base/error.h"
#include "plan/node.h"
#include "tdl/binder.h"
#include "tdl/resolver.h"

namespace galley::tdl {
namespace {

using ActionForm = Action::Form;

void add_names(const std::vector<Action>& actions, bool is_own_scope, ScopeNames& names) {
  for (const Action& action : actions) {
    if (action.form == ActionForm::assign) names.assigned.insert(action.name);
    if (action.form == ActionForm::assign && is_own_scope) names.own.insert(action.name);
    if (action.form == ActionForm::fetch && is_own_scope)
      names.fetched.insert({action.name, action.key_name, "NOTFOUND"});

    add_names(action.body, is_own_scope && action.form != ActionForm::loop, names);
    add_names(action.otherwise, is_own_scope, names);
  }
}

class BodyResolver {
 public:
  BodyResolver(Environment& environment, Routine& routine, Context context, std::set<std::string> bound)
      : environment_(environment), routine_(routine), context_(context), late_names_(std::move(bound)) {}

  void resolve(const Block& block) {
    for (const Routine::Parameter& parameter : routine_.parameters) late_names_.insert(parameter.name);
    find_late_names(block);
    std::erase_if(late_names_,
                  [&](const std::string& name) { return environment_.scope()->owner_of(name) != nullptr; });
    routine_.body = actions_of(block, 1);
  }

 private:
  std::string name_of(const std::optional<Name>& name) { return name ? expand(environment_, *name) : ""; }

  void find_late_names(const Block& block) {
    for (const Statement& statement : block) {
      std::visit(Overloaded{
                     [&](const Let& let) { late_names_.insert(name_of(let.variable)); },
                     [&](const Fetch& fetch) {
                       late_names_.insert({name_of(fetch.bindings.key), name_of(fetch.bindings.record)});
                     },
                     [&](const If& branch) {
                       find_late_names(branch.then_body);
                       find_late_names(branch.else_body);
                     },
                     [&](const Loop& loop) {
                       late_names_.insert(name_of(loop.variable));
                       find_late_names(loop.body);
                       find_late_names(loop.else_body);
                     },
                     [](const auto&) {},
                 },
                 statement.node);
    }
  }

  std::vector<Term> terms_of(std::initializer_list<const Expression*> expressions) {
    std::vector<Term> terms;
    for (const Expression* expression : expressions) {
      if (expression) terms.push_back(tdl::resolve(environment_, *expression, context_, late_names_));
    }
    return terms;
  }

  /// Nothing can reach a RANGE that is only looped over, so it need not be built.
  std::vector<Term> elements_of(const Expression& elements) {
    const auto* range = std::get_if<Piece::Range>(&elements.pieces.front().node);
    if (!range || elements.pieces.size() > 1) return terms_of({&elements});
    Term term =
        builtin_term(environment_, "ARR_RANGE", {{.value = Value(range->first)}, {.value = Value(range->last)}});
    term.span = elements.span;
    return {std::move(term)};
  }

  Action action_of(const Statement& statement, std::uint32_t depth) {
    return std::visit(
        Overloaded{
            [&](const Let& let) -> Action {
              const std::string name = name_of(let.variable);
              const bool assigns = let.variable && !is_read_only(name);
              if (assigns) routine_.assigned.insert(name);
              return {.form = assigns ? ActionForm::assign : ActionForm::evaluate,
                      .name = name,
                      .terms = terms_of({&let.value})};
            },
            [&](const Raise& raise) -> Action {
              return {.form = ActionForm::raise, .severity = raise.severity, .terms = terms_of({&raise.message})};
            },
            [&](const If& branch) -> Action {
              return {.form = ActionForm::branch,
                      .terms = terms_of({&branch.condition}),
                      .body = actions_of(branch.then_body, depth + 1),
                      .otherwise = actions_of(branch.else_body, depth + 1)};
            },
            [&](const Loop& loop) -> Action {
              return {.form = ActionForm::loop,
                      .name = name_of(loop.variable),
                      .terms = elements_of(loop.elements),
                      .body = actions_of(loop.body, depth + 1),
                      .otherwise = actions_of(loop.else_body, depth + 1)};
            },
            [&](const Return& give) -> Action {
              return {.form = ActionForm::give, .terms = terms_of({give.value ? &*give.value : nullptr})};
            },
            [&](const Fetch& fetch) -> Action {
              return {.form = ActionForm::fetch,
                      .name = name_of(fetch.bindings.record),
                      .key_name = name_of(fetch.bindings.key)};
            },
            [&](const Yield& yield) -> Action {
              return {.form = ActionForm::yield, .terms = terms_of({&yield.key, &yield.record})};
            },
            [](const auto&) -> Action { throw Error(Code::internal, "internal error: a data statement in a body"); },
        },
        statement.node);
  }

  std::vector<Action> actions_of(const Block& block, std::uint32_t depth) {
    std::vector<Action> actions;
    for (const Statement& statement : block) {
      Action& action = actions.emplace_back(action_of(statement, depth));
      action.span = statement.span;
      for (const Term& term : action.terms) {
        add_assigned(term, routine_.assigned);
        routine_.mutates |= term.mutates;
        routine_.depth = std::max(routine_.depth, depth + term.depth);
      }
    }
    return actions;
  }

  Environment& environment_;
  Routine& routine_;
  Context context_;
  std::set<std::string> late_names_;
};

Routine start_routine(Environment& environment, const Definition& definition) {
  return {.name = expand(environment, definition.name),
          .span = definition.name.span,
          .parameters = resolve_parameters(environment, definition),
          .comment = definition.comment.transform(content_of),
          .scope = environment.scope()};
}

}  // namespace

std::vector<Routine::Parameter> resolve_parameters(Environment& environment, const Definition& definition) {
  std::vector<Routine::Parameter> parameters;
  for (const Parameter& parameter : definition.parameters) {
    std::string name = expand(environment, parameter.name);
    if (is_read_only(name)) throw Error(Code::script, "a parameter cannot be named {}", name).at(parameter.name.span);
    parameters.push_back({std::move(name), parameter.default_value.transform([&](const Expression& fallback) {
                            return parameter_value(environment, fallback);
                          }),
                          parameter.comment.transform(content_of), parameter.default_comment.transform(content_of)});
  }
  return parameters;
}

Routine define_function(Environment& environment, const DefineFunction& function) {
  Routine routine = start_routine(environment, function.definition);
  routine.needs_record = function.record.has_value();
  if (function.record && function.record->key) routine.key_name = expand(environment, *function.record->key);
  if (function.record && function.record->record) routine.record_name = expand(environment, *function.record->record);
  BodyResolver(environment, routine, routine.needs_record ? Context::record : Context::loose,
               {routine.key_name, routine.record_name})
      .resolve(function.definition.body);
  routine.is_formula =
      routine.body.size() == 1 && routine.body[0].form == ActionForm::give && !routine.body[0].terms[0].has_effects;
  return routine;
}

Routine define_transform(Environment& environment, const Definition& definition) {
  Routine routine = start_routine(environment, definition);
  BodyResolver(environment, routine, Context::record,
               {"NOTFOUND", "PARTITION", "ATTRS:Value", "ATTRS:Point", "ATTRS:Polygon", "ATTRS:SegmentedTrack",
                "ATTRS:TrackSegment"})
      .resolve(definition.body);
  return routine;
}

ScopeNames names_in(const std::vector<Action>& actions) {
  ScopeNames names;
  add_names(actions, true, names);
  names.fetched.erase("");
  return names;
}

}  // namespace galley::tdl
