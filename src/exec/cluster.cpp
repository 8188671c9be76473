#include <mutex>
#include <numeric>

#include "exec/key_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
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

class Partition {
 public:
  void add(const Batch& rows, const Layout& layout, Reservation& memory) {
    std::size_t bytes = bytes_of(batches_.emplace_back(detached(pick(rows, layout.held))));
    if (layout.group) {
      const Vector& values = rows.columns[*layout.group];
      const std::size_t table_bytes = table_.bytes();
      std::vector<std::uint32_t> first_rows;
      groups_.append_range(table_.number(Keys::of({&values, 1}), first_rows));
      bytes += table_.bytes() - table_bytes + rows.rows * sizeof(std::uint32_t);
      if (layout.has_group_values && !first_rows.empty())
        bytes += bytes_of(group_values_.emplace_back(detached(take(values, first_rows))));
    }
    memory.grow(bytes, "putting partitions in order");
  }

  void emit(std::int32_t number, const Layout& layout, const Job& job, Inlet& inlet) {
    if (batches_.empty()) return;
    Batch all = concatenate(std::exchange(batches_, {}));
    all.label = static_cast<std::uint64_t>(number);
    const Vector group_values = layout.has_group_values ? concatenate(std::exchange(group_values_, {})) : Vector();
    const std::vector<std::uint32_t> order = adjacent_order(groups_, std::exchange(table_, {}).size());
    std::vector<std::uint32_t> groups;
    const Vector numbers = Vector::repeating(Kind::int32, Value(number), std::min(all.rows, job.settings().batch_rows));
    for (std::size_t done = 0; done < all.rows; done += numbers.size()) {
      job.check();
      const std::size_t count = std::min<std::size_t>(numbers.size(), all.rows - done);
      Batch rows = layout.group ? take(all, Rows(order).subspan(done, count)) : all.slice(done, count);
      rows.columns.push_back(numbers.slice(0, count));
      if (layout.has_group_values) {
        groups.resize(count);
        for (std::size_t i = 0; i < count; ++i) groups[i] = groups_[order[done + i]];
        rows.columns.push_back(take(group_values, groups));
      }
      inlet.push(pick(rows, layout.output));
    }
  }

 private:
  std::vector<Batch> batches_;
  KeyTable table_;
  /// For each row.
  std::vector<std::uint32_t> groups_;
  std::vector<Vector> group_values_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Cluster& cluster, const Outlet& out) {
  const Node& input = *node.input();
  const std::size_t partition = place_of(cluster.partition, input.columns);
  const Layout layout(node, cluster);
  Reservation memory(job.budget());
  std::mutex mutex;
  std::vector<std::unique_ptr<Partition>> partitions;
  const auto partition_of = [&](std::size_t number) -> Partition& {
    const std::scoped_lock lock(mutex);
    partitions.resize(std::max(partitions.size(), number + 1));
    if (!partitions[number]) partitions[number] = std::make_unique<Partition>();
    return *partitions[number];
  };
  Lanes lanes(job);
  run_in_chunks(job, input, [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    for (PartitionRows& part : split_by_partition(chunk, chunk.columns[partition])) {
      tasks.push_back({part.partition, [&, part = std::move(part)](std::size_t) {
                         partition_of(part.partition).add(part.rows, layout, memory);
                       }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  });
  job.make_morsels(out, partitions.size(), [&](std::size_t number, Inlet& inlet) {
    if (const std::unique_ptr<Partition> rows = std::move(partitions[number]))
      rows->emit(static_cast<std::int32_t>(number), layout, job, inlet);
  });
  return partitions.size();
}

}  // namespace galley
