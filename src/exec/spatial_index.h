#pragma once

#include "data/geometry.h"
#include "exec/job.h"
#include "exec/join_shape.h"
#include "functions/box_tree.h"

namespace galley {

/// Gathers the pairs that an index finds for a batch, and hands them on in order.
class Findings {
 public:
  /// `deliver` is given probe rows and their partners, never more than a batch of them.
  Findings(const Job& job, const JoinShape& shape, std::function<void(Rows, Rows)> deliver);

  /// The probe rows before this one need no more partners.
  std::uint32_t first_open_row() const { return first_open_row_; }

  /// Probe rows never descend. Their partners come in any order and maybe twice, unless they are ranked.
  void add(std::uint32_t probe_row, std::uint32_t build_row) {
    if (probe_row < first_open_row_) return;
    if (!probe_.empty() && probe_row != probe_.back()) end_row();
    probe_.push_back(probe_row);
    build_.push_back(build_row);
    first_open_row_ = probe_row + needs_only_one_;
  }

  /// These come before the first pair of a batch and after the last.
  void start();
  void finish();

  void check() const { job_.check(); }

 private:
  void end_row() {
    if (probe_.size() > row_start_ + 1 && !are_ranked_) order_partners();
    if (probe_.size() >= room_) deliver(probe_.size() / room_ * room_);
    row_start_ = probe_.size();
  }
  void order_partners();
  void deliver(std::size_t count);

  const Job& job_;
  std::function<void(Rows, Rows)> deliver_;
  std::size_t room_;
  bool needs_only_one_, are_ranked_;
  std::vector<std::uint32_t> probe_, build_;
  std::size_t row_start_ = 0;
  std::uint32_t first_open_row_ = 0;
};

/// Finds exactly the pairs for which the spatial part of a join's condition is TRUE. Threads may share it.
class SpatialIndex {
 public:
  /// The most memory that one takes for so many rows, apart from `bytes_for_shapes`.
  static std::size_t bytes_for(const JoinShape& shape, std::size_t rows);
  /// The most that it takes for the parts and edges of these build rows.
  static std::size_t bytes_for_shapes(const JoinShape& shape, const Batch& rows);

  /// The build rows must outlast it. With a job it is made on all threads.
  static std::unique_ptr<const SpatialIndex> of(Job* job, const JoinShape& shape, const Batch& rows);

  virtual ~SpatialIndex() = default;
  virtual void find(const Batch& probe, Findings& findings) const = 0;
};

// For the kinds of index.

/// The arguments of the spatial condition that one side has, in their order. A constant distance is the probe side's.
class SpatialArguments {
 public:
  SpatialArguments(const JoinShape& shape, const JoinShape::Side& side, const Batch& rows);

  std::size_t rows() const { return rows_; }
  bool has_null(std::size_t row) const {
    return may_have_null_ && std::ranges::any_of(vectors_, [row](const Vector& vector) { return vector.is_null(row); });
  }

  bool has_shapes() const { return vectors_.size() == 1; }
  std::string_view shape(std::size_t row) const { return vectors_[0].cells<std::string_view>()[row]; }
  Position position(std::size_t row) const {
    return {.longitude = vectors_[1].cells<double>()[row], .latitude = vectors_[0].cells<double>()[row]};
  }
  bool has_metres() const { return vectors_.size() == 3; }
  double metres(std::size_t row) const { return vectors_[2].cells<double>()[row]; }

 private:
  std::vector<Vector> vectors_;
  std::size_t rows_;
  bool may_have_null_ = false;
};

/// A tree of the boxes that `add(begin, end, boxes)` makes of stretches of the rows.
template <class Tree>
Tree tree_of_rows(std::size_t rows, const ForEach& for_each, const auto& add) {
  constexpr std::size_t most_stretches = 64;
  std::vector<std::vector<typename Tree::Box>> stretches(std::min(rows, most_stretches));
  for_each(stretches.size(), [&](std::size_t index) {
    add(rows * index / stretches.size(), rows * (index + 1) / stretches.size(), stretches[index]);
  });
  std::vector<typename Tree::Box> boxes;
  boxes.reserve(rows);
  for (auto& stretch : stretches) boxes.append_range(std::exchange(stretch, {}));
  return Tree(std::move(boxes), for_each);
}

std::unique_ptr<const SpatialIndex> covering_index(const JoinShape& shape, SpatialArguments held,
                                                   const ForEach& for_each);
std::unique_ptr<const SpatialIndex> distance_index(const JoinShape& shape, SpatialArguments held,
                                                   const ForEach& for_each);

}  // namespace galley
