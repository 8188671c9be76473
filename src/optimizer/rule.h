#pragma once

#include <functional>
#include <string>
#include <vector>

#include "optimizer/metadata.h"

namespace galley {

/// The place in a plan where a rule's pattern was found.
struct Match {
  const Rel& node;
  Metadata& metadata;

  /// The node's first input, and that one's first.
  const Rel& input() const { return node->input(); }
  const Rel& below() const { return node->input()->input(); }
  const Rel& left() const { return node->inputs[0]; }
  const Rel& right() const { return node->inputs[1]; }
};

/// A rewrite that always wins. It holds no state, and declines by returning null. What it returns gives the same rows,
/// and can give the columns of the node that it replaces.
struct Rule {
  std::string name;
  std::function<Rel(const Match&)> apply;
};

using Rules = std::vector<Rule>;

/// A rule for an operator.
template <class Op>
Rule rule(std::string name, Rel (*rewrite)(const Match&, const Op&)) {
  return {std::move(name), [rewrite](const Match& match) {
            const Op* const op = match.node->as<Op>();
            return op ? rewrite(match, *op) : nullptr;
          }};
}

/// A rule for an operator over another.
template <class Op, class InputOp>
Rule rule(std::string name, Rel (*rewrite)(const Match&, const Op&, const InputOp&)) {
  return {std::move(name), [rewrite](const Match& match) {
            const Op* const op = match.node->as<Op>();
            const InputOp* const input = op ? match.input()->as<InputOp>() : nullptr;
            return input ? rewrite(match, *op, *input) : nullptr;
          }};
}

// The built-in rules, a file for each family.
Rules simplification_rules();
Rules filter_rules();
Rules join_rules();
Rules spatial_rules();
Rules subquery_rules();
Rules limit_rules();
/// These would apply again to their own results.
Rules first_rules();
Rules implication_rules();

/// Applies the rules, the earlier ones first, until none applies anywhere. Rules that undo each other are an error that
/// names them. `on_rule` is told of each rewrite.
Rel apply_rules(const Rel& plan, const Rules& rules, Metadata& metadata,
                const std::function<void(const Rule&)>& on_rule);

/// Applies to each node, from the bottom up, the first rule that applies.
Rel apply_rules_once(const Rel& plan, const Rules& rules, Metadata& metadata,
                     const std::function<void(const Rule&)>& on_rule);

// For writing rules.

/// The node's operator over other inputs, with all the columns that it can then give.
Rel rebuilt(Operator op, std::vector<Rel> inputs);

/// The order that a plan's rows have from a Sort at its top, if any. The plan is then given the columns of that order,
/// and no longer sorts for it.
Order take_order(Rel& plan);

/// How many of the first rows of its input a Limit looks at.
std::optional<std::uint64_t> rows_read(const op::Limit& limit);

/// Whether `test` holds for the node or any under it.
bool any_node(const Node& plan, const std::function<bool(const Node&)>& test);

/// Whether one of the operator's own expressions draws random numbers, which depend on the rows that come before.
bool is_random(const Operator& op);

}  // namespace galley
