#include <algorithm>
#include <ranges>

#include "functions/json_fields.h"
#include "optimizer/optimizer.h"
#include "optimizer/value_graph.h"
#include "plan/body.h"

namespace galley {
namespace {

using Index = ValueGraph::Index;
using Role = ValueGraph::Vertex::Role;

/// Whether the node can be part of a run. Random steps cannot: what a row draws depends on the rows that reach the
/// step.
bool is_movable(const Node& node) { return (node.as<op::Filter>() || node.as<op::Project>()) && !is_random(node.op); }

bool changes_objects(const Node& node) {
  const auto* transform = node.as<op::Transform>();
  return (transform && transform->body->mutates) ||
         std::ranges::any_of(node.inputs, [](const Rel& input) { return changes_objects(*input); });
}

/// Lays a run of Filters and Projects out anew. The conditions keep their order, and each is a stage; the outputs are
/// the last stage. A value is computed in the first stage that needs it, so never for more rows than before.
class RunBuilder {
 public:
  /// `steps` are from the last to the first.
  RunBuilder(const std::vector<Rel>& steps, Rel input, bool objects_are_changed)
      : graph_(objects_are_changed), columns_(steps.front()->columns), plan_(std::move(input)) {
    for (const Rel& step : steps | std::views::reverse) add(*step);
    for (const Column& column : columns_) outputs_.push_back(graph_.add(reference(column)));
    find_uses();
  }

  Rel build() {
    std::vector<std::vector<Index>> stages(conditions_.size() + 1);
    for (Index index = 0; index < graph_.size(); ++index) {
      if (uses_[index].count > 0) stages[uses_[index].stage].push_back(index);
    }
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      for (const Index index : stages[stage]) compute(index);
      if (stage == conditions_.size()) break;
      flush();
      plan_ = extend(plan_, op::Filter{uses_[conditions_[stage]].expr});
    }
    for (const auto& [column, index] : std::views::zip(columns_, outputs_)) {
      const ExprPtr& expr = uses_[index].expr;
      if (!expr->is_column() || expr->column != column.id) definitions_.push_back({column, expr});
    }
    flush();
    return select(plan_, columns_);
  }

 private:
  struct Use {
    std::size_t count = 0;
    std::size_t stage = std::numeric_limits<std::size_t>::max();
    /// How to get the value, once its stage has come.
    ExprPtr expr;
    /// For a document, the paths that are read.
    std::vector<Index> paths;
  };

  void add(const Node& step) {
    if (const auto* filter = step.as<op::Filter>()) {
      const Index condition = graph_.add(filter->condition);
      const Value& value = graph_[condition].expr->value;
      if (value.tag() != Value::Tag::boolean || !value.as_bool()) conditions_.push_back(condition);
      return;
    }
    for (const auto& [column, expr] : step.as<op::Project>()->definitions) graph_.define(column.id, graph_.add(expr));
  }

  void find_uses() {
    uses_.resize(graph_.size());
    const auto use = [&](Index index, std::size_t stage) {
      ++uses_[index].count;
      uses_[index].stage = std::min(uses_[index].stage, stage);
    };
    for (std::size_t stage = 0; stage < conditions_.size(); ++stage) use(conditions_[stage], stage);
    for (const Index output : outputs_) use(output, conditions_.size());
    for (Index index = graph_.size(); index-- > 0;) {
      if (uses_[index].count == 0) continue;
      for (const Index argument : graph_[index].arguments) use(argument, uses_[index].stage);
      if (graph_[index].role == Role::json_path) uses_[graph_[index].arguments[0]].paths.push_back(index);
    }
  }

  void compute(Index index) {
    // Steps that were merged can add up to any depth.
    constexpr std::uint32_t deepest = 64;
    const ValueGraph::Vertex& vertex = graph_[index];
    if (vertex.role == Role::json_document) return unpack(index);
    if (vertex.role == Role::json_path) return;
    ExprPtr expr = vertex.expr;
    if (expr->is_call()) {
      std::vector<ExprPtr> arguments;
      arguments.reserve(vertex.arguments.size());
      for (const Index argument : vertex.arguments) arguments.push_back(uses_[argument].expr);
      expr = with_arguments(*expr, std::move(arguments));
      if (uses_[index].count > 1 || (expr->depth > deepest && !vertex.is_guarded)) expr = as_column(expr);
    }
    uses_[index].expr = expr;
  }

  void unpack(Index document) {
    const ExprPtr text = as_column(uses_[graph_[document].arguments[0]].expr);
    op::Unpack unpack{.parser = json_fields(), .text = text->column, .span = graph_[document].expr->span};
    for (const Index path : uses_[document].paths | std::views::reverse) {
      const std::string name(graph_[path].expr->value.as_string());
      unpack.fields.push_back({new_column(name, unpack.parser->type), name});
      uses_[path].expr = reference(unpack.fields.back().column);
    }
    flush();
    plan_ = extend(plan_, std::move(unpack));
  }

  ExprPtr as_column(const ExprPtr& expr) {
    if (expr->is_column()) return expr;
    definitions_.push_back({new_column("shared", expr->type), expr});
    return reference(definitions_.back().column);
  }

  void flush() {
    if (!definitions_.empty()) plan_ = extend(plan_, op::Project{std::exchange(definitions_, {})});
  }

  ValueGraph graph_;
  std::vector<Column> columns_;
  std::vector<Index> conditions_;
  std::vector<Index> outputs_;
  std::vector<Use> uses_;
  std::vector<op::Definition> definitions_;
  Rel plan_;
};

Rel share(const Rel& node, bool objects_are_changed) {
  std::vector<Rel> steps;
  Rel input = node;
  for (; is_movable(*input); input = input->input()) steps.push_back(input);
  if (!steps.empty()) return RunBuilder(steps, share(input, objects_are_changed), objects_are_changed).build();
  std::vector<Rel> inputs;
  inputs.reserve(node->inputs.size());
  for (const Rel& below : node->inputs) inputs.push_back(share(below, objects_are_changed));
  return with_inputs(node, std::move(inputs));
}

}  // namespace

Rel share_expressions(const Rel& plan, bool results_may_change) {
  return share(plan, results_may_change || changes_objects(*plan));
}

}  // namespace galley
