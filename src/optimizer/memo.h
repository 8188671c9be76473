#pragma once

#include <deque>
#include <map>

#include "optimizer/costs.h"

namespace galley {

struct Group;

/// An operator with its method decided, and the traits that it asks of each input.
struct Candidate {
  struct Input {
    Group* group;
    Traits wanted;
  };

  Operator op;
  std::vector<Input> inputs;
};

/// A candidate that was costed, for one demand on its group.
struct Attempt {
  Candidate candidate;
  /// With all under it. If it was given up, this is how far it had come.
  double cost = 0;
  bool is_complete = false;
  Traits delivered;
};

/// Plans that give the same rows with the same columns.
struct Group {
  struct Search {
    std::vector<Attempt> attempts;
    std::optional<std::size_t> winner;
    /// Without a winner: no plan costs less than this.
    double floor = 0;
  };

  std::size_t number = 0;
  /// Logical nodes, whose inputs each stand for a group. The first stands for this one.
  std::vector<Rel> expressions;
  Volume volume;
  /// Whether each worker does the operator on its own rows, as the first half of an aggregation or a limit.
  bool is_partial = false;
  std::map<Traits, Search> searches;

  const Rel& representative() const { return expressions.front(); }
};

class Memo {
 public:
  explicit Memo(Metadata& metadata) : metadata_(metadata) {}

  /// A new group for a node whose inputs stand for groups. A lateral join's right input need not.
  Group& add(const Rel& node);

  Group& group_of(const Rel& representative) const { return *by_representative_.at(representative.get()); }
  const std::deque<Group>& groups() const { return groups_; }

 private:
  Metadata& metadata_;
  std::deque<Group> groups_;
  std::unordered_map<const Node*, Group*> by_representative_;
};

/// What a rule of the cost-based planner has to hand.
struct Planning {
  Memo& memo;
  Metadata& metadata;
  std::size_t workers = 1;
  bool pushes_down = true;
  std::function<double(double cost, std::uint64_t salt)> shake;
  /// Puts a logical plan into the memo, with its alternatives.
  std::function<Group&(const Rel&)> insert;
};

/// Puts a plan into the memo in a way of its own, with other expressions that give the same rows. Null if it declines.
struct Exploration {
  std::string name;
  std::function<Group*(const Rel& plan, Planning&)> insert;
};

/// One logical expression of a group, and the traits that are asked of it.
struct Demand {
  const Group& group;
  const Rel& node;
  const Traits& wanted;
  Planning& planning;

  Group* input(std::size_t index = 0) const { return &planning.memo.group_of(node->inputs[index]); }
  bool is_for_cluster() const { return planning.workers > 1; }
};

/// Offers ways to run an expression. The planner works out what each delivers, and drops those that will not do.
struct Implementation {
  std::string name;
  std::function<void(const Demand&, std::vector<Candidate>&)> offer;
};

std::vector<Exploration> standard_explorations();
/// The enforcers are among them.
std::vector<Implementation> standard_implementations();

/// The traits of an operator's rows, or nothing if its inputs' traits do not allow it to run. Where equal columns leave
/// a choice, it is made for `wanted`.
std::optional<Traits> delivered_by(const Operator& op, const Group& group, std::span<const Traits> inputs,
                                   const Traits& wanted, std::size_t workers);

/// For an operator that needs all the rows of each of TDL's partitions together.
std::optional<Distribution> placement_by_partition(const Operator& op);

}  // namespace galley
