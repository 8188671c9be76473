#pragma once

#include <map>

#include "cluster/driver.h"
#include "cluster/messages.h"
#include "cluster/received_rows.h"

// A plan is cut into stages at its exchanges. The rows of a stage are those of its first task, then those of its
// second, and so on, so that what is neither hashed nor partitioned has the order and the morsels of a local run.
namespace galley {

/// What the driver remembers of a stage, for as long as one of its tasks can run again.
struct StageRecord {
  /// For the places that a fault names.
  SharedObjects shared;
  /// For each of its nodes, that of the whole plan.
  std::vector<const Node*> originals;
  /// Of the tasks that have succeeded.
  std::map<std::uint32_t, std::uint64_t> checksums;
};

/// By the stages' numbers, which rise from inputs to their readers.
struct StageRecords {
  std::map<std::uint32_t, std::weak_ptr<StageRecord>> by_number;
  std::uint32_t last_number = 0;
};

/// A data set whose rows are with the workers.
class StoredRows final : public KeptRows {
 public:
  StoredRows(std::vector<Column> columns, Scheduler& scheduler, Scheduler::Id id, std::size_t tasks, Backing lineage)
      : KeptRows(std::move(columns)), id(id), tasks(tasks), lineage(std::move(lineage)), scheduler_(scheduler) {}
  StoredRows(const StoredRows&) = delete;
  ~StoredRows() override { scheduler_.release(id); }

  std::size_t replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const override;

  const Scheduler::Id id;
  const std::size_t tasks;
  /// What is needed to compute them again.
  const Backing lineage;

 private:
  Scheduler& scheduler_;
};

/// The stages of one plan. All but the last are given to the scheduler on the way.
class Stages {
 public:
  /// The part of a stage from some node down.
  struct Piece;

  Stages(Job& job, const Node& plan, Scheduler& scheduler, StageRecords& records, TaskSizes sizes, std::size_t workers);
  Stages(const Stages&) = delete;
  ~Stages();

  /// The last stage, whose rows all go to one place.
  Scheduler::Stage sending(bool keeps_origins);
  /// The last stage, which writes. The number of partitions is set here if it is that of the tasks.
  Scheduler::Stage writing(StageCode::Writing writing);

  const Scheduler::Check& check() const { return check_; }
  /// What must last while any of them can run again.
  Backing lineage() const { return lineage_; }

 private:
  struct Placed;

  Piece cut_root(bool keeps_origins, bool may_be_spread);
  Piece cut(const Node& node, bool keeps_origins);
  Piece cut_scan(const Node& node, const op::Scan& scan);
  Piece cut_kept(const Node& node, const op::Kept& kept);
  Piece cut_exchange(const Node& node, const op::Exchange& exchange, bool keeps_origins);
  Piece over(const Node& node, std::vector<Piece> inputs);
  /// For a plan that the optimizer has not placed: all its rows come to one task, or to each.
  Piece cut_unplaced(const Node& node, Distribution::Form form, bool keeps_origins);
  Piece in_place_of(const Node& node, Operator op, Piece input);
  Piece moved(Piece input, const op::Exchange& exchange, const std::vector<Column>& columns, bool keeps_origins);
  /// Each task gets a range of the order, and the first task the first.
  Piece in_ranges(const Piece& input, const Order& order, bool keeps_origins);
  /// The n-th task reads partition n, which has blocks with the columns `sent`.
  Piece reading(Scheduler::Id id, std::size_t partitions, const std::vector<Column>& sent, std::vector<Column> columns,
                std::uint64_t source_bytes);
  /// Runs a node in this process, and gives its rows to the tasks.
  Piece run_here(const Node& node, bool may_be_spread, bool keeps_origins);

  /// Brings the rows to this process, and gives a leaf by which the job of `work_here` reads them.
  Rel fetched(const Piece& piece, bool keeps_origins);
  void work_here(const std::function<void(Job&)>& work);

  Scheduler::Stage stage_of(const Piece& piece, decltype(StageCode::output) output);
  Scheduler::Id own(Scheduler::Id id) { return ids_.emplace_back(id); }

  Job& job_;
  const Node& plan_;
  Scheduler& scheduler_;
  StageRecords& records_;
  const TaskSizes sizes_;
  const std::size_t workers_;
  /// Of every hashed exchange, so that the two sides of a join meet.
  const std::size_t partitions_;
  const Scheduler::Check check_;

  std::shared_ptr<std::vector<Backing>> lineage_ = std::make_shared<std::vector<Backing>>();
  std::vector<Scheduler::Id> ids_;
  std::unordered_map<const Node*, const Node*> originals_;
  std::vector<Rel> copies_;
  /// The exchange under the root, if it merges rows that may as well stay in several tasks.
  const Node* last_merge_ = nullptr;
  const Node* spared_sort_ = nullptr;
  /// By the `named` of their Kept.
  std::unordered_map<const Node*, ReceivedRows> fetched_;
};

}  // namespace galley
