#include "optimizer/metadata.h"

#include <algorithm>

#include "base/error.h"

namespace galley {

bool Facts::is_unique_in(const ColumnSet& columns) const {
  return has_at_most(1) || std::ranges::any_of(unique_keys, [&](const std::vector<ColumnId>& key) {
           return std::ranges::all_of(key, [&](ColumnId id) { return columns.contains(id); });
         });
}

auto Metadata::first_answer(auto ask) {
  for (const auto& provider : providers_) {
    if (auto answer = ask(*provider)) return *std::move(answer);
  }
  throw Error(Code::internal, "internal error: nothing is known of a step of the plan");
}

const Facts& Metadata::facts(const Rel& node) {
  std::optional<Facts>& facts = known(node).facts;
  if (!facts) facts = first_answer([&](const MetadataProvider& provider) { return provider.facts(node, *this); });
  return *facts;
}

double Metadata::rows(const Rel& node) {
  // Long chains of joins would otherwise overflow the costs.
  constexpr double most = 1e30;
  std::optional<double>& rows = known(node).rows;
  if (!rows) {
    rows = std::clamp(first_answer([&](const MetadataProvider& provider) { return provider.rows(node, *this); }), 1.0,
                      most);
  }
  return *rows;
}

ColumnEstimate Metadata::column(const Rel& node, ColumnId id) {
  auto& columns = known(node).columns;
  if (const auto found = columns.find(id); found != columns.end()) return found->second;
  ColumnEstimate estimate =
      first_answer([&](const MetadataProvider& provider) { return provider.column(node, id, *this); });
  estimate.distinct = std::clamp(estimate.distinct, 1.0, rows(node));
  return columns[id] = estimate;
}

}  // namespace galley
