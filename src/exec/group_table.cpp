#include "exec/group_table.h"

#include <algorithm>

#include "exec/step.h"

namespace galley {

Grouping::Grouping(const op::Aggregate& aggregate, const std::vector<Column>& input) : step(aggregate.step) {
  for (const ColumnId key : aggregate.keys) {
    places.push_back(place_of(key, input));
    key_kinds.push_back(input[places.back()].type.kind);
  }
  const auto include = [&](ColumnId id) {
    const std::size_t place = place_of(id, input);
    if (!std::ranges::contains(places, place)) places.push_back(place);
    return static_cast<std::size_t>(std::ranges::find(places, place) - places.begin());
  };
  for (const op::Aggregate::Call& call : aggregate.calls) {
    calls.push_back({call.function, {}, call.filter.transform(include)});
    for (const ColumnId argument : call.arguments) calls.back().arguments.push_back(include(argument));
  }
}

GroupTable::GroupTable(const Grouping& grouping, std::size_t expected_groups)
    : grouping_(grouping), originals_(grouping.key_kinds.size()) {
  keys_.reserve(expected_groups);
  for (const Grouping::Call& call : grouping.calls) {
    accumulators_.push_back(call.function->make_accumulator());
    if (size() > 0) accumulators_.back()->merge({}, size(), Vector::repeating(call.function->state, {}, 0));
  }
}

std::size_t GroupTable::bytes() const {
  std::size_t bytes = keys_.bytes() + original_bytes_;
  for (const auto& accumulator : accumulators_) bytes += accumulator->bytes();
  return bytes;
}

std::vector<std::uint32_t> GroupTable::add(const Batch& batch) {
  std::vector<std::uint32_t> first_rows;
  const std::vector<std::uint32_t> groups = find_groups(batch, first_rows);
  for (std::size_t call = 0; call < accumulators_.size(); ++call) {
    if (batch.label == states) {
      accumulators_[call]->merge(groups, size(), batch.columns[grouping_.key_kinds.size() + call]);
    } else {
      accumulate(call, batch, groups);
    }
  }
  return first_rows;
}

std::vector<std::uint32_t> GroupTable::find_groups(const Batch& batch, std::vector<std::uint32_t>& first_rows) {
  const std::span columns(batch.columns.data(), grouping_.key_kinds.size());
  if (columns.empty()) return std::vector<std::uint32_t>(batch.rows);
  first_rows.reserve(batch.rows);
  std::vector<std::uint32_t> groups = keys_.number(Keys::of(columns), first_rows);
  for (std::size_t key = 0; key < columns.size() && !first_rows.empty(); ++key) {
    if (KeyTable::restores(columns[key].kind())) continue;
    originals_[key].push_back(detached(take(columns[key], first_rows)));
    original_bytes_ += bytes_of(originals_[key].back());
  }
  return groups;
}

void GroupTable::accumulate(std::size_t index, const Batch& batch, Rows groups) {
  const Grouping::Call& call = grouping_.calls[index];
  Batch given = pick(batch, call.arguments);
  std::vector<std::uint32_t> passing;
  if (call.filter) {
    passing = true_rows(batch.columns[*call.filter]);
    given = take(given, passing);
    for (std::uint32_t& row : passing) row = groups[row];
    groups = passing;
  }
  if (grouping_.step == op::Aggregate::Step::final) {
    accumulators_[index]->merge(groups, size(), given.columns.front());
  } else {
    accumulators_[index]->add(groups, size(), given.columns);
  }
}

void GroupTable::spill_values(const SpillsValues::Check& check) {
  // A state has all the values.
  if (size() > 1 || grouping_.step == op::Aggregate::Step::partial) return;
  for (const auto& accumulator : accumulators_) galley::spill_values(*accumulator, check);
}

Batch GroupTable::summary() { return keys_and(&Accumulator::state); }

Batch GroupTable::results() {
  return keys_and(grouping_.step == op::Aggregate::Step::partial ? &Accumulator::state : &Accumulator::finish);
}

Batch GroupTable::keys_and(Vector (Accumulator::*part)()) {
  Batch batch{.rows = size(), .label = states};
  if (batch.rows == 0) return batch;
  for (std::size_t key = 0; key < originals_.size(); ++key) {
    const Kind kind = grouping_.key_kinds[key];
    batch.columns.push_back(KeyTable::restores(kind) ? keys_.column(key, kind) : concatenate(originals_[key]));
  }
  for (const auto& accumulator : accumulators_) batch.columns.push_back(std::invoke(part, accumulator));
  return batch;
}

void reserve_or_spill(const Job& job, Accumulator& accumulator, Reservation& memory, std::string_view purpose) {
  // The values are there twice while their list grows.
  if (memory.try_grow(2 * accumulator.bytes())) return;
  spill_values(accumulator, [&job] { job.check(); });
  memory.grow(accumulator.bytes(), purpose);
}

}  // namespace galley
