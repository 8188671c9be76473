// Sorted rows are cut into segments of whole partitions. The morsel in which a partition ends computes it, so a morsel
// needs its turn only to take over the open partition of the one before.
#include <deque>
#include <map>
#include <numeric>

#include "exec/operators.h"
#include "exec/sorter.h"
#include "exec/turns.h"
#include "exec/window_aggregate.h"
#include "exec/window_segment.h"
#include "spi/window_rows.h"

namespace galley {
namespace {

/// The last partition may be the only one, so all threads share it.
constexpr std::size_t last_morsel_blocks = 4;

/// The arguments of one window function in a segment. Threads may use it at once.
class Arguments {
 public:
  Arguments(const Job& job, const HeldRows& rows, std::vector<std::size_t> places)
      : rows_(rows), places_(std::move(places)), counts_(places_.size()), memory_(job.budget()) {}

  const HeldRows& rows() const { return rows_; }
  HeldRows::Reader reader(std::size_t argument) const { return {rows_, {places_[argument]}}; }

  /// How many values that are not NULL come before each block, and before the end.
  const std::vector<std::uint32_t>& values_before_blocks(std::size_t argument) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::uint32_t>& counts = counts_[argument];
    if (!counts.empty()) return counts;
    HeldRows::Reader blocks = reader(argument);
    std::vector<std::uint32_t> counted{0};
    for (std::size_t block = 0; block < rows_.blocks(); ++block) {
      const Vector& values = blocks.block(block).columns[0];
      counted.push_back(counted.back());
      for (std::size_t row = 0; row < values.size(); ++row) counted.back() += !values.is_null(row);
    }
    return counts = std::move(counted);
  }

  Vector once(std::uint32_t begin, const std::function<Vector()>& compute) {
    const std::scoped_lock lock(partitions_mutex_);
    if (const auto found = partitions_.find(begin); found != partitions_.end()) return found->second;
    const Vector results = compute();
    memory_.grow(bytes_of(results), "a window function over a whole partition");
    return partitions_[begin] = results;
  }

 private:
  const HeldRows& rows_;
  std::vector<std::size_t> places_;
  std::mutex mutex_;
  std::vector<std::vector<std::uint32_t>> counts_;
  std::mutex partitions_mutex_;
  std::map<std::uint32_t, Vector> partitions_;
  Reservation memory_;
};

class BlockRows final : public WindowRows {
 public:
  BlockRows(Arguments& arguments, const WindowLayout& layout, Rows begins, Rows ends) : arguments_(arguments) {
    first = layout.first;
    count = static_cast<std::uint32_t>(layout.peer_group.size());
    partition_begin = layout.partition_begin;
    partition_end = layout.partition_end;
    peers_begin = layout.peers_begin;
    peers_end = layout.peers_end;
    peer_group = layout.peer_group;
    frame_begin = begins;
    frame_end = ends;
  }

  Vector values(std::size_t argument, Rows rows) override { return arguments_.reader(argument).take(rows).columns[0]; }

  Vector once(std::uint32_t begin, const std::function<Vector()>& compute) override {
    return arguments_.once(begin, compute);
  }

  std::vector<std::uint32_t> count_values(std::size_t argument, Rows rows) override {
    const std::vector<std::uint32_t>& before = arguments_.values_before_blocks(argument);
    const HeldRows& held = arguments_.rows();
    std::vector<std::uint32_t> counts(rows.size(), before.back());
    std::size_t block = 0;
    Rows values;
    std::size_t found = 0;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const std::uint32_t row = rows[place];
      if (row == held.rows()) continue;
      if (values.empty() || row < held.start_of(block) || row >= held.start_of(block + 1) ||
          (found > 0 && values[found - 1] >= row)) {
        block = held.block_of(row);
        values = rows_with_values(argument, block);
        found = 0;
      }
      found = gallop(found, values.size(), [&](std::size_t value) { return values[value] < row; });
      counts[place] = before[block] + static_cast<std::uint32_t>(found);
    }
    return counts;
  }

