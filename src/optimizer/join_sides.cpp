#include "optimizer/join_sides.h"

#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

/// Computes a column as low in a plan's joins as can be, where it does not hinder their reordering.
Rel with_definition(const Rel& plan, const op::Definition& definition) {
  const auto* pairs = plan->as<op::Join>();
  const bool is_open = is_safe(definition.expr) && !is_random(plan->op) &&
                       (plan->as<op::Filter>() || (pairs && !pairs->keeps_order && !pairs->keeps_unmatched_right()));
  for (std::size_t side = 0; is_open && side < (pairs && pairs->kind == op::Join::Kind::inner ? 2 : 1); ++side) {
    if (!reads_only(*definition.expr, ids_of(plan->inputs[side]->columns))) continue;
    std::vector<Rel> inputs = plan->inputs;
    inputs[side] = with_definition(inputs[side], definition);
    return rebuilt(plan->op, std::move(inputs));
  }
  return extend(plan, op::Project{{definition}});
}

}  // namespace

Column column_on(Rel& side, ExprPtr value, std::string name) {
  while (value->means(Meaning::relabel)) value = value->arguments[0];
  if (value->is_column()) return {value->column, std::move(name), value->type};
  const op::Definition definition{new_column(std::move(name), value->type), value};
  side = with_definition(side, definition);
  return definition.column;
}

ExprPtr guarded(const ExprPtr& value, const Conditions& earlier, const Rel& side) {
  const ColumnSet columns = ids_of(side->columns);
  Conditions guards;
  for (const ExprPtr& test : earlier) {
    if (reads_only(*test, columns)) guards.push_back(two_valued(test));
  }
  return value->may_fail && !guards.empty() ? only_if(all_of(guards), value) : value;
}

void apply_own_tests(Rel& side, Conditions& tests) {
  const ColumnSet columns = ids_of(side->columns);
  side = filter(side, take_if(tests, [&](const ExprPtr& test) { return reads_only(*test, columns); }));
}

}  // namespace galley
