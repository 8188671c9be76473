#pragma once

#include "eval/evaluator.h"
#include "exec/held_rows.h"

namespace galley {

/// What a join does once it knows, for each left row, a range of right rows to try. It keeps the left order, serves
/// every kind of join but `right` and `full`, and belongs to one thread at a time.
class RangePairing {
 public:
  RangePairing(const Job& job, const Node& node, const op::Join& join);

  /// They must last for as long as `pair` is called.
  void use(const HeldRows& right);
  /// Comes before the first batch of each morsel.
  void start(std::uint64_t label);
  void pair(const Batch& left, std::span<const RowRange> ranges, Inlet& out);

 private:
  /// The columns of both inputs that something needs.
  struct Selection {
    Selection(const Node& node, const ColumnSet& wanted);
    Batch gather(const Batch& left, Rows left_rows, Rows right_rows);

    std::vector<std::size_t> left_places;
    std::vector<std::size_t> right_places;
    std::vector<Column> right_columns;
    std::vector<Column> columns;
    std::optional<HeldRows::Reader> reader;
  };

  enum class RowMatch : std::uint8_t { no, unknown, yes };

  void try_pairs(const Batch& left, std::span<const RowRange> ranges, Inlet& out);
  void take_pairs(const Batch& left, std::size_t count, Inlet& out);
  std::size_t keep_true_pairs(const Batch& left, std::size_t count);
  void send_with_unmatched(const Batch& left, std::size_t pairs, std::size_t complete_rows, Inlet& out);
  void send_left_rows(const Batch& left, Inlet& out) const;

  const Job& job_;
  const op::Join& join_;
  Selection given_;
  Selection tested_;
  std::vector<std::size_t> output_;
  std::optional<Evaluator> condition_;

  std::vector<std::uint32_t> left_rows_;
  std::vector<std::uint32_t> right_rows_;
  std::vector<RowMatch> matches_;
  /// The left rows before this one need not come out alone any more.
  std::uint32_t next_unsent_ = 0;
};

}  // namespace galley
