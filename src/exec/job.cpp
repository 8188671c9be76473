#include "exec/job.h"

#include <algorithm>
#include <thread>

#include "base/process_memory.h"
#include "exec/cluster.h"
#include "exec/extension.h"
#include "exec/first_failure.h"
#include "exec/kept_rows.h"
#include "exec/operators.h"
#include "exec/profile.h"
#include "exec/step.h"
#include "plan/body.h"

namespace galley {
namespace {

/// Whether it numbers its morsels from 0, rather than by those of its input or by their partitions.
bool makes_labels(const Node& node) {
  if (const auto* transform = node.as<op::Transform>()) {
    return transform->body->not_parallel && !morsels_are_partitions(*node.input(), transform->partition.id);
  }
  return node.as<op::Aggregate>() || node.as<op::Sort>() || node.as<op::Window>();
}

class ShiftingInlet final : public Inlet {
 public:
  ShiftingInlet(std::uint64_t first_label, std::unique_ptr<Inlet> next)
      : first_label_(first_label), next_(std::move(next)) {}

  void push(Batch batch) override {
    batch.label += first_label_;
    next_->push(std::move(batch));
  }
  void close() override { next_->close(); }

 private:
  std::uint64_t first_label_;
  std::unique_ptr<Inlet> next_;
};

void do_guarded(const std::function<void(std::size_t)>& work, std::size_t index) try {
  work(index);
} catch (const MemoryExceeded& exceeded) {
  throw exceeded.error();
}

/// Counts a node's rows, and charges what is done with them to the node that takes them.
class ProfiledInlet final : public Inlet {
 public:
  ProfiledInlet(Profile& profile, const Node& node, const Node* consumer, std::unique_ptr<Inlet> next)
      : profile_(profile), node_(node), consumer_(consumer), next_(std::move(next)) {}

  void push(Batch batch) override {
    profile_.add_rows(node_, batch.rows);
    const Profile::Charge charge(&profile_, consumer_);
    next_->push(std::move(batch));
  }

  void close() override {
    const Profile::Charge charge(&profile_, consumer_);
    next_->close();
  }

 private:
  Profile& profile_;
  const Node& node_;
  const Node* consumer_;
  std::unique_ptr<Inlet> next_;
};

}  // namespace

thread_local std::size_t Job::current_work_ = Job::no_work;

Job::Job(const Job& parent, const Settings& settings, Profile* profile, bool spares_earlier_work)
    : settings_(settings),
      budget_(parent.budget_),
      console_(parent.console_),
      find_kept_(parent.find_kept_),
      parent_(&parent),
      profile_(profile),
      spares_earlier_work_(spares_earlier_work) {}

Job Job::for_first_rows() const { return {*this, settings_, profile_, true}; }

Job Job::for_subquery(const Settings& settings) const { return {*this, settings, nullptr, false}; }

void Job::note(const Node& node, std::string text) const {
  if (profile_) profile_->add_note(node, std::move(text));
}

void Job::check() const {
  for (const Job* job = this; job; job = job->parent_) {
    job->cancellation_.check();
    if (job->first_failed_work_.load(std::memory_order_relaxed) < current_work_) {
      throw Error(Code::cancelled, "interrupted");
    }
  }
}

void Job::fail_morsel() const {
  if (!spares_earlier_work_) return abandon();
  std::size_t first = first_failed_work_;
  while (current_work_ < first && !first_failed_work_.compare_exchange_weak(first, current_work_)) {
  }
}

std::size_t Job::run(const Node& node, const Outlet& out) {
  if (settings_.cluster) return settings_.cluster->run(*this, node, out);
  if (!profile_) return dispatch(node, out);
  const Node* const consumer = Profile::Charge::current_node();
  const Profile::Charge charge(profile_, &node);
  return dispatch(node, [&](std::size_t morsel) {
    const Profile::Charge opening(profile_, consumer);
    return std::make_unique<ProfiledInlet>(*profile_, node, consumer, out(morsel));
  });
}

std::size_t Job::dispatch(const Node& node, const Outlet& next) {
  const Outlet shifted = [&](std::size_t morsel) {
    return std::make_unique<ShiftingInlet>(settings_.first_label, next(morsel));
  };
  const Outlet& out = settings_.first_label != 0 && makes_labels(node) ? shifted : next;
  return std::visit(Overloaded{
                        [&](const op::Named&) { return run(*node.input(), out); },
                        [&](const op::Kept& kept) { return find_kept_(kept).replay(*this, node.columns, out); },
                        [&](const op::Exchange&) -> std::size_t {
                          throw Error(Code::internal, "internal error: a plan for a cluster was not cut into stages");
                        },
                        [&](const op::Join& join) {
                          if (join.is_lateral) return run_lateral_join(*this, node, join, out);
                          if (join.method == op::Join::Method::merge) return run_merge_join(*this, node, join, out);
                          return run_operator(*this, node, join, out);
                        },
                        [&](const op::Aggregate& aggregate) {
                          return aggregate.method == op::Aggregate::Method::streaming
                                     ? run_streaming_aggregate(*this, node, aggregate, out)
                                     : run_operator(*this, node, aggregate, out);
                        },
                        [&](const op::Extension& extension) { return run_extension(*this, node, extension, out); },
                        [&](const auto& op) { return run_operator(*this, node, op, out); },
                    },
                    node.op);
}

void Job::parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  const std::size_t outer_work = current_work_;
  const bool is_outermost = outer_work == no_work;
  const Node* const node = Profile::Charge::current_node();
  std::atomic<std::size_t> next = 0;
  FirstFailure failure;
  const auto take_work = [&] {
    const Profile::Charge charge(profile_, node);
    current_work_ = outer_work;
    std::size_t index = 0;
    try {
      const MemoryGuard guard;
      for (check(); (index = next++) < count; check()) {
        if (is_outermost) current_work_ = index;
        do_guarded(work, index);
        current_work_ = outer_work;
      }
    } catch (...) {
      failure.record(index);
      is_outermost ? fail_morsel() : abandon();
    }
    current_work_ = outer_work;
  };
  {
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < std::min(count, settings_.threads)) others.emplace_back(take_work);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): with fewer threads it only takes longer.
    }
    take_work();
  }
  failure.rethrow();
}

void Job::make_morsels(const Outlet& out, std::size_t count, const std::function<void(std::size_t, Inlet&)>& fill,
                       std::size_t first) {
  parallel_for(count, [&](std::size_t index) {
    const std::unique_ptr<Inlet> inlet = out(first + index);
    fill(index, *inlet);
    inlet->close();
  });
}

void Job::emit(const Batch& rows, Inlet& inlet) const {
  for (std::size_t offset = 0; offset < rows.rows; offset += settings_.batch_rows) {
    inlet.push(rows.slice(offset, std::min(settings_.batch_rows, rows.rows - offset)));
  }
}

Batch pick(const Batch& batch, const std::vector<std::size_t>& places) {
  Batch picked{.rows = batch.rows, .origins = batch.origins, .label = batch.label};
  picked.columns.reserve(places.size());
  for (const std::size_t place : places) picked.columns.push_back(batch.columns[place]);
  return picked;
}

Batch empty_batch(const std::vector<Column>& columns) {
  Batch batch;
  for (const Column& column : columns) batch.columns.push_back(Vector::repeating(column.type.kind, {}, 0));
  return batch;
}

}  // namespace galley
