#include "exec/explain.h"

#include "base/error.h"
#include "plan/printer.h"

namespace galley {

std::string explained(const Optimized& plan, const Profile* profile) {
  Metadata metadata({standard_facts()});
  const std::string steps = print_plan(*plan.plan, [&](const Node& node, const ColumnNames& names) {
    std::vector<std::string> lines;
    const auto* join = node.as<op::Join>();
    if (join && join->kind == op::Join::Kind::inner && (join->condition || !join->keys.empty()) &&
        metadata.facts(node.inputs[join->builds_left ? 0 : 1]).has_at_most(1)) {
      lines.push_back(formatted("a filter of input {}, as the other is one row", join->builds_left ? 2 : 1));
    }
    if (const auto found = plan.forecasts.find(&node); found != plan.forecasts.end()) {
      const auto& [rows, cost, traits] = found->second;
      const std::string placed = print_traits(traits, names);
      lines.push_back(
          formatted("estimated rows {:.0f}, cost {:.0f}{}{}", rows, cost, placed.empty() ? "" : "; ", placed));
    }
    if (const std::optional<Profile::Entry> entry = profile ? profile->of(node) : std::nullopt) {
      const std::chrono::duration<double, std::milli> time = entry->time;
      lines.push_back(formatted("actual rows {}, time {:.1f} ms", entry->rows, time.count()));
      lines.append_range(entry->notes);
    }
    return lines;
  });
  return plan.memo.empty() ? steps : formatted("{}\n{}", steps, plan.memo);
}

}  // namespace galley
