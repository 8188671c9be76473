#include <mutex>
#include <numeric>

#include "exec/held_rows.h"
#include "exec/key_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/sorter.h"
#include "exec/step.h"

namespace galley {
namespace {

/// An order of the rows in which those of a group are adjacent, and otherwise as early as they were.
std::vector<std::uint32_t> adjacent_order(Rows groups, std::size_t group_count) {
  std::vector<std::uint32_t> starts(group_count);
  for (const std::uint32_t group : groups) ++starts[group];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  std::vector<std::uint32_t> order(groups.size());
  for (std::uint32_t row = 0; row < groups.size(); ++row) order[starts[groups[row]]++] = row;
  return order;
}

/// Which columns of the input are held for each row. A partition has one number, and a group has one value.
struct Layout {
  Layout(const Node& node, const op::Cluster& cluster) {
    const std::vector<Column>& input = node.input()->columns;
    if (cluster.group) group = place_of(*cluster.group, input);
    std::vector<Column> columns = node.columns;
    // Equal records may still differ in the order of their attributes.
    has_group_values = group && input[*group].type.kind != Kind::any && ids_of(columns).contains(*cluster.group);
    std::erase_if(columns, [&](const Column& column) {
      return column.id == cluster.partition || (has_group_values && column.id == cluster.group);
    });
    held = places_of(columns, input);
    columns.push_back(input[place_of(cluster.partition, input)]);
    if (has_group_values) columns.push_back(input[*group]);
    output = places_of(node.columns, columns);
  }

  std::optional<std::size_t> group;
  bool has_group_values = false;
  std::vector<std::size_t> held;
  /// Places among the held columns, the partition and the group's value.
  std::vector<std::size_t> output;
};

/// The rows can spill. What tells the groups apart, one key for each, stays in memory.
class Partition {
 public:
  Partition(Job& job, const Node& node, const Layout& layout, Shelf& shelf)
      : job_(job), node_(node), layout_(layout), shelf_(shelf), memory_(job.budget()) {}

  void add(const Batch& rows) {
    Batch held = pick(rows, layout_.held);
    if (layout_.group) held.columns.push_back(number_groups(rows.columns[*layout_.group]));
    pieces_.push_back(shelf_.put(held));
  }

  void emit(std::int32_t number, Inlet& inlet) {
    const Vector group_values = layout_.has_group_values ? concatenate(std::exchange(group_values_, {})) : Vector();
    const Vector numbers = Vector::repeating(Kind::int32, Value(number), job_.settings().batch_rows);
    const Send send = [&](Batch rows) {
      job_.check();
      rows.label = static_cast<std::uint64_t>(number);
      const Vector values = layout_.has_group_values ? take(group_values, groups_of(rows)) : Vector();
      rows.columns.resize(layout_.held.size());
      rows.columns.insert(rows.columns.end(), {numbers.slice(0, rows.rows), values});
      inlet.push(pick(rows, layout_.output));
    };
    const std::size_t groups = std::exchange(table_, {}).size();
    if (!layout_.group) {
      send_as_they_came(send);
    } else if (std::ranges::any_of(pieces_, &Shelf::Item::is_spilled)) {
      send_sorted(send);
    } else {
      send_counted(groups, send);
    }
  }

 private:
  /// Takes a batch of the held columns.
  using Send = std::function<void(Batch)>;

  /// If there are groups, the last held column has their numbers.
  static Rows groups_of(const Batch& rows) { return {rows.columns.back().cells<std::uint32_t>(), rows.rows}; }

  Vector number_groups(const Vector& values) {
    const std::size_t table_bytes = table_.bytes();
    std::vector<std::uint32_t> first_rows;
    VectorWriter<std::int32_t> groups(values.size());
    std::ranges::copy(table_.number(Keys::of({&values, 1}), first_rows), groups.cells());
    std::size_t bytes = table_.bytes() - table_bytes;
    if (layout_.has_group_values && !first_rows.empty()) {
      bytes += bytes_of(group_values_.emplace_back(detached(take(values, first_rows))));
    }
    memory_.grow(bytes, "telling the keys of a partition apart");
    return groups.finish();
  }

  void send_as_they_came(const Send& send) {
    const std::size_t step = job_.settings().batch_rows;
    for (auto piece = pieces_.begin(); piece != pieces_.end();) {
      // With many partitions a piece has few rows.
      std::vector<Batch> some;
      for (std::size_t count = 0; count < step && piece != pieces_.end(); count += some.back().rows) {
        some.push_back(shelf_.remove(std::move(*piece++)));
      }
      const Batch rows = concatenate(some);
      for (std::size_t done = 0; done < rows.rows; done += step)
        send(rows.slice(done, std::min(step, rows.rows - done)));
    }
  }

  void send_counted(std::size_t groups, const Send& send) {
    std::vector<Batch> batches;
    batches.reserve(pieces_.size());
    for (Shelf::Item& piece : pieces_) batches.push_back(std::get<Batch>(std::move(piece.content)));
    const Batch all = concatenate(std::exchange(batches, {}));
    const std::vector<std::uint32_t> order = adjacent_order(groups_of(all), groups);
    const std::size_t step = job_.settings().batch_rows;
    for (std::size_t done = 0; done < all.rows; done += step)
      send(take(all, Rows(order).subspan(done, std::min(step, all.rows - done))));
  }

  void send_sorted(const Send& send) {
    Sorter sorter(job_, {{{layout_.held.size()}}});
    const std::unique_ptr<Inlet> input = sorter.open(0);
    for (Shelf::Item& piece : pieces_) input->push(shelf_.remove(std::move(piece)));
    input->close();
    sorter.finish(node_, false);
    std::vector<std::size_t> places(layout_.held.size() + 1);
    std::ranges::iota(places, 0UZ);
    sorter.read(job_, 0, sorter.rows(), places, send);
  }

  Job& job_;
  const Node& node_;
  const Layout& layout_;
  Shelf& shelf_;
  Reservation memory_;
  std::vector<Shelf::Item> pieces_;
  KeyTable table_;
  std::vector<Vector> group_values_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Cluster& cluster, const Outlet& out) {
  const Node& input = *node.input();
  const std::size_t partition = place_of(cluster.partition, input.columns);
  const Layout layout(node, cluster);
  Shelf shelf(job.budget());
  std::mutex mutex;
  std::vector<std::unique_ptr<Partition>> partitions;
  const auto partition_of = [&](std::size_t number) -> Partition& {
    const std::scoped_lock lock(mutex);
    partitions.resize(std::max(partitions.size(), number + 1));
    if (!partitions[number]) partitions[number] = std::make_unique<Partition>(job, node, layout, shelf);
    return *partitions[number];
  };
  Lanes lanes(job);
  run_in_chunks(job, input, [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    for (PartitionRows& part : split_by_partition(chunk, chunk.columns[partition])) {
      tasks.push_back(
          {part.partition, [&, part = std::move(part)](std::size_t) { partition_of(part.partition).add(part.rows); }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  });
  shelf.report(job, node);
  job.make_morsels(out, partitions.size(), [&](std::size_t number, Inlet& inlet) {
    if (const std::unique_ptr<Partition> rows = std::move(partitions[number]))
      rows->emit(static_cast<std::int32_t>(number), inlet);
  });
  return partitions.size();
}

}  // namespace galley
