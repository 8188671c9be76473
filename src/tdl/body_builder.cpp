#include "tdl/body_builder.h"

#include <algorithm>

#include "base/error.h"
#include "eval/evaluator.h"
#include "functions/operators.h"
#include "operations/coercions.h"
#include "plan/number_uses.h"

namespace galley::tdl {
namespace {

using Op = Instruction::Code;

constexpr std::size_t max_instructions = 200'000;

/// A register holds a value of a narrower kind as it is.
ExprPtr without_widening(const ExprPtr& expr) {
  const bool may_widen = expr->arguments.size() == 1 &&
                         (expr->function->result.kind == Kind::any ||
                          (expr->function->result.kind == Kind::number && is_numeric(expr->arguments[0]->type.kind)));
  return may_widen && expr->calls(kernels::widen(expr->arguments[0]->type.kind, expr->function->result.kind))
             ? without_widening(expr->arguments[0])
             : expr;
}

ExprPtr changed(const ExprPtr& expr, auto change) {
  Expr copy = *expr;
  change(copy);
  return std::make_shared<const Expr>(std::move(copy));
}

}  // namespace

BodyBuilder::BodyBuilder(bool mutates) {
  body_.mutates = mutates;
  body_.partition = add_register(Kind::int32);
}

Register BodyBuilder::add_register(Kind kind, Value initial) {
  body_.registers.push_back({kind, std::move(initial)});
  return static_cast<Register>(body_.registers.size() - 1);
}

ExprPtr BodyBuilder::folded(const ExprPtr& expr) {
  if (!expr->is_call() || folded_.contains(expr)) return expr;
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(folded(argument));
  return *folded_.insert(fold_call(with_arguments(*expr, std::move(arguments)))).first;
}

ExprPtr BodyBuilder::fold_call(const ExprPtr& expr) {
  const Function& function = *expr->function;
  for (std::size_t i = 0; i < expr->arguments.size(); ++i) {
    const bool gives_null = !function.parameter(i).takes_null || (i == 1 && expr->calls(kernels::when(Kind::any)));
    if (!gives_null || !is_null_constant(expr->arguments[i])) continue;
    for (const ExprPtr& argument : expr->arguments) unless_skippable(argument);
    return constant(Value(), expr->type.kind);
  }
  if (function.effect >= Effect::random || !std::ranges::all_of(expr->arguments, &Expr::is_constant)) return expr;
  if (uses_doubtful_constant(*expr)) return expr;
  try {
    const Value value = galley::evaluate(expr);
    if (!body_.mutates || !value.is_object()) return constant(value, expr->type.kind);
    // Each evaluation must make a new one, but now it is known that none fails.
    return changed(expr, [](Expr& call) { call.may_fail = false; });
  } catch (const Error&) {
    // It must fail only if the run gets this far.
    return expr;
  }
}

ExprPtr BodyBuilder::narrowed(const ExprPtr& expr, Kind kind) {
  return *folded_.insert(changed(expr, [kind](Expr& copy) { copy.type.kind = kind; })).first;
}

Register BodyBuilder::evaluate(const ExprPtr& wide) {
  const ExprPtr expr = without_widening(wide);
  if (expr->is_column()) return expr->column;
  const Register result = add_register(expr->type.kind, expr->value);
  body_.registers[result].is_constant = expr->is_constant();
  if (expr->is_call()) evaluate_into(result, expr);
  return result;
}

void BodyBuilder::evaluate_into(Register result, const ExprPtr& wide) {
  const ExprPtr expr = without_widening(wide);
  if (!expr->is_call()) {
    if (const Register from = evaluate(expr); from != result)
      add({.code = Op::move, .results = {result}, .operands = {from}});
  } else if (expr->calls(kernels::otherwise(expr->function->result.kind))) {
    evaluate_otherwise(result, expr->arguments[0], expr->arguments[1]);
  } else if (expr->calls(kernels::when(expr->function->result.kind))) {
    evaluate_when(result, expr->arguments[0], expr->arguments[1]);
  } else {
    evaluate_call(result, *expr);
  }
}

void BodyBuilder::evaluate_call(Register result, const Expr& expr) {
  Instruction instruction{.code = Op::call, .results = {result}, .function = expr.function, .span = expr.span};
  std::vector<Register>& operands = instruction.operands;
  const std::size_t outer_guards = guards_.size();
  const bool was_probing = is_probing_;
  for (const ExprPtr& argument : expr.arguments) {
    if (!uses_always_count(expr, operands.size()) && has_number_use(*argument)) {
      if (operands.empty()) {
        is_probing_ = true;
      } else if (uses_count(expr, operands.size(), Value(true))) {
        guards_.push_back(operands[0]);
      } else {
        guards_.push_back(evaluate(call(kernels::logical_not(), {read(operands[0], expr.arguments[0]->type)})));
      }
    }
    operands.push_back(evaluate(argument));
  }
  guards_.resize(outer_guards);
  is_probing_ = was_probing;
  if (is_number_use(expr) && is_probing_) {
    instruction.function = kernels::number(expr.function->parameter(0).kind);
  } else if (is_number_use(expr)) {
    operands.append_range(guards_);
  }
  add(std::move(instruction));
}

ExprPtr BodyBuilder::unless_skippable(const ExprPtr& operand) {
  return operand->may_fail ? read(evaluate(operand), operand->type) : operand;
}

void BodyBuilder::evaluate_otherwise(Register result, const ExprPtr& first, ExprPtr second) {
  const Register tested = evaluate(first);
  second = unless_skippable(second);
  const std::uint32_t if_present = add({.code = Op::jump_unless_null, .operands = {tested}});
  evaluate_into(result, second);
  if (tested == result) return land(if_present);
  const std::uint32_t done = jump();
  land(if_present);
  evaluate_into(result, read(tested, first->type));
  land(done);
}

void BodyBuilder::evaluate_when(Register result, const ExprPtr& condition, ExprPtr value) {
  const Register tested = evaluate(condition);
  value = unless_skippable(value);
  const std::optional<std::uint32_t> if_false = jump_unless(read(tested, condition->type));
  evaluate_into(result, value);
  const std::uint32_t done = jump();
  land(if_false);
  evaluate_into(result, constant(Value(), body_.registers[result].kind));
  land(done);
}

std::uint32_t BodyBuilder::add(Instruction instruction) {
  if (body_.code.size() == max_instructions) {
    throw Error(Code::limit, "with all its calls written out, this is more than {} instructions", max_instructions);
  }
  if (!instruction.span) instruction.span = span;
  body_.code.push_back(std::move(instruction));
  return here() - 1;
}

std::optional<std::uint32_t> BodyBuilder::jump_unless(const ExprPtr& unfolded) {
  const ExprPtr condition = folded(unfolded);
  if (!condition->is_constant()) return add({.code = Op::jump_unless, .operands = {evaluate(condition)}});
  return condition->value.is_null() || !condition->value.as_bool() ? std::optional(jump()) : std::nullopt;
}

void BodyBuilder::land(std::optional<std::uint32_t> jump) {
  if (jump) body_.code[*jump].target = here();
}

}  // namespace galley::tdl
