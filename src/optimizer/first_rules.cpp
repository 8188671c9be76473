// Rules for the plan as it was written, before any other has changed it.
#include "optimizer/conditions.h"
#include "optimizer/rule.h"

namespace galley {
namespace {

// A join promises no order, but the query had no join: it had a subquery in a condition or a value, over sorted rows.
Rel keep_order_over_subquery(const Match& match, const op::Join& pairs) {
  if (pairs.kind != op::Join::Kind::mark && pairs.kind != op::Join::Kind::left_single) return nullptr;
  Rel sorted = match.left();
  const Order order = take_order(sorted);
  return order.empty() ? nullptr : extend(join(pairs, sorted, match.right()), op::Sort{order});
}

// `a.n = b.n + 1` can overflow, so it must wait for the joins that guard it. Its wrapping twin need not, and is a key.
Rel add_wrapping_equalities(const Match& match) {
  const auto* pairs = match.node->as<op::Join>();
  if (pairs ? pairs->mark || pairs->keeps_order : !match.node->as<op::Filter>()) return nullptr;
  bool has_added = false;
  Operator op = with_expressions(match.node->op, [&](const ExprPtr& condition) {
    Conditions tests;
    for (const ExprPtr& test : conjuncts_of(condition)) {
      const ExprPtr twin = wrapping_twin(*test);
      if (twin) tests.push_back(twin);
      has_added |= twin != nullptr;
      tests.push_back(test);
    }
    return all_of(tests);
  });
  return has_added ? rebuilt(std::move(op), match.node->inputs) : nullptr;
}

}  // namespace

Rules first_rules() {
  return {rule("KeepOrderOverSubquery", keep_order_over_subquery), {"AddWrappingEqualities", add_wrapping_equalities}};
}

}  // namespace galley
