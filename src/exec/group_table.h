#pragma once

#include "exec/job.h"
#include "exec/key_table.h"
#include "spi/spilling_accumulator.h"

namespace galley {

/// What an aggregation makes of its rows, which start with the keys.
struct Grouping {
  struct Call {
    AggregatePtr function;
    std::vector<std::size_t> arguments;
    std::optional<std::size_t> filter;
  };

  Grouping(const op::Aggregate& aggregate, const std::vector<Column>& input);

  std::vector<Kind> key_kinds;
  /// Where the rows' columns are in the input.
  std::vector<std::size_t> places;
  std::vector<Call> calls;
  op::Aggregate::Step step;
};

/// Groups and their accumulators, in the order in which they first came. Without keys there is always one.
class GroupTable {
 public:
  /// The label of a batch says what follows its keys: the arguments of the calls, or a state for each.
  enum Content : std::uint64_t { arguments, states };

  explicit GroupTable(const Grouping& grouping, std::size_t expected_groups = 0);

  std::size_t size() const { return grouping_.key_kinds.empty() ? 1 : keys_.size(); }
  std::size_t bytes() const;

  /// Returns the rows that began a group.
  std::vector<std::uint32_t> add(const Batch& batch);

  /// If there is one group, moves to the disk what its results can be found from there.
  void spill_values(const SpillsValues::Check& check);

  /// A row for each group, which another table can take in place of the rows that it stands for.
  Batch summary();
  /// The keys, and what the step gives for each call.
  Batch results();

 private:
  std::vector<std::uint32_t> find_groups(const Batch& batch, std::vector<std::uint32_t>& first_rows);
  void accumulate(std::size_t call, const Batch& batch, Rows groups);
  Batch keys_and(Vector (Accumulator::*part)());

  const Grouping& grouping_;
  KeyTable keys_;
  /// For each key column that the table cannot restore, the groups' values.
  std::vector<std::vector<Vector>> originals_;
  std::size_t original_bytes_ = 0;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

/// Reserves the memory of an accumulator of one group, which spills its values if it must and can.
void reserve_or_spill(const Job& job, Accumulator& accumulator, Reservation& memory, std::string_view purpose);

}  // namespace galley
