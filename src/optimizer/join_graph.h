#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "optimizer/costs.h"
#include "optimizer/selectivity.h"

namespace galley {

/// A tree of joins as its inputs and the conditions between them, from which the join of any part can be made.
///
/// The right input of a left, semi or anti join is *attached*: it can be joined, as the right side, to any part that
/// has the inputs that its condition reads.
class JoinGraph {
 public:
  /// Some of the inputs, a bit for each.
  using Part = std::uint64_t;
  static constexpr std::size_t most_inputs = 64;

  /// Whether the node is a join that can change its place.
  static bool starts_at(const Node& node);

  /// `prepare` gives the plan that is to stand for an input.
  JoinGraph(const Rel& root, const std::function<Rel(const Rel&)>& prepare, Metadata& metadata);

  std::size_t size() const { return inputs_.size(); }
  const Rel& input(std::size_t index) const { return inputs_[index].plan; }
  Part all() const { return ~Part{0} >> (most_inputs - size()); }

  /// Whether the part is one attached input.
  bool is_attached(Part part) const { return std::has_single_bit(part) && (part & attached_); }
  /// For two parts that can each be made.
  bool can_join(Part left, Part right) const;
  /// The inputs that have a key or a spatial test in common with one of the part.
  Part neighbours(Part part) const;
  /// Whether a spatial test is all that links the parts.
  bool needs_spatial_index(Part first, Part second) const;
  bool is_single_row(Part part) const { return (part & ~single_rows_) == 0; }

  /// It does not depend on the order of joining.
  Volume volume(Part part) const;

  /// The join of two parts from their plans, with just the columns that are needed above it.
  Rel join(Part left, const Rel& left_plan, Part right, const Rel& right_plan) const;

 private:
  struct Input {
    Rel plan;
    double rows = 1;
    /// For an attached input: its join, the inputs that this reads, and its rows for each left row.
    std::optional<op::Join> attachment;
    Part reads = 0;
    double factor = 1;
    Part neighbours = 0;
  };

  /// Columns that are all equal, of different inputs, in the order of those.
  struct EqualColumns {
    struct Member {
      ColumnId column;
      std::size_t input;
      double distinct = 1;
    };

    std::vector<Member> members;
    Part inputs = 0;
    op::Join::Key::Nulls nulls;

    const Member& first_in(Part part) const;
  };

  struct Residual {
    ExprPtr condition;
    Part reads = 0;
    double selectivity = 1;
  };

  /// A column that a part must give if it has its input, unless it has all of `readers` too.
  struct Need {
    Column column;
    Part input = 0;
    Part readers = 0;
    bool is_output = false;
    double bytes = 0;

    bool holds_in(Part part) const { return (input & part) && (is_output || (readers & ~part)); }
  };

  /// By how much the keys between two inputs let more through than they would if they were independent.
  struct Composite {
    Part earlier = 0;
    double factor = 1;
  };

  void take_apart(const Rel& node, std::size_t room, ColumnSet tested, std::vector<op::Join::Key>& keys);
  void add_key(const op::Join::Key& key);
  void link_by_index(const Residual& residual);
  Part readers_of(const ColumnSet& columns) const;
  void estimate(Metadata& metadata);
  void find_needs(const Node& root);

  std::vector<Input> inputs_;
  std::unordered_map<ColumnId, std::size_t> input_of_;
  std::vector<EqualColumns> classes_;
  std::vector<Residual> residuals_;
  std::vector<Need> needs_;
  std::vector<std::vector<Composite>> composites_;
  std::vector<Column> output_;
  Part attached_ = 0;
  Part single_rows_ = 0;
  bool has_spatial_links_ = false;
};

}  // namespace galley
