#include <deque>
#include <mutex>
#include <numeric>

#include "exec/first_positions.h"
#include "exec/key_table.h"
#include "exec/lanes.h"
#include "exec/operators.h"
#include "exec/packed_batch.h"
#include "exec/partition_order.h"
#include "exec/row_placer.h"
#include "exec/sorter.h"
#include "exec/step.h"
#include "exec/workspace.h"

namespace galley {
namespace {

/// With more, each would get only a few rows of a morsel.
constexpr std::int32_t most_partitions_at_once = 64;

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

/// Numbers the groups of a partition as they first come.
class Groups {
 public:
  std::size_t bytes() const { return table_.bytes() + value_bytes_ + row_counts_.size() * sizeof(std::uint32_t); }

  /// Replaces the last column, which has the groups' values, by their numbers.
  Batch numbered(Batch rows) {
    Vector& values = rows.columns.back();
    std::vector<std::uint32_t> first_rows;
    VectorWriter<std::int32_t> numbers(rows.rows);
    std::ranges::copy(table_.number(Keys::of({&values, 1}), first_rows), numbers.cells());
    if (values.kind() == Kind::string) {
      value_bytes_ += first_rows.size() * sizeof(std::string_view);
    } else if (!first_rows.empty()) {
      value_bytes_ += bytes_of(values_.emplace_back(detached(take(values, first_rows)))) + vector_bytes;
    }
    values = numbers.finish();
    row_counts_.resize(table_.size());
    for (const std::uint32_t group : numbers_of(rows)) ++row_counts_[group];
    return rows;
  }

  std::vector<std::uint32_t> take_row_counts() { return std::move(row_counts_); }

  /// The reverse, after the last of those calls.
  Batch with_values(Batch rows) {
    if (values_.empty()) values_ = {table_.column(0, Kind::string)};
    if (values_.size() > 1) values_ = {concatenate(values_)};
    rows.columns.back() = take(values_.front(), numbers_of(rows));
    return rows;
  }

  static Rows numbers_of(const Batch& rows) { return {rows.columns.back().cells<std::uint32_t>(), rows.rows}; }

 private:
  KeyTable table_;
  /// Texts are not kept here, as the table has them already.
  std::vector<Vector> values_;
  std::size_t value_bytes_ = 0;
  std::vector<std::uint32_t> row_counts_;
};

/// Its rows have the held columns and then, if there are groups, one for those. They are either all in memory, with
/// their groups' numbers, or all on disk, with the values.
class Partition {
 public:
  Partition(Job& job, const Node& node, const Layout& layout, Workspace& memory, SpillRun spilled)
      : job_(job), node_(node), layout_(layout), memory_(memory), spilled_(std::move(spilled)) {}
  Partition(const Partition&) = delete;
  ~Partition() { memory_.shrink(reserved_); }

  void add(const Batch& input) {
    Batch rows = pick(input, layout_.held);
    rows.label = 0;
    if (layout_.group) rows.columns.push_back(input.columns[*layout_.group]);
    if (spilled_.rows() > 0) return spilled_.append(rows);
    if (layout_.group) rows = groups_.numbered(std::move(rows));
    // They are counted as they will be when they are sent.
    held_bytes_ += bytes_of(rows) + (rows.columns.size() + rows.origins.size()) * vector_bytes;
    pieces_.emplace_back(rows);
    if (!reserve(held_bytes_ + groups_.bytes())) spill();
  }

  void emit(std::int32_t number, Inlet& inlet) {
    const Vector numbers = Vector::repeating(Kind::int32, Value(number), job_.settings().batch_rows);
    const Send send = [&](Batch rows) {
      job_.check();
      rows.label = static_cast<std::uint64_t>(number);
      rows.columns.insert(rows.columns.begin() + std::ssize(layout_.held), numbers.slice(0, rows.rows));
      inlet.push(pick(rows, layout_.output));
    };
    const Send send_numbered = [&](Batch rows) {
      send(layout_.has_group_values ? groups_.with_values(std::move(rows)) : std::move(rows));
    };
    spilled_.flush();
    if (!layout_.group) {
      send_as_they_came(send);
    } else if (spilled_.rows() == 0) {
      send_counted(send_numbered);
    } else if (!send_sorted_by_numbers(send_numbered)) {
      send_sorted_by_positions(send);
    }
  }

 private:
  /// Takes a batch.
  using Send = std::function<void(Batch)>;

  bool reserve(std::size_t bytes) {
    if (bytes > reserved_ && !memory_.try_grow(bytes - reserved_)) return false;
    reserved_ = std::max(reserved_, bytes);
    return true;
  }

  Batch take_piece() {
    Batch rows = pieces_.front().unpacked();
    pieces_.pop_front();
    return rows;
  }

  void spill() {
    job_.note(node_, "spilled");
    while (!pieces_.empty()) {
      job_.check();
      const Batch rows = take_piece();
      spilled_.append(layout_.group ? groups_.with_values(rows) : rows);
    }
    groups_ = {};
    memory_.shrink(std::exchange(reserved_, 0));
  }

  void send_as_they_came(const Send& send) {
    ChunkMeter meter(job_.settings().batch_rows);
    std::vector<Batch> some;
    const auto add = [&](Batch rows) {
      while (rows.rows > 0) {
        some.push_back(meter.take_from(rows));
        if (!meter.is_full()) continue;
        meter.clear();
        send(concatenate(std::exchange(some, {})));
      }
    };
    while (!pieces_.empty()) add(take_piece());
    for (std::size_t piece = 0; piece < spilled_.pieces(); ++piece) add(spilled_.read(piece));
    if (!some.empty()) send(concatenate(some));
  }

