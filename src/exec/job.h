#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/memory_budget.h"
#include "exec/settings.h"
#include "plan/node.h"

// A plan runs by pushing. Its rows are cut into morsels, numbered from 0 in the order of the rows. One thread takes a
// morsel through every streaming operator, batch by batch, up to one that has to see all the rows.
namespace galley {

class KeptRows;
class Profile;

/// Takes the batches of one morsel, in order, on one thread. None is empty.
class Inlet {
 public:
  virtual ~Inlet() = default;
  virtual void push(Batch batch) = 0;
  /// The morsel is complete.
  virtual void close() = 0;
};

/// Opens the inlet for a morsel. Threads call it at once, for every number, and never start a morsel before a lower
/// one.
using Outlet = std::function<std::unique_ptr<Inlet>(std::size_t morsel)>;

/// One run of one plan.
class Job {
 public:
  using FindKept = std::function<const KeptRows&(const op::Kept&)>;

  Job(const Settings& settings, MemoryBudget& budget, Console& console, const Cancellation& cancellation,
      FindKept find_kept)
      : settings_(settings),
        budget_(budget),
        console_(console),
        cancellation_(&cancellation),
        find_kept_(std::move(find_kept)) {}

  // Each of these runs an input of one of this job's nodes. It stops when this job does, but not the other way round.

  /// For an input of which only the first rows may matter. When a morsel fails, those before it go on.
  Job for_first_rows() const;
  /// For a plan that is made along the way. It is left out of the profile.
  Job for_subquery(const Settings& settings) const;

  const Settings& settings() const { return settings_; }
  MemoryBudget& budget() const { return budget_; }
  Console& console() const { return console_; }

  const Cancellation& cancellation() const { return cancellation_; }
  const KeptRows& rows_of(const op::Kept& kept) const { return find_kept_(kept); }

  /// It may be null.
  Profile* profile() const { return profile_; }
  void record_into(Profile& profile) { profile_ = &profile; }
  /// Tells EXPLAIN ANALYZE something about a node, such as that it spilled. Any thread may call it.
  void note(const Node& node, std::string text) const;

  /// The keys that the joins above a Scan node have built on, while their other input runs.
  struct KeyFilter {
    ScanFilter filter;
    std::optional<FieldRanges> range;
  };
  std::vector<KeyFilter>& key_filters(const Node& scan) { return key_filters_[&scan]; }

  /// Throws if the run was interrupted, or another thread has failed.
  void check() const;
  /// Makes `check` throw on all threads. Work that fails must call it if a morsel before its thread's own can be
  /// waiting for that work.
  void abandon() const { cancellation_.request(); }
  /// Stops the other threads as a failure of this thread's morsel does.
  void fail_morsel() const;

  /// Pushes the node's rows, with its columns, and returns the number of morsels.
  std::size_t run(const Node& node, const Outlet& out);

  /// Calls `work` for 0 to `count` - 1, started in order, on all threads. Of several errors the earliest is thrown.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

  /// Makes morsels `first` to `first + count - 1` in parallel; `fill` is given the place in that range.
  void make_morsels(const Outlet& out, std::size_t count, const std::function<void(std::size_t, Inlet&)>& fill,
                    std::size_t first = 0);

  /// Pushes any number of rows, cut into batches.
  void emit(const Batch& rows, Inlet& inlet) const;

 private:
  static constexpr std::size_t no_work = std::numeric_limits<std::size_t>::max();

  Job(const Job& parent, const Settings& settings, Profile* profile, bool spares_earlier_work);

  std::size_t dispatch(const Node& node, const Outlet& next);

  /// What the outermost `parallel_for` has given this thread.
  static thread_local std::size_t current_work_;

  const Settings& settings_;
  MemoryBudget& budget_;
  Console& console_;
  mutable Cancellation cancellation_;
  FindKept find_kept_;
  std::unordered_map<const Node*, std::vector<KeyFilter>> key_filters_;
  const Job* parent_ = nullptr;
  Profile* profile_ = nullptr;
  bool spares_earlier_work_ = false;
  mutable std::atomic<std::size_t> first_failed_work_ = no_work;
};

/// The columns at these places.
Batch pick(const Batch& batch, const std::vector<std::size_t>& places);

/// No rows, with these columns.
Batch empty_batch(const std::vector<Column>& columns);

}  // namespace galley