  std::vector<std::uint32_t> find_values(std::size_t argument, Rows counts) override {
    const std::vector<std::uint32_t>& before = arguments_.values_before_blocks(argument);
    std::vector<std::uint32_t> rows(counts.size(), no_row);
    std::uint32_t first_count = 0;
    Rows values;
    for (std::size_t place = 0; place < counts.size(); ++place) {
      if (counts[place] >= before.back()) continue;
      if (counts[place] - first_count >= values.size()) {
        const auto block =
            static_cast<std::size_t>(std::ranges::upper_bound(before, counts[place]) - before.begin()) - 1;
        first_count = before[block];
        values = rows_with_values(argument, block);
      }
      rows[place] = values[counts[place] - first_count];
    }
    return rows;
  }

 private:
  /// It lasts until the next call.
  Rows rows_with_values(std::size_t argument, std::size_t block) {
    if (listed_ == std::pair(argument, block)) return list_;
    HeldRows::Reader reader = arguments_.reader(argument);
    const Vector& values = reader.block(block).columns[0];
    list_.clear();
    for (std::uint32_t row = 0; row < values.size(); ++row) {
      if (!values.is_null(row)) list_.push_back(arguments_.rows().start_of(block) + row);
    }
    listed_ = {argument, block};
    return list_;
  }

  Arguments& arguments_;
  std::optional<std::pair<std::size_t, std::size_t>> listed_;
  std::vector<std::uint32_t> list_;
};

class Window {
 public:
  Window(Job& job, const Node& node, const op::Window& window)
      : job_(job),
        node_(node),
        input_(*node.input()),
        window_(window),
        partition_(RowOrder::ascending(window.partition, input_.columns)),
        order_(RowOrder::of(window.order, input_.columns)) {
    const ColumnSet wanted = ids_of(node.columns);
    std::vector<Column> columns = input_.columns;
    std::erase_if(columns, [&](const Column& column) { return !wanted.contains(column.id); });
    passed_ = places_of(columns, input_.columns);
    columns.append_range(defined_columns(node.op));
    output_ = places_of(node.columns, columns);
  }

  std::size_t run(const Outlet& out) {
    const std::size_t morsels = run_in_turns(
        job_, [&](const Outlet& chunks) { return run_sorted_input(chunks); },
        [&](const Batch& chunk) { return prepare(chunk); }, out);
    if (!open_) return morsels;
    Results last(*this, std::move(open_), {});
    const std::size_t count = (last.blocks() + last_morsel_blocks - 1) / last_morsel_blocks;
    const auto fill = [&](std::size_t index, Inlet& inlet) {
      const std::size_t first = index * last_morsel_blocks;
      last.emit(first, std::min(last.blocks(), first + last_morsel_blocks), morsels + index, inlet);
    };
    job_.make_morsels(out, count, fill, morsels);
    return morsels + count;
  }

 private:
  /// Computes the blocks of a segment. Threads may use it at once.
  class Results {
   public:
    Results(const Window& owner, std::unique_ptr<WindowSegment> segment, const Batch& last_rows)
        : owner_(owner), segment_(std::move(segment)) {
      segment_->finish(last_rows);
      segment_->rows().shelf().report(owner.job_, owner.node_);
      const std::vector<Column>& columns = owner.input_.columns;
      for (const op::Window::Call& call : owner.window_.calls) {
        if (std::holds_alternative<AggregatePtr>(call.function)) {
          calls_.emplace_back(std::in_place_type<WindowAggregate>, owner.job_, segment_->rows(), call, columns);
        } else {
          calls_.emplace_back(std::in_place_type<Arguments>, owner.job_, segment_->rows(),
                              RowOrder::ascending(call.arguments, columns).places());
        }
      }
    }

    std::size_t blocks() const { return segment_->rows().blocks(); }