  void send_counted(const Send& send) {
    if (pieces_.empty()) return;
    const Batch all = take_pieces_by_group();
    const std::size_t step =
        std::clamp(ChunkMeter::usual_bytes / (held_bytes_ / all.rows), 1UZ, job_.settings().batch_rows);
    for (std::size_t done = 0; done < all.rows; done += step) send(all.slice(done, std::min(step, all.rows - done)));
  }

  /// The rows of a group become adjacent, and are otherwise as early as they were.
  Batch take_pieces_by_group() {
    std::vector<std::uint32_t> next = groups_.take_row_counts();
    RowPlacer placer(std::reduce(next.begin(), next.end(), 0UZ));
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    std::vector<std::uint32_t> places;
    while (!pieces_.empty()) {
      job_.check();
      const Batch rows = take_piece();
      places.clear();
      for (const std::uint32_t group : Groups::numbers_of(rows)) places.push_back(next[group]++);
      placer.place(rows, places);
    }
    return placer.finish();
  }

  /// False, with nothing sent, if the groups are too many for the memory.
  bool send_sorted_by_numbers(const Send& send) {
    Workspace memory = Workspace::after_spilling(job_);
    Sorter sorter(job_, {{{layout_.held.size()}}});
    const std::unique_ptr<Inlet> input = sorter.open(0);
    for (std::size_t piece = 0; piece < spilled_.pieces(); ++piece) {
      job_.check();
      input->push(groups_.numbered(spilled_.read(piece)));
      if (memory.try_grow(groups_.bytes() - std::min(groups_.bytes(), memory.bytes()))) continue;
      groups_ = {};
      return false;
    }
    send_sorted(sorter, *input, send);
    return true;
  }

  void send_sorted_by_positions(const Send& send) {
    RunMerger firsts(job_, {first_positions(job_, spilled_)});
    Sorter sorter(job_, {{{layout_.held.size() + 1}}});
    const std::unique_ptr<Inlet> input = sorter.open(0);
    std::int64_t end = 0;
    for (std::size_t piece = 0; piece < spilled_.pieces(); ++piece) {
      Batch rows = spilled_.read(piece);
      end += static_cast<std::int64_t>(rows.rows);
      std::vector<Vector> parts;
      while (const std::optional<Batch> some = firsts.next(end)) parts.push_back(some->columns[0]);
      rows.columns.push_back(concatenate(parts));
      input->push(std::move(rows));
    }
    send_sorted(sorter, *input, send);
  }

  void send_sorted(Sorter& sorter, Inlet& input, const Send& send) {
    input.close();
    sorter.finish(node_, false);
    std::vector<std::size_t> places(layout_.held.size() + 1);
    std::ranges::iota(places, 0UZ);
    sorter.read(job_, 0, sorter.rows(), places, send);
  }

  Job& job_;
  const Node& node_;
  const Layout& layout_;
  Workspace& memory_;
  std::size_t reserved_ = 0;
  std::deque<PackedBatch> pieces_;
  std::size_t held_bytes_ = 0;
  Groups groups_;
  SpillRun spilled_;
};

/// Takes all the rows of one partition.
class PartitionInlet final : public Inlet {
 public:
  PartitionInlet(Job& job, const Node& node, const Layout& layout, std::size_t number, std::unique_ptr<Inlet> next)
      : memory_(Workspace::after_spilling(job)),
        rows_(job, node, layout, memory_, SpillRun::several(job, 1).front()),
        number_(static_cast<std::int32_t>(number)),
        next_(std::move(next)) {}

  void push(Batch batch) override { rows_.add(batch); }

  void close() override {
    rows_.emit(number_, *next_);
    next_->close();
  }

 private:
  Workspace memory_;
  Partition rows_;
  std::int32_t number_;
  std::unique_ptr<Inlet> next_;
};

std::size_t run_side_by_side(Job& job, const Node& node, const op::Cluster& cluster, const Layout& layout,
                             const Outlet& out) {
  const std::size_t partition = place_of(cluster.partition, node.input()->columns);
  Workspace memory = Workspace::at_first(job);
  // Copies of it share its file.
  const SpillRun no_rows = SpillRun::several(job, 1).front();
  std::mutex mutex;
  std::vector<std::unique_ptr<Partition>> partitions;
  const auto partition_of = [&](std::size_t number) -> Partition& {
    const std::scoped_lock lock(mutex);
    partitions.resize(std::max(partitions.size(), number + 1));
    if (!partitions[number]) partitions[number] = std::make_unique<Partition>(job, node, layout, memory, no_rows);
    return *partitions[number];
  };

  Lanes lanes(job);
  run_in_chunks(job, *node.input(), [&](std::size_t morsel, const Batch& chunk, bool last) {
    std::vector<Lanes::Task> tasks;
    for (PartitionRows& part : split_by_partition(chunk, chunk.columns[partition])) {
      tasks.push_back(
          {part.partition, [&, part = std::move(part)](std::size_t) { partition_of(part.partition).add(part.rows); }});
    }
    lanes.submit(morsel, std::move(tasks), last);
  });

  job.make_morsels(out, partitions.size(), [&](std::size_t number, Inlet& inlet) {
    if (const std::unique_ptr<Partition> rows = std::move(partitions[number]))
      rows->emit(static_cast<std::int32_t>(number), inlet);
  });
  return partitions.size();
}

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Cluster& cluster, const Outlet& out) {
  const Layout layout(node, cluster);
  if (cluster.partitions <= most_partitions_at_once) return run_side_by_side(job, node, cluster, layout, out);
  const Node& input = *node.input();
  return run_by_partition(job, node, input, place_of(cluster.partition, input.columns), [&](std::size_t number) {
    return std::make_unique<PartitionInlet>(job, node, layout, number, out(number));
  });
}

}  // namespace galley
