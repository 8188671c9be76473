#pragma once

#include "optimizer/join_graph.h"

namespace galley {

/// Finds the good ways to make each part of a join, by dynamic programming with the cost of hash joins. They go into
/// the memo, which chooses among them with order and distribution in mind.
///
/// Up to `most_exact` inputs it looks at every part. Beyond that it joins greedily, lays that tree's inputs in a row,
/// and looks at every stretch of the row.
class JoinOrders {
 public:
  using Part = JoinGraph::Part;
  static constexpr std::size_t most_exact = 12;

  struct Split {
    Part left = 0;
    Part right = 0;
    double cost = 0;
  };

  /// `shake` bends a cost.
  JoinOrders(const JoinGraph& graph, const std::function<double(double cost, std::uint64_t salt)>& shake);

  /// The cheapest first. `part` is all of the graph, or a side of another split.
  const std::vector<Split>& splits(Part part) const { return plans_.at(part).splits; }
  double rows(Part part) const { return plans_.at(part).volume.rows; }

 private:
  struct Plan {
    Part part = 0;
    Volume volume;
    Part neighbours = 0;
    double cost = 0;
    std::vector<Split> splits;
  };

  Plan start(Part part) const { return {part, graph_.volume(part), graph_.neighbours(part)}; }
  std::optional<Split> join(const Plan& a, const Plan& b, const Plan& both) const;
  void consider(const Plan& a, const Plan& b, Plan& both) const;
  void search_all_parts();
  std::vector<Part> greedy_row() const;
  void search_stretches(const std::vector<Part>& row);

  const JoinGraph& graph_;
  const std::function<double(double, std::uint64_t)>& shake_;
  std::unordered_map<Part, Plan> plans_;
};

}  // namespace galley
