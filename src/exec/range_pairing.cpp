#include "exec/range_pairing.h"

#include <algorithm>

namespace galley {
namespace {

using JoinKind = op::Join::Kind;

/// How many of the joined lines an error can name. Joins of joins would double them without end.
constexpr std::size_t most_paired_origins = 4;

ColumnSet columns_read_by(const ExprPtr& condition) {
  ColumnSet columns;
  if (condition) add_columns_of(*condition, columns);
  return columns;
}

std::vector<Column> only(std::vector<Column> columns, const ColumnSet& wanted) {
  std::erase_if(columns, [&](const Column& column) { return !wanted.contains(column.id); });
  return columns;
}

}  // namespace

RangePairing::Selection::Selection(const Node& node, const ColumnSet& wanted)
    : right_columns(only(node.inputs[1]->columns, wanted)), columns(only(node.inputs[0]->columns, wanted)) {
  left_places = places_of(columns, node.inputs[0]->columns);
  right_places = places_of(right_columns, node.inputs[1]->columns);
  columns.append_range(right_columns);
}

Batch RangePairing::Selection::gather(const Batch& left, Rows left_rows, Rows right_rows) {
  Batch pairs = pick(left, left_places);
  const bool is_each_once = left_rows.size() == left.rows && std::ranges::adjacent_find(left_rows) == left_rows.end();
  if (!is_each_once) pairs = take(pairs, left_rows);
  const Batch right = reader ? reader->take(right_rows) : take_or_null(empty_batch(right_columns), right_rows);
  pairs.columns.append_range(right.columns);
  pairs.origins.append_range(right.origins);
  pairs.origins.resize(std::min(pairs.origins.size(), most_paired_origins));
  return pairs;
}

RangePairing::RangePairing(const Job& job, const Node& node, const op::Join& join)
    : job_(job),
      join_(join),
      given_(node, ids_of(node.columns)),
      tested_(node, columns_read_by(join.condition)),
      left_rows_(job.settings().batch_rows),
      right_rows_(job.settings().batch_rows) {
  std::vector<Column> columns = given_.columns;
  if (join.mark) columns.push_back(*join.mark);
  output_ = places_of(node.columns, columns);
  if (join.condition) condition_.emplace(join.condition, places_by_id(tested_.columns));
}

void RangePairing::use(const HeldRows& right) {
  for (Selection* const selection : {&given_, &tested_}) {
    selection->reader.reset();
    if (right.rows() > 0) selection->reader.emplace(right, selection->right_places, true);
  }
}

void RangePairing::start(std::uint64_t label) {
  if (condition_) condition_->seed(job_.settings().seed, label);
}

void RangePairing::pair(const Batch& left, std::span<const RowRange> ranges, Inlet& out) {
  matches_.assign(left.rows, RowMatch::no);
  next_unsent_ = 0;
  if (condition_ || join_.gives_right()) {
    try_pairs(left, ranges, out);
  } else {
    std::ranges::transform(ranges, matches_.begin(),
                           [](RowRange range) { return range.begin < range.end ? RowMatch::yes : RowMatch::no; });
  }
  if (!join_.gives_right()) {
    send_left_rows(left, out);
  } else if (join_.keeps_unmatched_left()) {
    send_with_unmatched(left, 0, left.rows, out);
  }
}

void RangePairing::try_pairs(const Batch& left, std::span<const RowRange> ranges, Inlet& out) {
  const std::size_t room = left_rows_.size();
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < ranges.size(); ++row) {
    for (std::uint32_t partner = ranges[row].begin; partner < ranges[row].end; ++partner) {
      left_rows_[count] = row;
      right_rows_[count] = partner;
      if (++count < room) continue;
      take_pairs(left, std::exchange(count, 0), out);
      if (!join_.gives_right() && matches_[row] == RowMatch::yes) break;
    }
  }
  if (count > 0) take_pairs(left, count, out);
}

void RangePairing::take_pairs(const Batch& left, std::size_t count, Inlet& out) {
  job_.check();
  if (condition_) count = keep_true_pairs(left, count);
  if (count == 0) return;
  const Rows left_rows(left_rows_.data(), count);
  if (join_.kind == JoinKind::inner) {
    return out.push(pick(given_.gather(left, left_rows, {right_rows_.data(), count}), output_));
  }
  for (const std::uint32_t row : left_rows) {
    if (std::exchange(matches_[row], RowMatch::yes) == RowMatch::yes && join_.kind == JoinKind::left_single) {
      throw Error(Code::data, "a scalar subquery gave more than one row").at(join_.span).in(left.place_of(row));
    }
  }
  if (join_.gives_right()) send_with_unmatched(left, count, left_rows.back(), out);
}

std::size_t RangePairing::keep_true_pairs(const Batch& left, std::size_t count) {
  const Vector holds = condition_->run(tested_.gather(left, {left_rows_.data(), count}, {right_rows_.data(), count}));
  for (std::size_t pair = 0; join_.mark && pair < count; ++pair) {
    if (holds.is_null(pair)) matches_[left_rows_[pair]] = std::max(matches_[left_rows_[pair]], RowMatch::unknown);
  }
  std::size_t kept = 0;
  for (std::size_t pair = 0; pair < count; ++pair) {
    left_rows_[kept] = left_rows_[pair];
    right_rows_[kept] = right_rows_[pair];
    kept += holds.cells<bool>()[pair];
  }
  return kept;
}

/// Sends the first `pairs`, and between them those of the first `complete_rows` that have no partner.
void RangePairing::send_with_unmatched(const Batch& left, std::size_t pairs, std::size_t complete_rows, Inlet& out) {
  std::vector<std::uint32_t> left_rows(pairs + complete_rows - std::min<std::size_t>(complete_rows, next_unsent_));
  std::vector<std::uint32_t> right_rows(left_rows.size(), no_row);
  std::size_t count = 0;
  const auto add_unmatched = [&](std::size_t end) {
    while (next_unsent_ < end) left_rows[count++] = next_unsent_++;
  };
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    add_unmatched(left_rows_[pair]);
    left_rows[count] = left_rows_[pair];
    right_rows[count++] = right_rows_[pair];
    next_unsent_ = left_rows_[pair] + 1;
  }
  add_unmatched(complete_rows);
  if (count > 0)
    job_.emit(pick(given_.gather(left, {left_rows.data(), count}, {right_rows.data(), count}), output_), out);
}

void RangePairing::send_left_rows(const Batch& left, Inlet& out) const {
  Batch rows = pick(left, given_.left_places);
  if (join_.mark) {
    VectorWriter<bool> marks(left.rows);
    for (std::size_t row = 0; row < left.rows; ++row) {
      marks[row] = matches_[row] == RowMatch::yes;
      if (matches_[row] == RowMatch::unknown) marks.set_null(row);
    }
    rows.columns.push_back(marks.finish());
    return out.push(pick(rows, output_));
  }
  std::vector<std::uint32_t> kept(left.rows);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < left.rows; ++row) {
    kept[count] = row;
    count += (matches_[row] == RowMatch::yes) == (join_.kind == JoinKind::left_semi);
  }
  if (count > 0) out.push(take(pick(rows, output_), {kept.data(), count}));
}

}  // namespace galley
