#include <algorithm>
#include <numeric>

#include "exec/key_table.h"
#include "exec/operators.h"
#include "exec/step.h"

namespace galley {
namespace {

constexpr std::string_view purpose = "a join";

/// How many of the joined lines an error can name. Joins of joins would double them without end.
constexpr std::size_t most_origins = 4;

/// One input of the join, and what becomes of its rows.
struct Side {
  Side(const Node& join, std::size_t index, ColumnId key_id, bool keeps_unmatched)
      : node(*join.inputs[index]),
        is_left(index == 0),
        key(place_of(key_id, node.columns)),
        keeps_unmatched(keeps_unmatched) {
    const ColumnSet wanted = ids_of(join.columns);
    std::ranges::copy_if(node.columns, std::back_inserter(columns),
                         [&](const Column& c) { return wanted.contains(c.id); });
    places = places_of(columns, node.columns);
  }

  const Node& node;
  bool is_left;
  std::size_t key;
  bool keeps_unmatched;
  /// Those that go into the output, and where they are in the input.
  std::vector<Column> columns;
  std::vector<std::size_t> places;
};

/// The rows of the smaller input, by key. The rows of one key are a chain, in their order.
class JoinTable {
 public:
  JoinTable(Job& job, const Side& side) : memory_(job.budget()) {
    std::vector<Batch> chunks;
    for (std::vector<Batch>& morsel : gather(job, side.node, [&](const Batch& chunk) { return keep(chunk, side); })) {
      morsel_ends_.push_back(morsel_ends_.empty() ? 0 : morsel_ends_.back());
      labels_.push_back(morsel.front().label);
      for (Batch& chunk : morsel) {
        morsel_ends_.back() += chunk.rows;
        chunks.push_back(std::move(chunk));
      }
    }
    rows_ = chunks.empty() ? keep(empty_batch(side.node.columns), side) : concatenate(std::exchange(chunks, {}));
    const Keys keys{rows_.columns.end()[-2], rows_.columns.back()};
    rows_.columns.resize(side.columns.size());
    index(job, keys);
    matched_ = std::vector<std::atomic<bool>>(side.keeps_unmatched ? rows_.rows : 0);
  }

  const Batch& rows() const { return rows_; }
  std::uint32_t next(std::uint32_t row) const { return keys_are_unique_ ? no_row : next_[row]; }

  /// For each key the first row that has it, or `no_row`.
  std::vector<std::uint32_t> find(const Keys& keys) {
    std::vector<std::uint32_t> found(keys.bytes.size());
    const auto shard = [&](std::size_t row) -> const KeyTable& { return shards_[shard_of(keys.hash(row))]; };
    for (std::size_t row = 0; row < found.size(); ++row) shard(row).prefetch_slot(keys.hash(row));
    for (std::size_t row = 0; row < found.size(); ++row) shard(row).prefetch_entry(keys.hash(row));
    for (std::size_t row = 0; row < found.size(); ++row) found[row] = shard(row).find(keys.key(row), keys.hash(row));
    if (!matched_.empty()) std::ranges::for_each(found, [&](std::uint32_t first) { mark(first); });
    return found;
  }

  std::size_t morsels() const { return morsel_ends_.size(); }
  std::uint64_t label(std::size_t morsel) const { return labels_[morsel]; }

  /// The rows of one of the input's morsels that `find` never found.
  std::vector<std::uint32_t> unmatched(std::size_t morsel) const {
    std::vector<std::uint32_t> rows;
    for (std::size_t row = morsel == 0 ? 0 : morsel_ends_[morsel - 1]; row < morsel_ends_[morsel]; ++row) {
      if (!matched_[row]) rows.push_back(static_cast<std::uint32_t>(row));
    }
    return rows;
  }

 private:
  /// The output columns, then the two vectors of the keys.
  Batch keep(const Batch& chunk, const Side& side) {
    const Keys keys = Keys::of({&chunk.columns[side.key], 1});
    Batch kept = pick(chunk, side.places);
    kept.columns.insert(kept.columns.end(), {keys.bytes, keys.hashes});
    memory_.grow(bytes_of(kept), purpose);
    return detached(kept);
  }

  void index(Job& job, const Keys& keys) {
    std::array<std::vector<std::uint32_t>, shard_count> rows_by_shard;
    // Backwards, as each row goes to the front of its chain.
    for (auto row = static_cast<std::uint32_t>(rows_.rows); row-- > 0;)
      rows_by_shard[shard_of(keys.hash(row))].push_back(row);
    next_.resize(rows_.rows);
    job.parallel_for(shard_count, [&](std::size_t shard) {
      for (const std::uint32_t row : rows_by_shard[shard]) {
        next_[row] = std::exchange(shards_[shard].at(keys.key(row), keys.hash(row)), row);
      }
      memory_.grow(shards_[shard].bytes(), purpose);
    });
    keys_are_unique_ = std::ranges::all_of(next_, [](std::uint32_t row) { return row == no_row; });
  }

