#include "session/lineage.h"

#include <unordered_set>

namespace galley {

History Histories::inherited_from(const std::vector<std::string>& ancestors) {
  History history;
  std::unordered_set<const LineageStep*> known;
  for (const std::string& name : ancestors) {
    History& older = histories_[name];
    ++older.usages;
    if (&name == &ancestors.front()) history.key_expression = older.key_expression;
    for (const auto& step : older.steps) {
      // Where an ancestor was written to has no part in this one.
      if (step->origin != "COPIED" && known.insert(step.get()).second) history.steps.push_back(step);
    }
  }
  return history;
}

void Histories::derive(LineageStep step) {
  History history = inherited_from(step.ancestors);
  histories_[step.name] = std::move(history);
  add(std::move(step));
}

void Histories::add(LineageStep step) {
  History& history = histories_[step.name];
  history.steps.push_back(std::make_shared<const LineageStep>(std::move(step)));
}

}  // namespace galley
