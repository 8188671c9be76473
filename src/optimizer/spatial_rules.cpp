// Rules that make the arguments of a spatial test columns of the two sides of a join, so that an index can serve it.
#include "optimizer/conditions.h"
#include "optimizer/join_sides.h"
#include "optimizer/product.h"
#include "optimizer/rule.h"
#include "plan/spatial_condition.h"

namespace galley {
namespace {

ExprPtr over_columns(const SpatialCondition& spatial, const Conditions& earlier, Rel& left, Rel& right) {
  std::vector<ExprPtr> arguments = spatial.call->arguments;
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    if (!arguments[place]->is_call()) continue;
    Rel& side = spatial.is_left[place] ? left : right;
    arguments[place] = reference(column_on(side, guarded(arguments[place], earlier, side), "spatial"));
  }
  return with_arguments(*spatial.call, std::move(arguments));
}

// Arguments that can fail are moved only where nothing else links the sides, as that would guard them.
Rel find_spatial_arguments(const Match& match, const op::Join& pairs) {
  if (!pairs.condition || pairs.is_lateral || pairs.condition->is_random) return nullptr;
  Rel left = match.left();
  Rel right = match.right();
  Conditions conjuncts = conjuncts_of(pairs.condition);
  for (const bool may_fail : {false, true}) {
    if (may_fail && (!pairs.keys.empty() || indexed_condition(pairs, *left, *right))) break;
    Conditions earlier;
    for (ExprPtr& conjunct : conjuncts) {
      const ExprPtr test = as_test(pairs, conjunct);
      if (!test) continue;
      const auto spatial = SpatialCondition::is_meant_by(*test) && test->may_fail == may_fail
                               ? SpatialCondition::of(test, ids_of(left->columns), ids_of(right->columns))
                               : std::nullopt;
      if (!spatial || spatial->is_plain()) {
        earlier.push_back(test);
        continue;
      }
      conjunct = over_columns(*spatial, earlier, left, right);
      if (pairs.mark) conjunct = two_valued(conjunct);
      op::Join plain = pairs;
      plain.condition = all_of(conjuncts);
      return join(std::move(plain), left, right);
    }
  }
  return nullptr;
}

// As for a key that may fail: the test stays above the joins that guard it, unless those would be a product.
Rel join_by_place_that_may_fail(const Match& match, const op::Filter& tested, const op::Join& pairs) {
  if (!is_product(pairs) || tested.condition->is_random || !tested.condition->may_fail) return nullptr;
  const Conditions tests = tests_of(tested);
  for (auto test = tests.begin(); test != tests.end(); ++test) {
    if (!(*test)->may_fail || !SpatialCondition::is_meant_by(**test)) continue;
    const std::span arguments((*test)->arguments);
    const std::size_t first_size = (*test)->means(Meaning::covers_point) ? 1 : 2;
    Product rest(match.input());
    Rel left = rest.take_linked_to(arguments.first(first_size));
    Rel right = rest.take_linked_to(arguments.subspan(first_size, 2));
    if (!left || !right) continue;
    const auto spatial = SpatialCondition::of(*test, ids_of(left->columns), ids_of(right->columns));
    if (!spatial) continue;
    Conditions others(tests.begin(), test);
    for (Rel* side : {&left, &right}) apply_own_tests(*side, others);
    others.insert(others.end(), test + 1, tests.end());
    const ExprPtr condition = over_columns(*spatial, {}, left, right);
    return filter(rest.joined_with(join({.condition = condition}, left, right)), others);
  }
  return nullptr;
}

}  // namespace

Rules spatial_rules() {
  return {rule("FindSpatialArguments", find_spatial_arguments),
          rule("JoinByPlaceThatMayFail", join_by_place_that_may_fail)};
}

}  // namespace galley
