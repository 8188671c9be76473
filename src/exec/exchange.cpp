// A cluster, played by one process. When the first worker asks for its share, the stage under the Exchange runs for
// each worker in turn, and all its rows are routed and held.
#include <map>

#include "base/random.h"
#include "exec/held_rows.h"
#include "exec/operators.h"
#include "exec/sort_words.h"
#include "exec/sorter.h"
#include "exec/step.h"
#include "exec/turns.h"

namespace galley {
namespace {

constexpr std::size_t routed_chunk_rows = 1 << 15;

/// The same for cells that are equal in SQL. That of a NULL is that of its empty cell.
template <class Cell>
std::uint64_t hash_for_routing(const Cell& cell) {
  if constexpr (std::is_same_v<Cell, std::string_view>) return std::hash<Cell>()(cell);
  if constexpr (std::is_same_v<Cell, double>) return std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0);
  if constexpr (std::is_integral_v<Cell> || std::is_same_v<Cell, Int128>) return static_cast<std::uint64_t>(cell);
  return 0;
}

/// An Integer for each row.
Vector workers_by_hash(const Batch& keys, std::size_t workers) {
  std::vector<std::uint64_t> hashes(keys.rows);
  for (const Vector& key : keys.columns) {
    const Vector column = key.kind() == Kind::any || key.kind() == Kind::number ? comparable_bytes(key) : key;
    visit_sql_kind(column.kind(), [&]<class Cell>() {
      for (std::size_t row = 0; row < keys.rows; ++row)
        hashes[row] = scrambled(hashes[row] + hash_for_routing(column.cells<Cell>()[row]));
    });
  }
  VectorWriter<std::int32_t> out(keys.rows);
  for (std::size_t row = 0; row < keys.rows; ++row) out[row] = static_cast<std::int32_t>(hashes[row] % workers);
  return out.finish();
}

}  // namespace

/// The rows that an Exchange has moved.
class Shuffle {
 public:
  Shuffle(Job& job, const Node& node, const op::Exchange& exchange)
      : input_(*node.input()),
        form_(exchange.distribution.form),
        keys_(RowOrder::ascending(exchange.distribution.columns, input_.columns).places()),
        order_(RowOrder::of(exchange.order, input_.columns)),
        shelf_(job.budget()),
        shares_(form_ == Form::single || form_ == Form::broadcast ? 1 : job.settings().workers) {
    for (Share& share : shares_) {
      if (!order_.keys.empty()) share.merger.emplace(job, order_);
    }
    const auto inner_shuffles = std::make_shared<Job::Shuffles>();
    const std::size_t workers = job.settings().workers;
    for (std::size_t worker = 0; worker < workers; ++worker) {
      // Workers take the splits of a source in turn, so this numbering keeps its order.
      job.for_worker(worker, inner_shuffles).run(input_, [&](std::size_t morsel) {
        return std::make_unique<Router>(*this, worker, morsel * workers + worker);
      });
    }
    for (Share& share : shares_) {
      if (share.merger) share.merger->finish(node);
    }
    shelf_.report(job, node);
  }

  std::size_t give_share(Job& job, const std::vector<std::size_t>& places, const Outlet& out) {
    const std::size_t index = form_ == Form::broadcast ? 0 : job.worker();
    if (index >= shares_.size()) return 0;
    Share& share = shares_[index];
    if (share.merger) return share.merger->emit(job, places, out);
    std::vector<const std::pair<const std::size_t, std::vector<Shelf::Item>>*> morsels;
    morsels.reserve(share.morsels.size());
    for (const auto& morsel : share.morsels) morsels.push_back(&morsel);
    job.make_morsels(out, morsels.size(), [&](std::size_t morsel, Inlet& inlet) {
      for (const Shelf::Item& item : morsels[morsel]->second) {
        job.check();
        Batch rows = shelf_.get(item, places);
        rows.label = morsels[morsel]->first * shares_.size() + index;
        job.emit(rows, inlet);
      }
    });
    return morsels.size();
  }

 private:
  using Form = Distribution::Form;

  struct Share {
    std::map<std::size_t, std::vector<Shelf::Item>> morsels;
    /// In their place, if there is an order to keep.
    std::optional<Sorter> merger;
  };

  class Router final : public ChunkingInlet {
   public:
    Router(Shuffle& shuffle, std::size_t worker, std::size_t morsel)
        : ChunkingInlet(routed_chunk_rows), shuffle_(shuffle), worker_(worker), morsel_(morsel) {}

   private:
    void take_chunk(Batch chunk) override {
      // A real merge would depend on it, so a wrong plan must not get by here.
      require(!shuffle_.order_.first_misplaced(chunk), "the input of a merging exchange is not sorted");
      if (shuffle_.form_ != Form::hashed) return deliver(shuffle_.form_ == Form::any ? worker_ : 0, chunk);
      const Vector workers = workers_by_hash(pick(chunk, shuffle_.keys_), shuffle_.shares_.size());
      for (const auto& [worker, rows] : split_by_partition(chunk, workers)) deliver(worker, rows);
    }

    void deliver(std::size_t worker, const Batch& rows) {
      Share& share = shuffle_.shares_[worker];
      if (share.merger) {
        std::unique_ptr<Inlet>& inlet = merging_[worker];
        if (!inlet) inlet = share.merger->open(morsel_);
        return inlet->push(rows);
      }
      Shelf::Item item = shuffle_.shelf_.put(rows);
      const std::scoped_lock lock(shuffle_.mutex_);
      share.morsels[morsel_].push_back(std::move(item));
    }

    void finish() override {
      for (const auto& [worker, inlet] : merging_) inlet->close();
    }

    Shuffle& shuffle_;
    std::size_t worker_;
    std::size_t morsel_;
    std::map<std::size_t, std::unique_ptr<Inlet>> merging_;
  };

  const Node& input_;
  const Form form_;
  const std::vector<std::size_t> keys_;
  const RowOrder order_;
  Shelf shelf_;
  std::mutex mutex_;
  std::deque<Share> shares_;
};

std::size_t run_operator(Job& job, const Node& node, const op::Exchange& exchange, const Outlet& out) {
  std::shared_ptr<Shuffle>& shuffle = job.shuffles()[&node];
  if (!shuffle) shuffle = std::make_shared<Shuffle>(job, node, exchange);
  return shuffle->give_share(job, places_of(node.columns, node.input()->columns), out);
}

}  // namespace galley
