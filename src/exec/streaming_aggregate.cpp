// Each chunk finishes the groups that lie wholly within it. Its first and its last group may go on in other chunks, so
// those become states, which are merged in the order of the chunks.
#include "exec/group_table.h"
#include "exec/operators.h"
#include "exec/row_order.h"
#include "exec/step.h"
#include "exec/turns.h"

namespace galley {
namespace {

using Accumulators = std::vector<std::unique_ptr<Accumulator>>;

class StreamingAggregate {
 public:
  StreamingAggregate(Job& job, const Node& node, const op::Aggregate& aggregate)
      : job_(job),
        input_(*node.input()),
        aggregate_(aggregate),
        keys_(RowOrder::ascending(aggregate.keys, input_.columns)),
        memory_(job.budget()) {
    std::vector<Column> columns;
    for (const std::size_t place : keys_.places()) columns.push_back(input_.columns[place]);
    columns.append_range(defined_columns(node.op));
    output_ = places_of(node.columns, columns);
  }

  std::size_t run(const Outlet& out) {
    const std::size_t morsels = run_in_turns(
        job_, [&](const Outlet& chunks) { return job_.run(input_, chunks); },
        [&](const Batch& chunk) { return prepare(chunk); }, out);
    if (open_keys_.rows == 0 && aggregate_.keys.empty()) {
      open_keys_.rows = 1;
      open_ = accumulate(empty_batch(input_.columns), {}, 1);
    }
    if (open_keys_.rows == 0) return morsels;
    open_keys_.label = morsels;
    job_.make_morsels(out, 1, [&](std::size_t, Inlet& inlet) { inlet.push(results(open_keys_, open_)); }, morsels);
    return morsels + 1;
  }

 private:
  /// Part of a group.
  struct Fragment {
    Batch keys;
    std::vector<Vector> states;
  };

  ChunkWork prepare(const Batch& chunk) {
    std::vector<std::uint8_t> is_new(chunk.rows);
    keys_.mark_changes(chunk, is_new);
    // The groups after the first, which are numbered from 0 here.
    std::vector<std::uint32_t> starts(chunk.rows);
    std::vector<std::uint32_t> groups(chunk.rows);
    std::uint32_t count = 0;
    for (std::uint32_t row = 0; row < chunk.rows; ++row) {
      starts[count] = row;
      count += is_new[row];
      groups[row] = count - 1;
    }
    Batch keys = pick(chunk, keys_.places());
    keys.origins.clear();
    const auto fragment = [&](std::size_t begin, std::size_t end) {
      Fragment result{copy_of_row(keys, begin)};
      for (const auto& accumulator : accumulate(chunk.slice(begin, end - begin), std::vector(end - begin, 0U), 1)) {
        result.states.push_back(accumulator->state());
      }
      return result;
    };

    Fragment first = fragment(0, count == 0 ? chunk.rows : starts[0]);
    Batch whole;
    if (count > 1) {
      const std::size_t rows = starts[count - 1] - starts[0];
      whole = results(take(keys, Rows(starts).first(count - 1)),
                      accumulate(chunk.slice(starts[0], rows), Rows(groups).subspan(starts[0], rows), count - 1));
    }
    Fragment last = count == 0 ? Fragment() : fragment(starts[count - 1], chunk.rows);
    const std::size_t bytes = bytes_of(whole);
    return {bytes, [this, first = std::move(first), whole = std::move(whole), last = std::move(last)] {
              return join_up(first, whole, last);
            }};
  }

  ChunkWork::Output join_up(const Fragment& first, const Batch& whole, const Fragment& last) {
    std::vector<Batch> finished;
    if (open_keys_.rows > 0 && keys_.of_keys_alone().compare(open_keys_, 0, first.keys, 0) != 0)
      finished.push_back(close_group());
    extend_group(first);
    if (last.keys.rows > 0) {
      finished.insert(finished.end(), {close_group(), whole});
      extend_group(last);
    }
    return [this, finished = std::move(finished)](Inlet& out) {
      for (const Batch& rows : finished) job_.emit(rows, out);
    };
  }

  void extend_group(const Fragment& fragment) {
    if (open_keys_.rows == 0) {
      open_keys_ = fragment.keys;
      for (const auto& call : aggregate_.calls) open_.push_back(call.function->make_accumulator());
    }
    memory_.shrink(memory_.bytes());
    for (std::size_t call = 0; call < open_.size(); ++call) {
      Accumulator& accumulator = *open_[call];
      accumulator.merge(std::array{0U}, 1, fragment.states[call]);
      constexpr std::string_view purpose = "one group of an aggregation";
      if (aggregate_.step == op::Aggregate::Step::partial) {
        memory_.grow(accumulator.bytes(), purpose);
      } else {
        reserve_or_spill(job_, accumulator, memory_, purpose);
      }
    }
  }

  Batch close_group() { return results(std::exchange(open_keys_, {}), std::exchange(open_, {})); }

  Accumulators accumulate(const Batch& rows, Rows groups, std::size_t count) const {
    Accumulators accumulators;
    for (const op::Aggregate::Call& call : aggregate_.calls) {
      Accumulator& accumulator = *accumulators.emplace_back(call.function->make_accumulator());
      Batch arguments{.rows = rows.rows};
      for (const ColumnId id : call.arguments) arguments.columns.push_back(rows.columns[place_of(id, input_.columns)]);
      if (aggregate_.step == op::Aggregate::Step::final) {
        accumulator.merge(groups, count, arguments.columns.front());
      } else if (call.filter) {
        std::vector<std::uint32_t> kept = true_rows(rows.columns[place_of(*call.filter, input_.columns)]);
        arguments = take(arguments, kept);
        for (std::uint32_t& row : kept) row = groups[row];
        accumulator.add(kept, count, arguments.columns);
      } else {
        accumulator.add(groups, count, arguments.columns);
      }
    }
    return accumulators;
  }

  Batch results(Batch keys, const Accumulators& accumulators) const {
    for (const auto& accumulator : accumulators) {
      keys.columns.push_back(aggregate_.step == op::Aggregate::Step::partial ? accumulator->state()
                                                                             : accumulator->finish());
    }
    return pick(keys, output_);
  }

  Job& job_;
  const Node& input_;
  const op::Aggregate& aggregate_;
  const RowOrder keys_;
  std::vector<std::size_t> output_;
  /// The last group so far. It has one row of keys, or none before the first chunk.
  Batch open_keys_;
  Accumulators open_;
  Reservation memory_;
};

}  // namespace

std::size_t run_streaming_aggregate(Job& job, const Node& node, const op::Aggregate& aggregate, const Outlet& out) {
  return StreamingAggregate(job, node, aggregate).run(out);
}

}  // namespace galley
