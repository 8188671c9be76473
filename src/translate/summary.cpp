#include "translate/summary.h"

#include <algorithm>
#include <functional>

#include "base/error.h"

namespace galley::translate {

Summary::Construct& Summary::construct_of(const Notice& notice) {
  return constructs_.try_emplace(notice.finding.construct, Construct{.first_place = notice.place}).first->second;
}

void Summary::add(const Outcome& outcome) {
  if (outcome.written.empty()) return;
  ++(outcome.refusal ? refused_ : outcome.warnings.empty() ? exact_ : warned_);
  if (outcome.refusal) ++construct_of(*outcome.refusal).refused;
  std::set<std::string_view> counted;
  for (const Notice& warning : outcome.warnings) {
    if (counted.insert(warning.finding.construct).second) ++construct_of(warning).warned;
  }
}

std::string Summary::text() const {
  std::string text = formatted("statements: {}\n  exact: {}\n  with a warning: {}\n  refused: {}\n",
                               exact_ + warned_ + refused_, exact_, warned_, refused_);
  if (constructs_.empty()) return text;
  std::vector<std::pair<std::string, Construct>> ranked(constructs_.begin(), constructs_.end());
  std::ranges::stable_sort(ranked, std::greater(), [](auto& one) { return one.second.refused + one.second.warned; });
  constexpr auto row = "{:>9}{:>8}  {:<28}  {}\n";
  text +=
      "\nWhat needs a person, most frequent first:\n" + formatted(row, "refused", "warned", "construct", "first at");
  for (const auto& [name, construct] : ranked)
    text += formatted(row, construct.refused, construct.warned, name, construct.first_place);
  return text;
}

}  // namespace galley::translate
