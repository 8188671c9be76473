#include <map>
#include <ranges>

#include "functions/sql_geometry.h"
#include "optimizer/conditions.h"
#include "optimizer/optimizer.h"
#include "optimizer/ranges.h"
#include "optimizer/spatial_calls.h"

namespace galley {
namespace {

/// Whether an error of the step is best explained by the place of its row in the input. That of arithmetic shows its
/// numbers, and to carry origins for it would slow every query.
bool needs_origins(const Node& node) {
  bool reads_input = false;
  with_expressions(node.op, [&](const ExprPtr& expr) {
    rewrite(expr, [&](const ExprPtr& part) {
      const auto is_text = [](const ExprPtr& argument) {
        return argument->type.kind >= Kind::string && !argument->is_constant();
      };
      const bool fails_itself = part->is_call() && part->function->effect == Effect::may_fail;
      // Points and H3 cells are strings too.
      const bool checks_place = part->type.kind == Kind::string || part->calls(kernels::checked_latitude());
      reads_input |= fails_itself && (!part->type.sql || checks_place || std::ranges::any_of(part->arguments, is_text));
      return part;
    });
    return expr;
  });
  // TDL's table functions read records, while SQL's only take values apart.
  const auto* generate = node.as<op::Generate>();
  reads_input |= generate && generate->span && !generate->outputs.empty() && !generate->outputs.front().type.sql;
  return reads_input || node.as<op::Sorted>() || node.as<op::Unpack>() || node.as<op::Transform>();
}

/// Takes the tests that the scan can do. Those of the same fields become one, for a reader to put to a dictionary.
Rel with_tests(const Rel& node, op::Scan scan, Conditions& tests) {
  const bool deals = has_column(*node, scan.partition.id) && scan.partitions > 1;
  if (deals || !scan.source->metadata().applies_filters) return node;
  scan.boxes.append_range(boxes_of(tests, scan));
  ColumnSet fields;
  for (const op::Scan::Field& field : scan.fields) fields.insert(field.column.id);
  const Conditions taken = take_if(tests, [&](const ExprPtr& test) {
    return is_safe(test) && reads_only(*test, fields) && reads_any(*test, fields);
  });
  std::map<std::vector<ColumnId>, Conditions> by_fields;
  for (const ExprPtr& test : taken) {
    ColumnSet read;
    add_columns_of(*test, read);
    std::vector<ColumnId> sorted(std::from_range, read);
    std::ranges::sort(sorted);
    by_fields[sorted].push_back(test);
  }
  for (const Conditions& same : by_fields | std::views::values) scan.conditions.push_back(all_of(same));
  for (const auto& [column, least, greatest] : ranges_of(taken)) {
    const auto field =
        std::ranges::find(scan.fields, column, [](const op::Scan::Field& other) { return other.column.id; });
    scan.ranges.push_back({field->place, ValueSet({{least, greatest}})});
  }
  return make_node(std::move(scan), {}, node->columns);
}

Rel filter_in_turn(Rel input, Conditions tests) {
  // A few tests on all rows cost less than a copy of the survivors after each.
  constexpr std::size_t tests_at_once = 4;
  const Conditions safe = take_if(tests, is_safe);
  for (const auto& some : safe | std::views::chunk(tests_at_once)) input = filter(input, {std::from_range, some});
  for (const ExprPtr& test : tests) input = filter(input, {test});
  return input;
}

Rel place(const Rel& node, bool wants_origins) {
  // Only TDL's groups have origins: those of their first rows.
  const auto* groups = node->as<op::Aggregate>();
  wants_origins = (wants_origins && (!groups || groups->keeps_order)) || needs_origins(*node);
  std::vector<Rel> inputs = node->inputs;
  for (Rel& input : inputs) input = place(input, wants_origins);
  Operator op = node->op;
  if (auto* scan = std::get_if<op::Scan>(&op)) scan->wants_origins = wants_origins;
  if (auto* join = std::get_if<op::Join>(&op); join && join->condition && join->condition->may_fail && !join->mark) {
    // AND goes on after a NULL.
    Conditions tests = conjuncts_of(join->condition);
    std::transform(tests.begin(), tests.end() - 1, tests.begin(), two_valued);
    join->condition = all_of(tests);
  }
  const auto* tested = node->as<op::Filter>();
  if (!tested || tested->condition->is_random) return make_node(std::move(op), std::move(inputs), node->columns);
  Conditions tests = tests_of(*tested);
  if (const auto* scan = inputs[0]->as<op::Scan>()) inputs[0] = with_tests(inputs[0], *scan, tests);
  return select(filter_in_turn(inputs[0], std::move(tests)), node->columns);
}

}  // namespace

Rel place_tests(const Rel& plan, bool wants_origins) { return place(plan, wants_origins); }

}  // namespace galley
