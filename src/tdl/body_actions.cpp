// The statements and calls of a body.
#include <ranges>

#include "base/error.h"
#include "functions/operators.h"
#include "operations/coercions.h"
#include "tdl/body_compiler.h"

namespace galley::tdl {
namespace {

using Op = Instruction::Code;
using ActionForm = Action::Form;

/// A loop of at most this many rounds and instructions is worth writing out in native code.
constexpr std::int64_t most_brief_rounds = 32;
constexpr std::uint32_t most_brief_instructions = 64;

ExprPtr long_constant(std::int64_t value) { return constant(Value(value)); }

ExprPtr either(const ExprPtr& condition, const ExprPtr& yes, const ExprPtr& no) {
  return or_else(call(kernels::when(yes->type.kind), {condition, yes}), no);
}

}  // namespace

BodyCompiler::BodyCompiler(Environment& environment, const Stream* stream, std::set<std::string> assigned, bool mutates)
    : environment_(environment),
      // At script level the script goes on with the result, and may change it.
      inference_(mutates || !stream, builtin("ARR_MAKE")),
      scopes_(environment, inference_, std::move(assigned), stream != nullptr) {
  if (stream) input_.emplace(inference_, *stream);
}

Body BodyCompiler::compile(const std::function<void()>& write) {
  while (inference_.has_changed()) {
    inference_.start_round();
    scopes_.start_round();
    if (input_) input_->start_round();
    terms_ = 0;
    write();
  }
  Body body = std::move(code().body());
  body.per_record = input_.has_value();
  if (input_) {
    input_->parse_numbers_ahead(body);
    for (const NamedExpr& input : input_->inputs()) body.inputs.push_back(input.expr->type.kind);
  }
  return body;
}

Operand BodyCompiler::lower_call(const Routine& function, const std::vector<Operand>& arguments, const Span& span) {
  std::vector<Operand> values;
  values.reserve(arguments.size());
  for (const Operand& argument : arguments) values.push_back(scopes_.settled(argument));

  const ScopeNames names = names_in(function.body);
  const Span statement = code().span;
  const Call outer = std::exchange(call_, {&inference_.next_slot(), {}, std::make_shared<const Span>(span)});
  scopes_.open(function.scope.get());
  for (auto&& [parameter, value] : std::views::zip(function.parameters, values)) {
    if (parameter.fallback && value.expr->type.nullable) {
      const Operand given = inference_.built(value);
      const Operand fallback = scopes_.given(*parameter.fallback);
      value = inference_.of(or_else(given.expr, fallback.expr), given.sites | fallback.sites);
    }
    scopes_.bind(parameter.name, value, names);
  }
  if (!function.key_name.empty()) scopes_.bind(function.key_name, input_->key(), names);
  if (!function.record_name.empty()) scopes_.bind(function.record_name, input_->record(), names);
  scopes_.declare(names);

  Operand result;
  if (function.is_formula) {
    result = lower(function.body[0].terms[0]);
  } else {
    lower(function.body);
    const ExprPtr message =
        constant(Value(std::string_view(formatted("the function {} has ended without RETURN", function.name))));
    code().add({.code = Op::fail, .operands = {code().evaluate(message)}, .span = in_call(function.span)});
    for (const std::uint32_t jump : call_.returns) code().land(jump);
    result = inference_.read(*call_.result, true);
  }
  scopes_.close();
  call_ = outer;
  code().span = statement;
  return result;
}

void BodyCompiler::lower_pass(const std::vector<Action>& actions, Yield yield) {
  yield_ = std::move(yield);
  lower(actions);
}

void BodyCompiler::lower(const std::vector<Action>& actions) {
  for (const Action& action : actions) {
    code().span = in_call(action.span);
    lower(action);
  }
}

void BodyCompiler::lower(const Action& action) {
  switch (action.form) {
    case ActionForm::assign:
      return scopes_.assign(action.name, lower(action.terms[0]));
    case ActionForm::evaluate:
      scopes_.settled(lower(action.terms[0]));
      return;
    case ActionForm::raise: {
      const ExprPtr message = code().folded(as_word(inference_.built(lower(action.terms[0])).expr));
      const Op op = action.severity == Raise::Severity::info      ? Op::print
                    : action.severity == Raise::Severity::warning ? Op::warn
                                                                  : Op::fail;
      code().add({.code = op, .operands = {code().evaluate(message)}});
      return;
    }
    case ActionForm::branch:
      return lower_branch(action);
    case ActionForm::loop:
      return action.terms[0].calls("ARR_RANGE") ? lower_range_loop(action, action.terms[0]) : lower_loop(action);
    case ActionForm::give:
      if (action.terms.empty()) {
        code().add({.code = Op::stop});
        return;
      }
      {
        const Operand value = lower(action.terms[0]);
        inference_.assign(*call_.result, value);
      }
      return call_.returns.push_back(code().jump());
    case ActionForm::fetch:
      return lower_fetch(action);
    case ActionForm::yield: {
      const Operand record = scopes_.settled(lower(action.terms[1]));
      return yield_(inference_.built(lower(action.terms[0])), record);
    }
  }
}

// Both branches are written even if the condition is constant, so that every round meets the same variables.
void BodyCompiler::lower_branch(const Action& branch) {
  const std::optional<std::uint32_t> if_false =
      code().jump_unless(as_truth(inference_.built(lower(branch.terms[0])).expr));
  lower(branch.body);
  const std::optional<std::uint32_t> done = branch.otherwise.empty() ? std::nullopt : std::optional(code().jump());
  code().land(if_false);
  lower(branch.otherwise);
  code().land(done);
}

void BodyCompiler::lower_loop(const Action& loop) {
  const Span span = in_call(loop.terms[0].span);
  // The loop goes on over the same array even if its variable is assigned.
  const Operand array = inference_.settled(inference_.built(lower(loop.terms[0])), [](Register) { return true; });
  const ExprPtr length = call_converting(builtin("ARR_LENGTH"), {array.expr}, span);
  const ExprPtr last = scopes_
                           .settled(inference_.of(call(kernels::arithmetic(kernels::Arithmetic::subtract, Kind::int64),
                                                       {cast_number(length, Kind::int64), long_constant(1)})))
                           .expr;
  const std::optional<std::uint32_t> if_empty = code().jump_unless(
      call(kernels::compare(kernels::Order::greater_or_equal, Kind::int64), {last, long_constant(0)}));
  lower_rounds(loop, long_constant(0), last, long_constant(1), [&](const ExprPtr& index) {
    return element_of(array, call_converting(builtin("ARR_ITEM"), {array.expr, index}, span));
  });
  const std::uint32_t done = code().jump();
  code().land(if_empty);
  lower(loop.otherwise);
  code().land(done);
}

// The array is never built, and so has no limit. It is never empty either.
void BodyCompiler::lower_range_loop(const Action& loop, const Term& range) {
  std::vector<Operand> operands = lower_all(range.arguments);
  const bool can_start = !operands[0].is_null() && !operands[1].is_null();
  const auto keep = [&](const ExprPtr& value) {
    return inference_.settled(inference_.of(value), [](Register) { return true; }).expr;
  };
  std::vector<ExprPtr> bounds = built(operands);
  for (ExprPtr& bound : bounds) bound = keep(as_required_number(bound, true, in_call(range.span)));
  const ExprPtr first = keep(cast_number(bounds[0], Kind::int64));
  const ExprPtr last = keep(cast_number(bounds[1], Kind::int64));
  const ExprPtr counts_up = call(kernels::compare(kernels::Order::less_or_equal, Kind::int64), {first, last});
  const Kind a = bounds[0]->type.kind;
  const Kind b = bounds[1]->type.kind;
  const ExprPtr are_integers =
      keep(call(kernels::are_integers(), {widened(bounds[0], Kind::number), widened(bounds[1], Kind::number)}));
  lower_rounds(loop, first, last, keep(either(counts_up, long_constant(1), long_constant(-1))),
               [&](const ExprPtr& counter) {
                 if (!can_start) return Inference::null();
                 if (a == Kind::int32 && b == Kind::int32) return inference_.of(cast_number(counter, Kind::int32));
                 if (a != Kind::number && b != Kind::number) return inference_.of(counter);
                 return inference_.of(either(are_integers, cast_number(counter, Kind::int32), counter));
               });
  const std::uint32_t done = code().jump();
  lower(loop.otherwise);
  code().land(done);
}

void BodyCompiler::lower_rounds(const Action& loop, const ExprPtr& first, const ExprPtr& last, const ExprPtr& step,
                                const std::function<Operand(const ExprPtr&)>& element) {
  const Span span = code().span;
  const ScopeNames names = names_in(loop.body);
  const ExprPtr counter = BodyBuilder::read(code().add_register(Kind::int64), {Kind::int64, false});
  code().evaluate_into(counter->column, first);
  scopes_.open();
  // The loop's own variable is bound anew in each round.
  ScopeNames others = names;
  for (std::set<std::string>* set : {&others.own, &others.assigned, &others.fetched}) set->erase(loop.name);
  scopes_.declare(others);

  const std::uint32_t start = code().here();
  const std::size_t loops_before = loops_++;
  ++loop_depth_;
  scopes_.bind(loop.name, element(counter), names);
  lower(loop.body);
  --loop_depth_;

  code().span = span;
  const auto done =
      code().jump_unless(call(kernels::logical_not(), {call(kernels::equal(Kind::int64), {counter, last})}));
  code().evaluate_into(counter->column,
                       call(kernels::arithmetic(kernels::Arithmetic::add, Kind::int64), {counter, step}));
  const auto is_small = [](const ExprPtr& bound) {
    return bound->is_constant() && std::abs(bound->value.as_number().to_double()) < 1e9;
  };
  const bool is_brief = loops_ == loops_before + 1 && names.fetched.empty() &&
                        code().here() - start <= most_brief_instructions && is_small(first) && is_small(last) &&
                        std::abs(last->value.as_long() - first->value.as_long()) < most_brief_rounds;
  using enum Instruction::Loop;
  code().add({.code = Op::repeat, .target = start, .loop = is_brief ? brief : loop_depth_ < 2 ? outer : inner});
  code().land(done);
  scopes_.close();
}

void BodyCompiler::lower_fetch(const Action& fetch) {
  const auto slot = [&](const std::string& name) { return name.empty() ? nullptr : &scopes_.fetched(name); };
  input_->fetch(*slot("NOTFOUND"), fetch.key_name == fetch.name ? nullptr : slot(fetch.key_name), slot(fetch.name));
}

}  // namespace galley::tdl
