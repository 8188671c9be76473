#include "exec/job.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "exec/kept_rows.h"
#include "exec/operators.h"

namespace galley {
namespace {

/// The error that a run on one thread would have met first.
class FirstFailure {
 public:
  void record(std::size_t index, const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    if (error_ && index >= index_) return;
    index_ = index;
    error_ = error;
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::size_t index_ = 0;
  std::exception_ptr error_;
};

}  // namespace

std::size_t Job::run(const Node& node, const Outlet& out) {
  return std::visit(Overloaded{
                        [&](const op::Named&) { return run(*node.input(), out); },
                        [&](const op::Kept& kept) { return find_kept_(kept).replay(*this, node.columns, out); },
                        [&](const auto& op) -> std::size_t {
  if constexpr (requires { run_operator(*this, node, op, out); }) return run_operator(*this, node, op, out);
  throw Error(Code::internal, "internal error: a step of the plan cannot run");
},
                    },
                    node.op);
}

void Job::parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  FirstFailure failure;
  const auto take_work = [&] {
    std::size_t index = 0;
    try {
      for (check(); (index = next++) < count; check()) work(index);
    } catch (const Error& error) {
      failure.record(error.code() == Code::cancelled ? count : index, std::current_exception());
      cancellation_.request();
    } catch (...) {
      failure.record(index, std::current_exception());
      cancellation_.request();
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < std::min(count, settings_.threads); ++thread) others.emplace_back(take_work);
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
