#include <algorithm>
#include <ranges>

#include "optimizer/metadata.h"

namespace galley {
namespace {

Facts facts_of_join(const op::Join& join, const Facts& left, const Facts& right) {
  ColumnSet left_keys;
  ColumnSet right_keys;
  for (const op::Join::Key& key : join.keys) {
    left_keys.insert(key.left);
    right_keys.insert(key.right);
  }
  Facts facts;
  if (join.keeps_unmatched_right()) return facts;
  if (!join.gives_right() || join.kind == op::Join::Kind::left_single || right.is_unique_in(right_keys)) facts = left;
  if (join.kind == op::Join::Kind::inner && !join.is_lateral && left.is_unique_in(left_keys)) {
    facts.unique_keys.append_range(right.unique_keys);
    if (!facts.most_rows) facts.most_rows = right.most_rows;
  }
  const bool is_product = join.kind == op::Join::Kind::inner && join.keys.empty() && !join.condition;
  const bool keeps_all = join.keeps_unmatched_left() && join.kind != op::Join::Kind::left_anti;
  facts.has_a_row = left.has_a_row && (keeps_all || (is_product && right.has_a_row));
  return facts;
}

Facts limited(Facts facts, std::uint64_t offset, std::optional<std::uint64_t> count) {
  facts.has_a_row &= offset == 0 && count != 0;
  if (count) facts.most_rows = std::min(*count, facts.most_rows.value_or(*count));
  return facts;
}

class StandardFacts final : public MetadataProvider {
 public:
  std::optional<Facts> facts(const Rel& node, Metadata& metadata) const override {
    Facts facts = of_operator(node, metadata);
    if (facts.unique_keys.empty()) return facts;
    // A column that is gone can come again from elsewhere: a data set or a subplan may be in a plan twice.
    const ColumnSet present = ids_of(node->columns);
    const auto is_gone = [&](ColumnId id) { return !present.contains(id); };
    std::erase_if(facts.unique_keys,
                  [&](const std::vector<ColumnId>& key) { return std::ranges::any_of(key, is_gone); });
    return facts;
  }

 private:
  static Facts of_operator(const Rel& node, Metadata& metadata) {
    const auto of_input = [&](std::size_t index = 0) { return metadata.facts(node->inputs[index]); };
    return std::visit(Overloaded{
                          [&](const op::Values& values) { return Facts{values.rows.rows > 0, values.rows.rows}; },
                          [&](const op::Filter&) {
                            Facts facts = of_input();
                            facts.has_a_row = false;
                            return facts;
                          },
                          [&](const op::Project& project) {
                            Facts facts = of_input();
                            for (const auto& [column, expr] : project.definitions) {
                              for (std::size_t i = facts.unique_keys.size(); expr->is_column() && i-- > 0;) {
                                if (facts.unique_keys[i] == std::vector{expr->column})
                                  facts.unique_keys.push_back({column.id});
                              }
                            }
                            return facts;
                          },
                          [&](const op::Sort& sort) { return limited(of_input(), 0, sort.limit); },
                          [&](const op::Limit& limit) { return limited(of_input(), limit.offset, limit.count); },
                          [&](const op::Join& join) { return facts_of_join(join, of_input(0), of_input(1)); },
                          [&](const op::Aggregate& aggregate) {
                            if (aggregate.step == op::Aggregate::Step::partial) return Facts{};
                            if (aggregate.keys.empty()) return Facts{true, 1};
                            Facts facts = of_input();
                            facts.unique_keys = {aggregate.keys};
                            return facts;
                          },
                          [&](const op::Window&) { return of_input(); },
                          [&](const op::Sorted&) { return of_input(); },
                          [&](const op::Exchange&) { return of_input(); },
                          [&](const op::Named&) { return of_input(); },
                          [&](const op::Kept& kept) { return metadata.facts(kept.named); },
                          [](const auto&) { return Facts{}; },
                      },
                      node->op);
  }
};

}  // namespace

std::shared_ptr<const MetadataProvider> standard_facts() { return std::make_shared<StandardFacts>(); }

}  // namespace galley
