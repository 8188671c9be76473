// The right rows are held in blocks. Each left batch finds its place among them by the blocks' last keys and merges
// from there, so the left morsels run in parallel and each needs only a block or two in memory.
#include "exec/operators.h"
#include "exec/range_pairing.h"
#include "exec/row_order.h"
#include "exec/step.h"

namespace galley {
namespace {

/// Narrows the range of each left row to the right rows that also have its value in one more key. The tests take a
/// right row and a place in `ranges`.
void narrow(std::span<RowRange> ranges, auto is_before, auto is_same) {
  RowRange outer;
  RowRange found;
  for (std::size_t row = 0; row < ranges.size(); ++row) {
    const auto comes_before = [&](std::uint32_t partner) { return is_before(partner, row); };
    const auto matches = [&](std::uint32_t partner) { return is_same(partner, row); };
    // Rows with the same range are tied so far, and so ascend in this key.
    if (ranges[row] != outer) {
      outer = ranges[row];
      found = {outer.begin, outer.begin};
    }
    // Mostly a row has the partners of the row before, or else the next one. A branch on which would be guessed
    // wrongly.
    if (found.begin < outer.end) found.begin += (found.end - found.begin) & -std::uint32_t{comes_before(found.begin)};
    if (found.begin < outer.end && comes_before(found.begin))
      found.begin = gallop(found.begin + 1, outer.end, comes_before);
    found.end = std::max(found.end, found.begin + (found.begin < outer.end && matches(found.begin)));
    if (found.end < outer.end && matches(found.end)) found.end = gallop(found.end + 1, outer.end, matches);
    ranges[row] = found;
  }
}

template <class Cell>
void narrow_by(const KeyCells<Cell> left, const KeyCells<Cell> right, std::span<RowRange> ranges) {
  if (!left.validity && !right.validity) {
    return narrow(
        ranges, [=](std::uint32_t partner, std::size_t row) { return is_less(right.cells[partner], left.cells[row]); },
        [=](std::uint32_t partner, std::size_t row) { return is_equal(right.cells[partner], left.cells[row]); });
  }
  narrow(
      ranges, [=](std::uint32_t partner, std::size_t row) { return compare_cells({}, right, partner, left, row) < 0; },
      [=](std::uint32_t partner, std::size_t row) { return compare_cells({}, right, partner, left, row) == 0; });
}

struct RightInput {
  HeldRows rows;
  std::vector<std::size_t> key_places;
  /// A row for each block.
  Batch last_keys;
};

class MergeStep final : public Step {
 public:
  MergeStep(const Job& job, const Node& node, const op::Join& join, const RightInput& right)
      : join_(join), right_(right), right_keys_(right.rows, right.key_places), pairing_(job, node, join) {
    for (const op::Join::Key& key : join.keys) {
      order_.keys.push_back({key_places_.size()});
      key_places_.push_back(place_of(key.left, node.inputs[0]->columns));
    }
    pairing_.use(right.rows);
  }

  void start(std::uint64_t label) override { pairing_.start(label); }

  void process(Batch batch, Inlet& out) override { pairing_.pair(batch, find_ranges(pick(batch, key_places_)), out); }

 private:
  std::vector<RowRange> find_ranges(const Batch& keys) {
    std::vector<RowRange> ranges(keys.rows);
    const std::size_t blocks = right_.rows.blocks();
    const auto sign = [&](std::size_t block, std::size_t row) {
      return order_.compare(right_.last_keys, block, keys, row);
    };
    for (std::size_t begin = 0, end = 0; begin < keys.rows; begin = end) {
      const std::size_t block = bisect(0UZ, blocks, [&](std::size_t other) { return sign(other, begin) < 0; });
      if (block == blocks) break;
      end = bisect(begin + 1, keys.rows, [&](std::size_t row) { return sign(block, row) >= 0; });
      find_in_block(keys, begin, block, std::span(ranges).subspan(begin, end - begin));
      if (sign(block, end - 1) != 0) continue;

      // The block's last key may go on in the next ones.
      const std::size_t last_block =
          gallop(block, blocks, [&](std::size_t other) { return sign(other, end - 1) == 0; });
      RowRange rest{0, right_.rows.rows()};
      if (last_block < blocks) find_in_block(keys, end - 1, last_block, {&rest, 1});
      for (std::size_t row = end; row > begin && sign(block, row - 1) == 0; --row) ranges[row - 1].end = rest.end;
    }
    for (std::size_t key = 0; key < join_.keys.size(); ++key) {
      const Vector& column = keys.columns[key];
      if (join_.keys[key].nulls == op::Join::Key::Nulls::match || (!column.validity() && column.kind() != Kind::any))
        continue;
      for (std::size_t row = 0; row < keys.rows; ++row) {
        if (column.is_null(row)) ranges[row] = {};
      }
    }
    return ranges;
  }

  void find_in_block(const Batch& keys, std::size_t first, std::size_t block, std::span<RowRange> ranges) {
    const Batch& right = right_keys_.block(block);
    std::ranges::fill(ranges, RowRange{0, static_cast<std::uint32_t>(right.rows)});
    for (std::size_t key = 0; key < keys.columns.size(); ++key) {
      visit_kind(keys.columns[key].kind(), [&]<class Cell>() {
        narrow_by(KeyCells<Cell>(keys.columns[key].slice(first, ranges.size())), KeyCells<Cell>(right.columns[key]),
                  ranges);
      });
    }
    const std::uint32_t start = right_.rows.start_of(block);
    for (RowRange& range : ranges) range = {start + range.begin, start + range.end};
  }

  const op::Join& join_;
  const RightInput& right_;
  std::vector<std::size_t> key_places_;
  RowOrder order_;
  HeldRows::Reader right_keys_;
  RangePairing pairing_;
};

}  // namespace

std::size_t run_merge_join(Job& job, const Node& node, const op::Join& join, const Outlet& out) {
  require(!join.keeps_unmatched_right(), "a merge join cannot keep right rows");
  RightInput right{{job.budget(), "the right input of a merge join"}};
  for (const op::Join::Key& key : join.keys) {
    require(key.nulls != op::Join::Key::Nulls::unknown, "a merge join cannot tell that a match is unknown");
    right.key_places.push_back(place_of(key.right, node.inputs[1]->columns));
  }
  const std::vector<Batch> last_keys = right.rows.append_all(job, *node.inputs[1], [&](const Batch& block) {
    return copy_of_row(pick(block, right.key_places), block.rows - 1);
  });
  if (!last_keys.empty()) right.last_keys = concatenate(last_keys);
  right.rows.shelf().report(job, node);
  return run_through(job, *node.inputs[0], [&] { return std::make_unique<MergeStep>(job, node, join, right); }, out);
}

}  // namespace galley
