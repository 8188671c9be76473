#include <bit>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/error.h"
#include "base/joined.h"
#include "optimizer/rule.h"
#include "plan/printer.h"

namespace galley {
namespace {

/// Watches the forms that one place in the plan goes through. By Brent's method it need remember only one of them.
class CycleWatch {
 public:
  void note(const Rule& rule) { rules_.insert(rule.name); }

  void check(const Rel& node) {
    constexpr std::size_t first_look = 16;
    if (++steps_ < first_look) return;
    // Plans are compared as text, as a rule may give a column a new number each time.
    if (earlier_ && earlier_->depth == node->depth && print_plan(*earlier_) == print_plan(*node)) {
      throw Error(Code::internal, "internal error: the rules {} undo each other", joined(rules_, " and "));
    }
    if (!std::has_single_bit(steps_)) return;
    earlier_ = node;
    rules_.clear();
  }

 private:
  std::size_t steps_ = 0;
  Rel earlier_;
  std::set<std::string_view> rules_;
};

class HeuristicPlanner {
 public:
  HeuristicPlanner(const Rules& rules, Metadata& metadata, const std::function<void(const Rule&)>& on_rule)
      : rules_(rules), metadata_(metadata), on_rule_(on_rule) {}

  /// From the top down, so that filters gather as they sink; a node is looked at again if its inputs have changed.
  Rel settle(Rel node) {
    for (CycleWatch watch; !settled_.contains(node); watch.check(node)) {
      Rel next = rewritten(node, watch);
      if (!next) {
        std::vector<Rel> inputs = node->inputs;
        for (Rel& input : inputs) input = settle(input);
        next = with_inputs(node, std::move(inputs));
      }
      if (next == node) settled_.insert(node);
      node = std::move(next);
    }
    return node;
  }

  Rel visit_once(const Rel& node) {
    std::vector<Rel> inputs = node->inputs;
    for (Rel& input : inputs) input = visit_once(input);
    const Rel over_inputs = with_inputs(node, std::move(inputs));
    CycleWatch unused;
    const Rel result = rewritten(over_inputs, unused);
    return result ? result : over_inputs;
  }

 private:
  Rel rewritten(const Rel& node, CycleWatch& watch) {
    for (const Rule& rule : rules_) {
      const Rel result = rule.apply({node, metadata_});
      if (!result) continue;
      watch.note(rule);
      on_rule_(rule);
      return make_node(result->op, result->inputs, node->columns);
    }
    return nullptr;
  }

  const Rules& rules_;
  Metadata& metadata_;
  const std::function<void(const Rule&)>& on_rule_;
  std::unordered_set<Rel> settled_;
};

}  // namespace

Rel apply_rules(const Rel& plan, const Rules& rules, Metadata& metadata,
                const std::function<void(const Rule&)>& on_rule) {
  return HeuristicPlanner(rules, metadata, on_rule).settle(plan);
}

Rel apply_rules_once(const Rel& plan, const Rules& rules, Metadata& metadata,
                     const std::function<void(const Rule&)>& on_rule) {
  return HeuristicPlanner(rules, metadata, on_rule).visit_once(plan);
}

}  // namespace galley
