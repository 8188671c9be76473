#include "optimizer/value_graph.h"

#include <algorithm>

#include "base/error.h"
#include "data/path.h"
#include "data/value_text.h"
#include "eval/evaluator.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "plan/number_uses.h"

namespace galley {

ValueGraph::Index ValueGraph::add(const ExprPtr& expr, bool is_guarded, bool may_be_excused) {
  if (expr->is_constant()) return add_constant(expr);
  if (expr->is_column()) {
    const auto [known, is_new] = columns_.try_emplace(expr->column, size());
    if (is_new) append({.expr = expr});
    return known->second;
  }
  std::vector<Index> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) {
    arguments.push_back(add(argument, is_guarded || (is_lazy(expr->meaning()) && !arguments.empty()),
                            may_be_excused || !uses_always_count(*expr, arguments.size())));
  }
  if (is_number_use(*expr) && !(is_guarded && expr->may_fail))
    return add_number_use(expr, arguments.back(), may_be_excused);
  if (is_guarded && expr->may_fail)
    return append({.expr = expr, .arguments = std::move(arguments), .is_guarded = true});
  return add_call(expr, std::move(arguments));
}

ValueGraph::Index ValueGraph::add_constant(const ExprPtr& expr) {
  if (expr->value.is_object()) return intern(expr->value.identity(), {.expr = expr});
  const std::string spelling = formatted("{} {}", type_name(expr->value.tag()), text_of(expr->value));
  const auto [known, is_new] = constants_.try_emplace({expr->type.kind, expr->type.sql, spelling}, size());
  if (is_new) append({.expr = expr});
  return known->second;
}

ValueGraph::Index ValueGraph::add_call(const ExprPtr& expr, std::vector<Index> arguments) {
  if (expr->calls(kernels::at_path()) && is_constant(arguments[1])) {
    const Vertex record = vertices_[arguments[0]];
    const ExprPtr path = vertices_[arguments[1]].expr;
    if (record.expr->calls(kernels::parse_json()) && Path::is_valid(path->value.as_string())) {
      const Index document = intern(nullptr, {Vertex::Role::json_document, record.expr, record.arguments});
      return intern(expr->function.get(), {Vertex::Role::json_path, path, {document}}, arguments[1]);
    }
  }

  const bool only_boxes =
      arguments.size() == 1 && expr->calls(kernels::widen(expr->arguments[0]->type.kind, Kind::any));
  if (objects_are_changed_ && expr->type.kind == Kind::any && !expr->type.sql && !only_boxes)
    return append({.expr = expr, .arguments = std::move(arguments)});

  if (std::ranges::all_of(arguments, [&](Index argument) { return is_constant(argument); })) {
    std::vector<ExprPtr> constants;
    constants.reserve(arguments.size());
    for (const Index argument : arguments) constants.push_back(vertices_[argument].expr);
    try {
      return add_constant(constant(evaluate(with_arguments(*expr, std::move(constants))), expr->type));
    } catch (const Error&) {
      // It must fail only if a row gets this far.
      return intern(expr->function.get(), {.expr = expr, .arguments = std::move(arguments)});
    }
  }

  if (expr->calls(kernels::member_of()) && is_constant(arguments[1])) {
    const FunctionPtr lookup = kernels::member_of_set(vertices_[arguments[1]].expr->value);
    return intern(expr->function.get(), {.expr = call(lookup, {expr->arguments[0]}), .arguments = {arguments[0]}},
                  arguments[1]);
  }

  return intern(expr->function.get(), {.expr = expr, .arguments = std::move(arguments)});
}

// All uses of a value share its parsing. One that a test may excuse is its own vertex, so that it stays under the test.
ValueGraph::Index ValueGraph::add_number_use(const ExprPtr& use, Index value, bool may_be_excused) {
  const ExprPtr& operand = use->arguments.back();
  const ExprPtr parsing = call(kernels::number(operand->type.kind), {operand});
  const Index number = add_call(parsing, {value});
  if (is_constant(value) && !kernels::is_doubtful_number(vertices_[value].expr->value)) return number;
  const FunctionPtr& function = kernels::use_parsed_number(operand->type.kind);
  Vertex vertex{.expr = call(function, {parsing, operand}, use->span), .arguments = {number, value}};
  const bool is_shared = !may_be_excused || calls_.contains({function.get(), vertex.arguments, 0});
  return intern(function.get(), std::move(vertex), is_shared ? 0 : use->span.begin + 1);
}

bool ValueGraph::is_constant(Index index) const {
  return vertices_[index].role == Vertex::Role::expression && vertices_[index].expr->is_constant();
}

ValueGraph::Index ValueGraph::intern(const void* what, Vertex vertex, Index detail) {
  const auto [known, is_new] = calls_.try_emplace({what, vertex.arguments, detail}, size());
  if (is_new) append(std::move(vertex));
  return known->second;
}

ValueGraph::Index ValueGraph::append(Vertex vertex) {
  vertices_.push_back(std::move(vertex));
  return size() - 1;
}

}  // namespace galley