    void emit(std::size_t first_block, std::size_t end_block, std::uint64_t label, Inlet& out) {
      for (std::size_t block = first_block; block < end_block; ++block) {
        owner_.job_.check();
        const WindowLayout layout = segment_->layout_of(block);
        Batch rows = HeldRows::Reader(segment_->rows(), owner_.passed_, true).block(block);
        rows.label = label;
        for (std::size_t call = 0; call < calls_.size(); ++call) rows.columns.push_back(compute(call, block, layout));
        owner_.job_.emit(pick(rows, owner_.output_), out);
      }
    }

   private:
    Vector compute(std::size_t index, std::size_t block, const WindowLayout& layout) {
      const op::Window::Call& call = owner_.window_.calls[index];
      const auto* const function = std::get_if<WindowPtr>(&call.function);
      std::vector<std::uint32_t> begins;
      std::vector<std::uint32_t> ends;
      if (!function || (*function)->uses_frame) {
        begins = segment_->find_bounds(block, layout, call.begin, false, owner_.input_.columns);
        ends = segment_->find_bounds(block, layout, call.end, true, owner_.input_.columns);
        std::ranges::transform(begins, ends, ends.begin(), std::ranges::max);
      }
      if (!function) return std::get<WindowAggregate>(calls_[index]).compute(begins, ends);
      BlockRows rows(std::get<Arguments>(calls_[index]), layout, begins, ends);
      return (*function)->compute(rows);
    }

    const Window& owner_;
    std::unique_ptr<WindowSegment> segment_;
    std::deque<std::variant<Arguments, WindowAggregate>> calls_;
  };

  std::size_t run_sorted_input(const Outlet& out) {
    RowOrder order = partition_;
    order.keys.append_range(order_.keys);
    if (window_.is_sorted || order.keys.empty()) return job_.run(input_, out);
    Sorter sorter(job_, std::move(order));
    job_.run(input_, [&](std::size_t morsel) { return sorter.open(morsel); });
    sorter.finish(node_);
    return sorter.emit(job_, places_of(input_.columns, input_.columns), out);
  }

  ChunkWork prepare(const Batch& chunk) {
    const std::size_t last_partition = bisect(0UZ, chunk.rows - 1, [&](std::size_t row) {
      return partition_.compare(chunk, row, chunk, chunk.rows - 1) != 0;
    });
    return {bytes_of(chunk), [this, chunk, last_partition] { return take_over(chunk, last_partition); }};
  }

  ChunkWork::Output take_over(const Batch& chunk, std::size_t last_partition) {
    const auto new_segment = [&] { return std::make_unique<WindowSegment>(job_, partition_, order_); };
    if (!open_) open_ = new_segment();
    std::unique_ptr<WindowSegment> complete;
    if (last_partition > 0 || (last_row_.rows > 0 && partition_.compare(last_row_, 0, chunk, 0) != 0)) {
      complete = std::exchange(open_, new_segment());
    }
    open_->append(chunk.slice(last_partition, chunk.rows - last_partition));
    last_row_ = copy_of_row(chunk, chunk.rows - 1);
    if (!complete) return nullptr;
    return [this, segment = std::move(complete), rest = chunk.slice(0, last_partition)](Inlet& out) mutable {
      Results results(*this, std::move(segment), rest);
      results.emit(0, results.blocks(), 0, out);
    };
  }

  Job& job_;
  const Node& node_;
  const Node& input_;
  const op::Window& window_;
  const RowOrder partition_;
  const RowOrder order_;
  std::vector<std::size_t> passed_;
  std::vector<std::size_t> output_;
  /// The last partition so far, and its last row.
  std::unique_ptr<WindowSegment> open_;
  Batch last_row_;
};

}  // namespace

std::size_t run_operator(Job& job, const Node& node, const op::Window& window, const Outlet& out) {
  return Window(job, node, window).run(out);
}

}  // namespace galley
