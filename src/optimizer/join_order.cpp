#include "optimizer/join_order.h"

#include <algorithm>

namespace galley {
namespace {

constexpr std::size_t splits_kept = 3;

}  // namespace

JoinOrders::JoinOrders(const JoinGraph& graph, const std::function<double(double, std::uint64_t)>& shake)
    : graph_(graph), shake_(shake) {
  if (graph.size() <= most_exact) {
    search_all_parts();
  } else {
    search_stretches(greedy_row());
  }
}

std::optional<JoinOrders::Split> JoinOrders::join(const Plan& a, const Plan& b, const Plan& both) const {
  const auto can_be_made = [](const Plan& plan) { return std::has_single_bit(plan.part) || !plan.splits.empty(); };
  if (!can_be_made(a) || !can_be_made(b)) return std::nullopt;
  const bool is_mirrored = graph_.is_attached(a.part) || (!graph_.is_attached(b.part) && a.volume.rows < b.volume.rows);
  const Plan& left = is_mirrored ? b : a;
  const Plan& right = is_mirrored ? a : b;
  if (!graph_.can_join(left.part, right.part)) return std::nullopt;
  const auto [small, large] = std::ranges::minmax(a.volume, b.volume, {}, &Volume::rows);
  double cost =
      (graph_.needs_spatial_index(a.part, b.part) ? spatial_join_cost : hash_join_cost)(small, large, both.volume);
  if (!(left.neighbours & right.part) && !graph_.is_attached(right.part)) {
    // A product is ruinous if its inputs were taken to be smaller than they are, so it is costed as if they were not.
    const auto doubted = [&](const Plan& plan) {
      return Volume{plan.volume.rows * (graph_.is_single_row(plan.part) ? 1 : 100), plan.volume.bytes};
    };
    const bool is_scalar = graph_.is_single_row(a.part) || graph_.is_single_row(b.part);
    cost =
        is_scalar ? nested_loop_cost(small, large, both.volume) : nested_loop_cost(doubted(a), doubted(b), both.volume);
  }
  return Split{left.part, right.part, a.cost + b.cost + shake_(cost, left.part * 31 + right.part)};
}

void JoinOrders::consider(const Plan& a, const Plan& b, Plan& both) const {
  if (both.splits.size() == splits_kept && a.cost + b.cost >= both.splits.back().cost) return;
  const std::optional<Split> split = join(a, b, both);
  if (!split) return;
  both.splits.insert(std::ranges::upper_bound(both.splits, split->cost, {}, &Split::cost), *split);
  if (both.splits.size() > splits_kept) both.splits.pop_back();
  both.cost = both.splits.front().cost;
}

void JoinOrders::search_all_parts() {
  std::vector<Plan> plans(graph_.all() + 1);
  for (Part part = 1; part <= graph_.all(); ++part) {
    plans[part] = start(part);
    // The lowest input stays on one side, so that each split comes once.
    const Part others = part & (part - 1);
    for (Part side = others; side != 0; side = (side - 1) & others)
      consider(plans[part ^ side], plans[side], plans[part]);
  }
  for (Plan& plan : plans) plans_[plan.part] = std::move(plan);
}

std::vector<JoinOrders::Part> JoinOrders::greedy_row() const {
  struct Tree {
    Plan plan;
    std::vector<Part> row;
  };
  std::vector<Tree> trees;
  trees.reserve(graph_.size());
  for (std::size_t index = 0; index < graph_.size(); ++index)
    trees.push_back({start(Part{1} << index), {Part{1} << index}});
  std::unordered_map<Part, Plan> started;
  while (trees.size() > 1) {
    // A join with keys comes before any product, and then the one with the fewest rows.
    std::optional<std::tuple<bool, double, std::size_t, std::size_t>> best;
    for (std::size_t i = 0; i < trees.size(); ++i) {
      for (std::size_t j = 0; j < trees.size(); ++j) {
        const Plan& left = trees[i].plan;
        const Plan& right = trees[j].plan;
        const bool is_product = !(left.neighbours & right.part) && !graph_.is_attached(right.part);
        if (i == j || !graph_.can_join(left.part, right.part) || (best && is_product > std::get<0>(*best))) continue;
        const auto [known, is_new] = started.try_emplace(left.part | right.part);
        if (is_new) known->second = start(known->first);
        const std::tuple candidate{is_product, known->second.volume.rows, i, j};
        best = std::min(best.value_or(candidate), candidate);
      }
    }
    const auto [is_product, rows, i, j] = *best;
    trees[i].plan = started.at(trees[i].plan.part | trees[j].plan.part);
    trees[i].row.append_range(trees[j].row);
    trees.erase(trees.begin() + static_cast<std::ptrdiff_t>(j));
  }
  return trees.front().row;
}

void JoinOrders::search_stretches(const std::vector<Part>& row) {
  // By where a stretch starts, and its length less one.
  std::vector<std::vector<Plan>> plans(row.size());
  for (std::size_t first = row.size(); first-- > 0;) {
    Part part = 0;
    for (std::size_t last = first; last < row.size(); ++last) {
      part |= row[last];
      Plan both = start(part);
      for (std::size_t cut = first; cut < last; ++cut)
        consider(plans[first][cut - first], plans[cut + 1][last - cut - 1], both);
      plans[first].push_back(std::move(both));
    }
  }
  for (std::vector<Plan>& stretches : plans) {
    for (Plan& plan : stretches) plans_[plan.part] = std::move(plan);
  }
}

}  // namespace galley