  void mark(std::uint32_t first) {
    if (first == no_row || matched_[first].load(std::memory_order_relaxed)) return;
    for (std::uint32_t row = first; row != no_row; row = next(row))
      matched_[row].store(true, std::memory_order_relaxed);
  }

  Reservation memory_;
  Batch rows_;
  std::vector<std::size_t> morsel_ends_;
  std::vector<std::uint64_t> labels_;
  std::array<KeyTable, shard_count> shards_;
  std::vector<std::uint32_t> next_;
  bool keys_are_unique_ = false;
  std::vector<std::atomic<bool>> matched_;
};

class HashJoin {
 public:
  HashJoin(Job& job, const Node& node, const Side& probe, const Side& build, bool keeps_matched)
      : job_(job), probe_(probe), build_(build), keeps_matched_(keeps_matched), table_(job, build) {
    std::vector<Column> both = probe.columns;
    both.append_range(build.columns);
    output_ = places_of(node.columns, both);
  }

  std::size_t run(const Outlet& out) {
    const std::size_t probed = run_through(job_, probe_.node, [&] { return std::make_unique<Probe>(*this); }, out);
    if (!build_.keeps_unmatched) return probed;
    job_.make_morsels(
        out, table_.morsels(), [&](std::size_t morsel, Inlet& inlet) { emit_unmatched(morsel, inlet); }, probed);
    return probed + table_.morsels();
  }

 private:
  struct Probe final : Step {
    explicit Probe(HashJoin& join) : join(join) {}
    void process(Batch batch, Inlet& out) override { join.probe(batch, out); }

    HashJoin& join;
  };

  void probe(const Batch& batch, Inlet& out) {
    const std::vector<std::uint32_t> found = table_.find(Keys::of({&batch.columns[probe_.key], 1}));
    const Batch rows = pick(batch, probe_.places);
    const std::size_t room = job_.settings().batch_rows;
    std::vector<std::uint32_t> probe_rows(room);
    std::vector<std::uint32_t> build_rows(room);
    std::size_t count = 0;
    const auto flush = [&] {
      const Rows matches(build_rows.data(), std::exchange(count, 0));
      out.push(combine(take(rows, {probe_rows.data(), matches.size()}),
                       probe_.keeps_unmatched ? take_or_null(table_.rows(), matches) : take(table_.rows(), matches)));
    };
    // Indexed by whether the row has a match, as a branch on that would be guessed wrongly.
    const std::array<bool, 2> keeps{probe_.keeps_unmatched, keeps_matched_};
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      std::uint32_t match = found[row];
      const bool kept = keeps[match != no_row];
      do {
        probe_rows[count] = row;
        build_rows[count] = match;
        count += kept;
        if (count == room) {
          flush();
          job_.check();
        }
      } while (keeps_matched_ && (match = next_match(match)) != no_row);
    }
    if (count > 0) flush();
  }

  std::uint32_t next_match(std::uint32_t match) const { return match == no_row ? no_row : table_.next(match); }

  void emit_unmatched(std::size_t morsel, Inlet& out) const {
    const std::vector<std::uint32_t> rows = table_.unmatched(morsel);
    const std::vector nothing(rows.size(), no_row);
    Batch unmatched = combine(take_or_null(empty_batch(probe_.columns), nothing), take(table_.rows(), rows));
    unmatched.label = ~table_.label(morsel);
    job_.emit(unmatched, out);
  }

  Batch combine(Batch probed, const Batch& built) const {
    probed.columns.append_range(built.columns);
    probed.origins.insert_range(probe_.is_left ? probed.origins.end() : probed.origins.begin(), built.origins);
    probed.origins.resize(std::min(probed.origins.size(), most_origins));
    return pick(probed, output_);
  }

  Job& job_;
  const Side& probe_;
  const Side& build_;
  bool keeps_matched_;
  JoinTable table_;
  std::vector<std::size_t> output_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Join& join, const Outlet& out) {
  using enum op::Join::Kind;
  const Side first(node, 0, join.keys[0].left, join.kind != inner && join.kind != right);
  const Side second(node, 1, join.keys[0].right, join.kind == right || join.kind == full);
  const bool builds_first = join.builds_left;
  return HashJoin(job, node, builds_first ? second : first, builds_first ? first : second, join.kind != left_anti)
      .run(out);
}

}  // namespace galley
