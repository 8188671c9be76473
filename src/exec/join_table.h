#pragma once

#include "eval/evaluator.h"
#include "exec/join_index.h"
#include "exec/join_shape.h"
#include "exec/spatial_index.h"

// The join itself, over build rows that are in memory: all of them, or one block of those that have spilled.
// Where rows have a column more than their node, that is their position, and it is passed on.
namespace galley {

/// The OR of the condition over the partners that a row has met so far.
enum class RowMatch : std::uint8_t { none, unknown, found };

class JoinTable {
 public:
  /// With a job it is made on all threads.
  JoinTable(Job* job, const JoinShape& shape, Batch rows);

  /// After the last probe: of the rows from `begin` up to `end`, those that come out alone.
  void emit_alone(const Job& job, std::size_t begin, std::size_t end, std::uint64_t label, Inlet& out) const;

 private:
  friend class Prober;

  const JoinShape& shape_;
  Batch rows_;
  /// A join has the one or the other.
  std::optional<JoinIndex> index_;
  std::unique_ptr<const SpatialIndex> spatial_index_;
  /// Empty unless some rows come out alone.
  std::vector<std::atomic<RowMatch>> matches_;
};

/// One thread's means to join probe rows with a table. Pairs come in the order of the probe rows, and then in that of
/// the build rows or of their ranks.
class Prober {
 public:
  Prober(const Job& job, JoinTable& table);
  Prober(const Prober&) = delete;

  void start(std::uint64_t label);

  /// For a table that has all the build rows.
  void probe(const Batch& batch, Inlet& out);
  /// `matches` has what the rows have met in earlier blocks. They can come out alone only with the last.
  void probe_block(const Batch& batch, std::span<RowMatch> matches, bool is_last, Inlet& out);

 private:
  /// Rows of the probe batch and of the table.
  struct Pairs {
    std::vector<std::uint32_t> probe, build;
    std::size_t size = 0;

    void make_room(std::size_t count);
    Rows probe_rows() const { return {probe.data(), size}; }
    Rows build_rows() const { return {build.data(), size}; }
  };

  void probe_keys();
  void take_findings(Rows probe_rows, Rows build_rows);
  void note_keys();
  void pair_up();
  void settle(Pairs& pairs);
  void apply_condition(Pairs& pairs);
  void note_found(const Pairs& pairs);
  void pad_unmatched(const Pairs& pairs, std::size_t end);
  Batch combine(std::span<const JoinShape::Source> sources, const Pairs& pairs, bool has_absent_rows, bool has_origins);
  Vector ranks_of(const Pairs& pairs);
  void push(const Pairs& pairs, bool has_absent_rows);

  const Job& job_;
  JoinTable& table_;
  const JoinShape& shape_;
  std::optional<Evaluator> condition_, distance_;
  std::optional<Findings> findings_;
  /// Whether a pair may be left out if it can tell nothing new.
  bool skips_settled_;
  /// The only row of a table, many times over.
  Batch repeated_;
  /// `hits_` has the numbers of keys in place of build rows.
  Pairs hits_, candidates_, padded_;
  std::vector<RowMatch> own_matches_;

  // For the batch in hand.
  const Batch* batch_ = nullptr;
  std::span<RowMatch> matches_;
  Inlet* out_ = nullptr;
  bool pads_ = false;
  std::size_t padded_up_to_ = 0;
  std::uint32_t last_ranked_row_ = no_row;
  std::int32_t last_rank_ = 0;
};

}  // namespace galley
