// The input's morsels run in parallel and keep their rows back, until those before them have counted theirs. The input
// is a job of its own, which the morsel that reaches the limit stops. An error that lies beyond the limit stops only
// the morsels after it, so it never matters how early it was met.
#include <limits>

#include "exec/first_failure.h"
#include "exec/operators.h"
#include "exec/turns.h"

namespace galley {
namespace {

constexpr std::size_t most_waiting_rows = 1 << 18;
constexpr std::size_t most_waiting_bytes = 16 << 20;

class Limit {
 public:
  Limit(Job& job, const Node& node, const op::Limit& limit, const Outlet& out)
      : job_(job),
        input_job_(job.for_first_rows()),
        input_(*node.input()),
        output_(places_of(node.columns, input_.columns)),
        out_(out),
        begin_(limit.offset),
        end_(begin_ + std::min(limit.count.value_or(all), all - begin_)),
        turn_(input_job_) {}

  std::size_t run() {
    try {
      return input_job_.run(input_, [&](std::size_t morsel) { return std::make_unique<Morsel>(*this, morsel); });
    } catch (const Error&) {
      failure_.rethrow();
      if (!last_morsel_) throw;
    }
    return *last_morsel_ + 1;
  }

 private:
  static constexpr std::uint64_t all = std::numeric_limits<std::uint64_t>::max();

  class Morsel final : public Inlet {
   public:
    Morsel(Limit& limit, std::size_t number) : limit_(limit), number_(number) {}

    void push(Batch batch) override {
      rows_ += batch.rows;
      meter_.admit(waiting_.emplace_back(pick(batch, limit_.output_)), batch.rows);
      if (next_ || meter_.is_full() || rows_ >= limit_.end_ - limit_.counted_) catch_up(false);
    }

    void close() override { catch_up(true); }

   private:
    void catch_up(bool is_complete) {
      limit_.turn_.await(number_);
      const std::uint64_t first = limit_.counted_.fetch_add(std::exchange(rows_, 0));
      const bool reaches_limit = limit_.counted_ >= limit_.end_;
      try {
        if (!next_) next_ = limit_.out_(number_);
        if (is_complete && !reaches_limit) limit_.turn_.pass_on();
        send(first);
        if (is_complete || reaches_limit) next_->close();
      } catch (...) {
        limit_.failure_.record(number_);
        limit_.job_.fail_morsel();
        throw;
      }
      if (!reaches_limit) return;
      limit_.last_morsel_ = number_;
      limit_.input_job_.abandon();
      limit_.input_job_.check();
    }

    void send(std::uint64_t row) {
      for (const Batch& batch : std::exchange(waiting_, {})) {
        const std::uint64_t begin = std::max(row, limit_.begin_);
        const std::uint64_t end = std::min(row + batch.rows, limit_.end_);
        if (begin < end) next_->push(batch.slice(begin - row, end - begin));
        row += batch.rows;
      }
    }

    Limit& limit_;
    std::size_t number_;
    std::unique_ptr<Inlet> next_;
    std::vector<Batch> waiting_;
    ChunkMeter meter_{most_waiting_rows, most_waiting_bytes};
    std::uint64_t rows_ = 0;
  };

  Job& job_;
  Job input_job_;
  const Node& input_;
  const std::vector<std::size_t> output_;
  const Outlet& out_;
  const std::uint64_t begin_;
  const std::uint64_t end_;
  Turn turn_;
  std::atomic<std::uint64_t> counted_ = 0;
  std::optional<std::size_t> last_morsel_;
  /// Of what takes the rows. It counts even if the limit is reached.
  FirstFailure failure_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Limit& limit, const Outlet& out) {
  return limit.count == 0 ? 0 : Limit(job, node, limit, out).run();
}

}  // namespace galley
