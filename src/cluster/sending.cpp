#include "cluster/sending.h"

#include <cmath>

#include "base/random.h"
#include "cluster/block.h"
#include "cluster/ranges.h"
#include "data/identity.h"
#include "exec/held_rows.h"
#include "exec/lanes.h"
#include "exec/row_order.h"
#include "exec/sort_words.h"
#include "exec/step.h"

namespace galley {
namespace {

using Form = Distribution::Form;

/// The same for cells that are equal in SQL. That of a NULL is that of its empty cell.
template <class Cell>
std::uint64_t hash_for_routing(const Cell& cell) {
  if constexpr (std::is_same_v<Cell, std::string_view>) return std::hash<Cell>()(cell);
  if constexpr (std::is_same_v<Cell, double>) return std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0);
  if constexpr (std::is_integral_v<Cell> || std::is_same_v<Cell, Int128>) return static_cast<std::uint64_t>(cell);
  return 0;
}

/// Bytes that are equal for boxed values that are the same key, in the language that they are of.
Vector bytes_of_keys(const Vector& values, const Type& type) {
  if (type.sql) return comparable_bytes(values);
  VectorWriter<std::string_view> out(values.size());
  std::string bytes;
  for (std::size_t row = 0; row < values.size(); ++row) {
    bytes.clear();
    append_identity(bytes, values.borrow(row));
    out[row] = out.arena().copy(bytes);
  }
  return out.finish();
}

/// An Integer for each row.
Vector targets_by_hash(const Batch& keys, const std::vector<Type>& types, std::size_t targets) {
  std::vector<std::uint64_t> hashes(keys.rows);
  for (const auto& [key, type] : std::views::zip(keys.columns, types)) {
    const Vector column = key.kind() == Kind::any || key.kind() == Kind::number ? bytes_of_keys(key, type) : key;
    visit_sql_kind(column.kind(), [&]<class Cell>() {
      for (std::size_t row = 0; row < keys.rows; ++row)
        hashes[row] = scrambled(hashes[row] + hash_for_routing(column.cells<Cell>()[row]));
    });
  }
  VectorWriter<std::int32_t> out(keys.rows);
  for (std::size_t row = 0; row < keys.rows; ++row)
    out[row] = static_cast<std::int32_t>((hashes[row] >> 32) * targets >> 32);
  return out.finish();
}

/// The inverse of `first_partition_of`.
Vector targets_by_partition(const Vector& numbers, std::size_t targets, std::int32_t partitions) {
  if (std::cmp_equal(targets, partitions)) return numbers;
  VectorWriter<std::int32_t> out(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    out[row] = static_cast<std::int32_t>(numbers.cells<std::int32_t>()[row] * targets / partitions);
  }
  return out.finish();
}

/// Gathers rows until there are enough for a block for each target.
class Sender {
 public:
  using Emit = std::function<void(std::uint32_t, std::string)>;

  Sender(const Job& job, const Node& plan, const Route& route, std::uint32_t sender, const Emit& emit)
      : route_(route),
        order_(route.order.empty() ? RowOrder::ascending(route.distribution.columns, plan.columns)
                                   : RowOrder::of(route.order, plan.columns)),
        keys_(order_.places()),
        most_bytes_(
            std::max(least_block_bytes, std::min(route.targets * least_block_bytes, job.budget().limit() / 16))),
        emit_(emit),
        header_{.sender = sender} {
    for (const std::size_t key : keys_) key_types_.push_back(plan.columns[key].type);
  }

  /// The rows are in memory of their own.
  void add(std::size_t morsel, Batch rows, std::size_t bytes) {
    if (keys_.empty()) header_.pieces.push_back({morsel, rows.label, rows.rows});
    waiting_.push_back(std::move(rows));
    bytes_ += bytes;
    if (bytes_ >= most_bytes_) flush();
  }

  void flush() {
    if (waiting_.empty()) return;
    const Batch rows = concatenate(std::exchange(waiting_, {}));
    for (const auto& [target, own] :
         keys_.empty() ? std::vector<PartitionRows>{{0, rows}} : split_by_partition(rows, targets_of(rows))) {
      header_.rows = own.rows;
      emit_(target, make_block(header_, own));
    }
    ++header_.sequence;
    header_.pieces.clear();
    bytes_ = 0;
  }

 private:
  /// Before compression. A batch of this size is still sorted by target in the cache.
  static constexpr std::size_t least_block_bytes = 1 << 19;

  Vector targets_of(const Batch& rows) const {
    if (!route_.order.empty()) return ranges_of(rows, order_, route_.bounds);
    return route_.distribution.form == Form::hashed
               ? targets_by_hash(pick(rows, keys_), key_types_, route_.targets)
               : targets_by_partition(rows.columns[keys_.front()], route_.targets, route_.distribution.partitions);
  }

  const Route& route_;
  const RowOrder order_;
  const std::vector<std::size_t> keys_;
  std::vector<Type> key_types_;
  const std::size_t most_bytes_;
  const Emit& emit_;
  BlockHeader header_;
  std::vector<Batch> waiting_;
  std::size_t bytes_ = 0;
};

}  // namespace

void send_rows(Job& job, const Node& plan, const Route& route, std::uint32_t sender,
               const std::function<void(std::uint32_t, std::string)>& emit) {
  Sender blocks(job, plan, route, sender, emit);
  Lanes lanes(job);
  run_in_chunks(job, plan, [&](std::size_t morsel, Batch chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    if (!route.keeps_origins) chunk.origins.clear();
    if (chunk.rows > 0) {
      const std::size_t bytes = bytes_of(chunk) + chunk.rows;
      tasks.push_back({0, [&blocks, morsel, rows = with_own_texts(std::move(chunk)), bytes](std::size_t) mutable {
                         blocks.add(morsel, std::move(rows), bytes);
                       }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  });
  blocks.flush();
}

}  // namespace galley
