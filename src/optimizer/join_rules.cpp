// Rules that give joins their keys, and the plainest kind that will do.
#include <ranges>

#include "optimizer/conditions.h"
#include "optimizer/join_sides.h"
#include "optimizer/product.h"
#include "optimizer/rule.h"
#include "plan/spatial_condition.h"

namespace galley {
namespace {

using Nulls = op::Join::Key::Nulls;
using enum op::Join::Kind;

Rel right_join_to_left(const Match& match, const op::Join& pairs) {
  if (pairs.kind != right || pairs.keeps_order) return nullptr;
  op::Join mirrored = pairs;
  mirrored.kind = left;
  for (op::Join::Key& key : mirrored.keys) std::swap(key.left, key.right);
  return join(std::move(mirrored), match.right(), match.left());
}

using Rejects = std::function<bool(const ColumnSet&)>;

/// The plan without the rows that its outer joins fill with NULLs, where `rejects` says that those are dropped anyway.
Rel without_null_rows(const Rel& node, const Rejects& rejects) {
  const auto* pairs = node->as<op::Join>();
  if (!pairs || pairs->keeps_order) return node;
  const bool needs_left = pairs->keeps_unmatched_right() && rejects(ids_of(node->inputs[0]->columns));
  const bool needs_right = (pairs->kind == left || pairs->kind == full) && rejects(ids_of(node->inputs[1]->columns));
  if (needs_left || needs_right) {
    op::Join narrower = *pairs;
    narrower.kind = pairs->kind != full || needs_left == needs_right ? inner : needs_left ? left : right;
    return make_node(std::move(narrower), node->inputs, node->columns);
  }
  if (pairs->keeps_unmatched_right()) return node;
  return with_inputs(node, {without_null_rows(node->inputs[0], rejects),
                            pairs->kind == inner ? without_null_rows(node->inputs[1], rejects) : node->inputs[1]});
}

Rel outer_join_to_inner(const Match& match) {
  const auto* filter = match.node->as<op::Filter>();
  const auto* pairs = match.node->as<op::Join>();
  if ((!filter && !pairs) || is_random(match.node->op)) return nullptr;
  if (pairs && ((pairs->kind != inner && pairs->kind != left_semi) || pairs->keeps_order)) return nullptr;
  const ExprPtr condition = filter ? filter->condition : pairs->condition;
  const Rejects rejects = [&](const ColumnSet& columns) {
    const auto needs_value = [&](const op::Join::Key& key) {
      return key.nulls == Nulls::differ && (columns.contains(key.left) || columns.contains(key.right));
    };
    return (condition && rejects_nulls(*condition, columns)) ||
           (pairs && std::ranges::any_of(pairs->keys, needs_value));
  };
  std::vector<Rel> inputs = match.node->inputs;
  for (Rel& input : inputs) input = without_null_rows(input, rejects);
  return inputs == match.node->inputs ? nullptr : with_inputs(match.node, std::move(inputs));
}

// NOT IN is no anti join where the mark can be NULL: one NULL on the right then drops every row.
Rel mark_join_to_semi(const Match& match, const op::Filter& tested, const op::Join& pairs) {
  if (!pairs.mark || tested.condition->is_random) return nullptr;
  const auto is_mark = [&](const ExprPtr& test) { return test->is_column() && test->column == pairs.mark->id; };
  const bool can_be_null = (pairs.condition && pairs.condition->type.nullable) ||
                           std::ranges::contains(pairs.keys, Nulls::unknown, &op::Join::Key::nulls);
  Conditions tests = tests_of(tested);
  const bool is_semi = std::erase_if(tests, is_mark) > 0;
  if (!is_semi && (can_be_null || std::erase_if(tests, [&](const ExprPtr& test) {
                                    return test->means(Meaning::negation) && is_mark(test->arguments[0]);
                                  }) == 0)) {
    return nullptr;
  }
  op::Join plain = pairs;
  plain.kind = is_semi ? left_semi : left_anti;
  plain.mark.reset();
  for (op::Join::Key& key : plain.keys) key.nulls = key.nulls == Nulls::unknown ? Nulls::differ : key.nulls;
  Conditions own = conjuncts_of(pairs.condition);
  for (ExprPtr& test : own) test = test->means(Meaning::is_true) ? test->arguments[0] : test;
  plain.condition = as_join_condition(own);
  Rel joined = join(std::move(plain), match.input()->inputs[0], match.input()->inputs[1]);
  const bool is_read = has_column(*match.node, pairs.mark->id) || reads_any(*all_of(tests), {pairs.mark->id});
  const op::Definition known{*pairs.mark, sql_boolean(is_semi)};
  if (is_read) joined = extend(joined, op::Project{{known}});
  return filter(joined, tests);
}

// Unsound for a side that the join fills with NULLs: dropping its rows would make unmatched rows, not fewer rows.
Rel filter_into_join(const Match& match, const op::Filter& tested, const op::Join& pairs) {
  if (tested.condition->is_random || is_random(pairs)) return nullptr;
  const std::vector<Rel>& inputs = match.input()->inputs;
  Conditions tests = tests_of(tested);
  const std::size_t count = tests.size();
  const auto take_for = [&](bool is_allowed, const Node& node) {
    return is_allowed ? take_testable(tests, ids_of(node.columns)) : Conditions();
  };
  Rel first = filter(inputs[0], take_for(!pairs.keeps_unmatched_right(), *inputs[0]));
  // Without a near partner, a farther one would take its place.
  const Rel second =
      filter(inputs[1], take_for((pairs.kind == inner && !pairs.nearest) || pairs.kind == right, *inputs[1]));
  const Conditions of_both = take_for(is_product(pairs), *match.input());
  // A join that keeps every left row guards nothing.
  if (!pairs.keeps_order && (pairs.kind == left || pairs.kind == left_single || pairs.kind == mark)) {
    const ColumnSet columns = ids_of(first->columns);
    bool is_next = true;
    first = filter(first, take_if(tests, [&](const ExprPtr& test) {
                     return is_next &= test->type.sql && reads_only(*test, columns);
                   }));
  }
  if (tests.size() == count) return nullptr;
  op::Join narrower = pairs;
  Conditions own = conjuncts_of(pairs.condition);
  for (const ExprPtr& test : of_both) add_new(own, test);
  narrower.condition = as_join_condition(own);
  return filter(make_node(std::move(narrower), {first, second}, match.input()->columns), tests);
}

// An inner join keeps only what may be tested in any order of joining.
Rel lift_unmovable_conditions(const Match& match, const op::Join& pairs) {
  if (!is_product(pairs) || !pairs.condition) return nullptr;
  Conditions lifted = conjuncts_of(pairs.condition);
  op::Join plain = pairs;
  plain.condition = as_join_condition(take_testable(lifted, ids_of(join({}, match.left(), match.right())->columns)));
  return lifted.empty() ? nullptr : filter(join(std::move(plain), match.left(), match.right()), lifted);
}

// Unsound for a side whose rows come out without a partner too.
Rel condition_into_inputs(const Match& match, const op::Join& pairs) {
  if (!pairs.condition || pairs.is_lateral || pairs.condition->is_random) return nullptr;
  Conditions own = conjuncts_of(pairs.condition);
  const std::size_t count = own.size();
  const auto filtered = [&](const Rel& input, bool is_allowed) {
    const ColumnSet columns = ids_of(input->columns);
    Conditions tests = take_if(own, [&](const ExprPtr& conjunct) {
      return is_allowed && is_safe(conjunct) && as_test(pairs, conjunct) && reads_only(*conjunct, columns);
    });
    for (ExprPtr& test : tests) test = as_test(pairs, test);
    return filter(input, tests);
  };
  const Rel first = filtered(match.left(), !pairs.keeps_unmatched_left());
  const Rel second = filtered(match.right(), !pairs.keeps_unmatched_right());
  if (own.size() == count && count > 0) return nullptr;
  op::Join rest = pairs;
  rest.condition = as_join_condition(own);
  return join(std::move(rest), first, second);
}

ColumnId key_column(Rel& side, const ExprPtr& value) { return column_on(side, as_key(value), "key").id; }

// An equality that can fail becomes a key only where there is no other, as the other keys guard it.
Rel find_join_keys(const Match& match, const op::Join& pairs) {
  if (!pairs.condition || pairs.is_lateral || pairs.condition->is_random) return nullptr;
  Rel first = match.left();
  Rel second = match.right();
  const ColumnSet left_columns = ids_of(first->columns);
  const ColumnSet right_columns = ids_of(second->columns);
  const Conditions conjuncts = conjuncts_of(pairs.condition);
  op::Join keyed = pairs;
  Conditions rest = conjuncts;
  for (const bool may_fail : {false, true}) {
    Conditions earlier;
    for (const ExprPtr& conjunct : std::exchange(rest, {})) {
      const ExprPtr test = as_test(pairs, conjunct);
      const bool is_in = !test && conjuncts.size() == 1 && pairs.keys.empty();
      const auto equality =
          test || is_in ? as_equality(test ? *test : *conjunct, left_columns, right_columns) : std::nullopt;
      if (!equality || (conjunct->may_fail && (!may_fail || !keyed.keys.empty()))) {
        rest.push_back(conjunct);
        if (test) earlier.push_back(test);
        continue;
      }
      keyed.keys.push_back({key_column(first, guarded(equality->left, earlier, match.left())),
                            key_column(second, guarded(equality->right, earlier, match.right())),
                            is_in                   ? Nulls::unknown
                            : equality->nulls_match ? Nulls::match
                                                    : Nulls::differ});
    }
  }
  if (keyed.keys.size() == pairs.keys.size()) return nullptr;
  keyed.condition = as_join_condition(rest);
  return join(std::move(keyed), first, second);
}

// `a.id = CAST(b.code AS INT)` can fail, so it stays above the joins that guard it. But where nothing else links its
// two halves, those joins would be a product of all rows. Then each half is joined by itself, and the equality is their
// key.
Rel join_by_key_that_may_fail(const Match& match, const op::Filter& tested, const op::Join& pairs) {
  if (!is_product(pairs) || tested.condition->is_random || !tested.condition->may_fail) return nullptr;
  const Conditions tests = tests_of(tested);
  for (auto test = tests.begin(); test != tests.end(); ++test) {
    if (!(*test)->may_fail || !(*test)->means(Meaning::equal)) continue;
    Product rest(match.input());
    Rel first = rest.take_linked_to(std::span((*test)->arguments).first(1));
    Rel second = rest.take_linked_to(std::span((*test)->arguments).last(1));
    if (!first || !second) continue;
    const auto equality = as_equality(**test, ids_of(first->columns), ids_of(second->columns));
    if (!equality) continue;
    Conditions others(tests.begin(), test);
    for (Rel* side : {&first, &second}) apply_own_tests(*side, others);
    others.insert(others.end(), test + 1, tests.end());
    const op::Join::Key key{key_column(first, equality->left), key_column(second, equality->right)};
    return filter(rest.joined_with(join({.keys = {key}}, first, second)), others);
  }
  return nullptr;
}

ColumnSet right_keys_of(const op::Join& pairs) {
  return {std::from_range, pairs.keys | std::views::transform(&op::Join::Key::right)};
}

// A scalar subquery that cannot give two rows needs no check, and one that always gives a row needs no NULLs.
Rel join_with_single_row(const Match& match, const op::Join& pairs) {
  if (pairs.keeps_order || (pairs.kind != left_single && pairs.kind != left)) return nullptr;
  const Facts& facts = match.metadata.facts(match.right());
  op::Join plain = pairs;
  if (pairs.kind == left_single && facts.is_unique_in(right_keys_of(pairs))) plain.kind = left;
  if (pairs.kind == left && facts.has_a_row && pairs.keys.empty() && !pairs.condition) plain.kind = inner;
  return plain.kind == pairs.kind ? nullptr : join(std::move(plain), match.left(), match.right());
}

Rel drop_unused_join(const Match& match, const op::Join& pairs) {
  if (pairs.keeps_order || (pairs.kind != left && pairs.kind != mark)) return nullptr;
  const ColumnSet left_columns = ids_of(match.left()->columns);
  if (!std::ranges::all_of(match.node->columns, [&](const Column& c) { return left_columns.contains(c.id); }))
    return nullptr;
  return pairs.kind == mark || match.metadata.facts(match.right()).is_unique_in(right_keys_of(pairs)) ? match.left()
                                                                                                      : nullptr;
}

Rel filter_by_implication(const Match& match, const op::Join& pairs) {
  if (pairs.is_lateral || pairs.kind == mark) return nullptr;
  std::vector<Rel> inputs = match.node->inputs;
  const std::array is_allowed{!pairs.keeps_unmatched_left(), !pairs.keeps_unmatched_right()};
  for (const ExprPtr& conjunct : conjuncts_of(pairs.condition)) {
    for (auto&& [input, may_filter] : std::views::zip(inputs, is_allowed)) {
      const ExprPtr implied = may_filter ? implied_for(conjunct, ids_of(input->columns)) : nullptr;
      if (implied) input = filter(input, {implied});
    }
  }
  return inputs == match.node->inputs ? nullptr : with_inputs(match.node, std::move(inputs));
}

}  // namespace

Rules join_rules() {
  return {
      rule("RightJoinToLeft", right_join_to_left),
      {"OuterJoinToInner", outer_join_to_inner},
      rule("MarkJoinToSemi", mark_join_to_semi),
      rule("FilterIntoJoin", filter_into_join),
      rule("LiftUnmovableConditions", lift_unmovable_conditions),
      rule("ConditionIntoInputs", condition_into_inputs),
      rule("FindJoinKeys", find_join_keys),
      rule("JoinByKeyThatMayFail", join_by_key_that_may_fail),
      rule("JoinWithSingleRow", join_with_single_row),
      rule("DropUnusedJoin", drop_unused_join),
  };
}

Rules implication_rules() { return {rule("FilterByImplication", filter_by_implication)}; }

}  // namespace galley
