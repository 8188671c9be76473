#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "exec/output.h"
#include "exec/protected_sources.h"
#include "exec/settings.h"
#include "exec/steadiness.h"
#include "plan/body.h"
#include "plan/node.h"

namespace galley {

class Job;
class KeptRows;
class Profile;
struct Optimized;
struct OptimizerOptions;
struct PlanPicture;

struct ExplainOptions {
  /// Runs the plan, to show what really happened.
  bool analyze = false;
  /// Shows the alternatives that lost.
  bool memo = false;
  /// If it is set, each plan is added there too.
  std::vector<PlanPicture>* pictures = nullptr;
};

/// Optimizes and runs plans, in this process or on a cluster, and keeps the data sets that several of them read.
class Engine {
 public:
  Engine(const Settings& settings, Console& console, const Cancellation& cancellation);
  ~Engine();

  const Settings& settings() const { return settings_; }
  const Cancellation& cancellation() const { return cancellation_; }

  /// The plan as it will run. This counts as a use of each data set in it. `results_may_change` is for rows that go
  /// into variables, where a script can change their arrays and records.
  Rel prepare(const Rel& plan, bool results_may_change = false);

  /// The same for the plan of an output.
  void prepare(Output& output);

  /// All the rows of a prepared plan, in order.
  std::vector<Batch> collect(const Rel& plan);

  /// Runs a prepared plan in bounded memory. Any thread gives some rows to `encode`. What that returns is called in the
  /// order of the rows, one at a time.
  void stream(const Rel& plan, const std::function<std::move_only_function<void()>(const Batch&)>& encode);

  struct Explained {
    Rel prepared;
    std::string text;
  };
  /// As `prepare`, with the text of EXPLAIN.
  Explained explain(const Rel& plan, ExplainOptions options, bool results_may_change = false);

  std::string explain(const Output& output, ExplainOptions options);

  /// The one row that a body without input yields.
  std::vector<Value> call(Body body, std::uint64_t seed);

  /// A body that yields once for each row and keeps no state, as a scalar function.
  FunctionPtr function_of(Body body, Type result);

  /// Writes prepared plans. Nothing is published unless all of them could be written.
  void write(const std::vector<Output>& outputs);

  /// Makes sure that the source's records stay what they are now, even if `write` replaces its files.
  void protect(const std::shared_ptr<const Source>& source) { sources_.add(source); }

  /// Has all columns of a named data set kept from its next use.
  void persist(const Rel& named);
  bool is_kept(const Rel& named) const;

  /// Names the statement that the next plans belong to, for their pictures and for those who watch a cluster.
  void begin_statement(const Span& statement);

  /// Only for a cluster: from which use a data set is kept, and at which of Spark's storage levels.
  void keep_on_cluster(std::size_t from_use, std::string level);

 private:
  struct DataSet {
    std::weak_ptr<const Node> named;
    std::size_t uses = 0;
    bool is_kept = false;
    /// What the plans about to run need of it.
    ColumnSet wanted;
    /// The plan for that.
    std::shared_ptr<const Optimized> plan;
    /// Whether its steps have been in a plan, so that EXPLAIN need not show them again.
    bool is_explained = false;
    Steadiness steadiness = Steadiness::same_order;
    std::unique_ptr<KeptRows> rows;
    /// Whether it is computed only once, as it could differ the next time.
    bool is_settled = false;
    /// Set once the scans under it are pinned: whether any of them deals.
    std::optional<bool> is_dealt;
    /// For a pinned Scan without a definite order, the data set that is read in its place.
    Rel stand_in;
  };

  void forget_expired();
  Steadiness count_uses(const Rel& node);
  bool pin_dealing(const Rel& node);
  Rel resolve(const Rel& node);
  std::string statement_title() const;
  /// `output` is null unless the plan is that of one.
  Explained explain_with(const Rel& plan, ExplainOptions options, OptimizerOptions planning, const Output* output);
  Optimized finalize(const Rel& plan, OptimizerOptions options);
  /// The plan for what is wanted of a kept data set.
  const Optimized& plan_of(const Rel& named);
  void explain_kept(const Node& plan, std::string& text);
  void find_kept(const Node& node, std::vector<Rel>& found);
  /// A job for which the kept data sets that the plan reads are ready.
  std::unique_ptr<Job> start(const Node& plan);
  void keep(const Rel& named);

  Settings settings_;
  Console& console_;
  const Cancellation& cancellation_;
  MemoryBudget budget_;
  std::unordered_map<const Node*, DataSet> data_sets_;
  ColumnSet pinned_dealings_;
  Span statement_;
  std::size_t plans_since_forgetting_ = 0;
  std::size_t uses_to_keep_ = 2;
  std::string storage_level_ = "MEMORY_AND_DISK";
  ProtectedSources sources_;
  /// Set while EXPLAIN ANALYZE runs.
  std::shared_ptr<Profile> profile_;
};

}  // namespace galley
