#include "exec/join_table.h"

#include <algorithm>
#include <numeric>

#include "functions/spatial_predicates.h"

namespace galley {
namespace {

using Alone = JoinShape::Alone;
using From = JoinShape::Source::From;
constexpr auto relaxed = std::memory_order_relaxed;

/// How many of the joined lines an error can name. Joins of joins would double them without end.
constexpr std::size_t most_origins = 4;

/// Keeps the first that each row has, however many vectors lack one for it.
void limit_origins(Batch& batch) {
  if (batch.origins.size() <= most_origins) return;
  if (std::ranges::any_of(batch.origins, has_null)) {
    const Vector all = concatenate(batch.origins);
    std::vector places(most_origins, std::vector(batch.rows, no_row));
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t at = row, kept = 0; at < all.size() && kept < most_origins; at += batch.rows) {
        if (!all.is_null(at)) places[kept++][row] = static_cast<std::uint32_t>(at);
      }
    }
    std::ranges::transform(places, batch.origins.begin(), [&](Rows rows) { return take_or_null(all, rows); });
  }
  batch.origins.resize(most_origins);
}

Batch keys_of(const Batch& rows, const JoinShape::Side& side) {
  Batch keys{.rows = rows.rows};
  for (const std::size_t key : side.keys) keys.columns.push_back(rows.columns[key]);
  return keys;
}

bool has_positions(const Batch& rows, const JoinShape::Side& side) {
  return rows.columns.size() > side.node.columns.size();
}

Vector marks_of(const JoinShape& shape, const Batch& left, const JoinShape::Side& side,
                std::span<const RowMatch> matches) {
  VectorWriter<bool> marks(matches.size());
  const bool doubts_all = shape.right_has_null;
  const Vector* const doubted_key = shape.right_has_rows ? &left.columns[side.keys[0]] : nullptr;
  for (std::size_t row = 0; row < matches.size(); ++row) {
    marks[row] = matches[row] == RowMatch::found;
    const bool is_doubted = doubts_all || (doubted_key && doubted_key->is_null(row));
    if (matches[row] == RowMatch::unknown || (is_doubted && matches[row] == RowMatch::none)) marks.set_null(row);
  }
  return marks.finish();
}

/// Pushes those of one side's rows that come out without a partner.
void push_alone(const JoinShape& shape, From from, const Batch& rows, std::span<const RowMatch> matches, Inlet& out) {
  const JoinShape::Side& side = from == From::probe ? shape.probe : shape.build;
  std::vector<std::uint32_t> kept(rows.rows);
  std::size_t count = side.alone == Alone::all ? rows.rows : 0;
  for (std::uint32_t row = 0; row < rows.rows && side.alone != Alone::all; ++row) {
    kept[count] = row;
    count += (matches[row] == RowMatch::found) == (side.alone == Alone::matched);
  }
  if (count == 0) return;
  const auto own = [&](const Vector& column) {
    return count == rows.rows ? column : take(column, {kept.data(), count});
  };
  Batch result{.rows = count, .label = rows.label};
  for (const JoinShape::Source& source : shape.output) {
    result.columns.push_back(source.from == from         ? own(rows.columns[source.place])
                             : source.from == From::mark ? marks_of(shape, rows, side, matches)
                                                         : Vector::repeating(source.kind, {}, count));
  }
  if (has_positions(rows, side)) result.columns.push_back(own(rows.columns.back()));
  std::ranges::transform(rows.origins, std::back_inserter(result.origins), own);
  out.push(std::move(result));
}

/// Whether the rows are so many in a row, given that they never descend.
bool are_consecutive(Rows rows) {
  if (rows.back() - rows.front() + 1 != rows.size()) return false;
  std::uint32_t difference = 0;
  for (std::uint32_t expected = rows.front(); const std::uint32_t row : rows) difference |= row ^ expected++;
  return difference == 0;
}

}  // namespace

JoinTable::JoinTable(Job* job, const JoinShape& shape, Batch rows)
    : shape_(shape),
      rows_(std::move(rows)),

      matches_(shape.build.alone == Alone::none ? 0 : rows_.rows) {
  if (shape.spatial) {
    spatial_index_ = SpatialIndex::of(job, shape, rows_);
  } else {
    index_.emplace(job, shape.join, keys_of(rows_, shape.build));
  }
}

void JoinTable::emit_alone(const Job& job, std::size_t begin, std::size_t end, std::uint64_t label, Inlet& out) const {
  std::vector<RowMatch> matches;
  for (std::size_t first = begin; first < end; first += matches.size()) {
    job.check();
    matches.resize(std::min(job.settings().batch_rows, end - first));
    for (std::size_t row = 0; row < matches.size(); ++row) matches[row] = matches_[first + row].load(relaxed);
    Batch rows = rows_.slice(first, matches.size());
    rows.label = label;
    push_alone(shape_, From::build, rows, matches, out);
  }
}

void Prober::Pairs::make_room(std::size_t count) {
  probe.resize(std::max(probe.size(), count));
  build.resize(probe.size());
}

Prober::Prober(const Job& job, JoinTable& table) : job_(job), table_(table), shape_(table.shape_) {
  const ExprPtr& condition = shape_.condition;
  if (condition) condition_.emplace(condition, places_by_id(shape_.condition_columns), job.console().ledger());
  skips_settled_ = condition && !shape_.join.gives_right() && !condition->may_fail && !condition->is_random;
  if (shape_.spatial) findings_.emplace(job, shape_, std::bind_front(&Prober::take_findings, this));
  if (shape_.join.nearest) {
    const std::vector<ExprPtr>& arguments = shape_.spatial->call->arguments;
    distance_.emplace(call(kernels::distance(), {arguments.begin(), arguments.end() - 1}),
                      places_by_id(shape_.condition_columns));
  }
  candidates_.make_room(job.settings().batch_rows);
  padded_.make_room(job.settings().batch_rows);
}

void Prober::start(std::uint64_t label) {
  if (condition_) condition_->seed(job_.settings().seed, label);
}

void Prober::probe(const Batch& batch, Inlet& out) {
  own_matches_.assign(batch.rows, RowMatch::none);
  probe_block(batch, own_matches_, true, out);
}

void Prober::probe_block(const Batch& batch, std::span<RowMatch> matches, bool is_last, Inlet& out) {
  const bool gives_pairs = shape_.join.gives_right();
  const bool gives_alone = is_last && shape_.probe.alone != Alone::none;
  batch_ = &batch;
  matches_ = matches;
  out_ = &out;
  pads_ = gives_pairs && gives_alone;
  padded_up_to_ = 0;
  last_ranked_row_ = no_row;

  if (findings_) {
    findings_->start();
    table_.spatial_index_->find(batch, *findings_);
    findings_->finish();
  } else {
    probe_keys();
  }

  if (pads_) {
    pad_unmatched({}, batch.rows);
    push(padded_, true);
    padded_.size = 0;
  } else if (gives_alone) {
    push_alone(shape_, From::probe, batch, matches, out);
  }
}

void Prober::probe_keys() {
  hits_.make_room(batch_->rows);
  hits_.size = table_.index_->find(keys_of(*batch_, shape_.probe), hits_.probe.data(), hits_.build.data());
  if (!shape_.join.gives_right() && !condition_) {
    note_keys();
  } else if (table_.index_->is_unique()) {
    for (std::uint32_t& hit : std::span(hits_.build.data(), hits_.size)) hit = table_.index_->rows_of(hit).front();
    settle(hits_);
  } else {
    pair_up();
  }
}

void Prober::take_findings(Rows probe_rows, Rows build_rows) {
  std::ranges::copy(probe_rows, candidates_.probe.begin());
  std::ranges::copy(build_rows, candidates_.build.begin());
  candidates_.size = probe_rows.size();
  settle(candidates_);
}

/// For a join that asks only whether a key is there.
void Prober::note_keys() {
  if (shape_.probe.is_left) {
    for (const std::uint32_t row : hits_.probe_rows()) matches_[row] = RowMatch::found;
    return;
  }
  for (const std::uint32_t key : hits_.build_rows()) {
    const Rows rows = table_.index_->rows_of(key);
    if (table_.matches_[rows.front()].load(relaxed) == RowMatch::found) continue;
    for (const std::uint32_t row : rows) table_.matches_[row].store(RowMatch::found, relaxed);
  }
}

void Prober::pair_up() {
  const std::size_t room = job_.settings().batch_rows;
  const bool skips_probe_rows = skips_settled_ && shape_.probe.is_left;
  const bool skips_build_rows = skips_settled_ && shape_.build.is_left;
  const std::atomic<RowMatch>* const build_matches = table_.matches_.data();
  std::uint32_t* const probe_rows = candidates_.probe.data();
  std::uint32_t* const build_rows = candidates_.build.data();
  std::size_t count = 0;
  for (std::size_t hit = 0; hit < hits_.size; ++hit) {
    const std::uint32_t row = hits_.probe[hit];
    for (const std::uint32_t partner : table_.index_->rows_of(hits_.build[hit])) {
      probe_rows[count] = row;
      build_rows[count] = partner;
      count += !skips_build_rows || build_matches[partner].load(relaxed) != RowMatch::found;
      if (count < room) continue;
      job_.check();
      candidates_.size = std::exchange(count, 0);
      settle(candidates_);
      if (skips_probe_rows && matches_[row] == RowMatch::found) break;
    }
  }
  candidates_.size = count;
  settle(candidates_);
}

/// Takes pairs whose keys match.
void Prober::settle(Pairs& pairs) {
  if (condition_ && pairs.size > 0) apply_condition(pairs);
  if (pairs.size == 0) return;
  note_found(pairs);
  if (!shape_.join.gives_right()) return;
  if (pads_ && padded_.size == 0 && pairs.probe.front() == padded_up_to_ && are_consecutive(pairs.probe_rows())) {
    padded_up_to_ += pairs.size;
  } else if (pads_) {
    return pad_unmatched(pairs, 0);
  }
  push(pairs, false);
}

void Prober::apply_condition(Pairs& pairs) {
  const Vector results = condition_->run(combine(shape_.condition_sources, pairs, false, shape_.condition->may_fail));
  for (std::size_t at = 0; at < pairs.size && shape_.join.mark && results.validity(); ++at) {
    if (results.validity()[at]) continue;
    RowMatch none = RowMatch::none;
    if (shape_.build.is_left) {
      table_.matches_[pairs.build[at]].compare_exchange_strong(none, RowMatch::unknown, relaxed);
    } else {
      matches_[pairs.probe[at]] = std::max(matches_[pairs.probe[at]], RowMatch::unknown);
    }
  }
  const bool* const holds = results.cells<bool>();
  std::size_t count = 0;
  for (std::size_t at = 0; at < results.size(); ++at) {
    pairs.probe[count] = pairs.probe[at];
    pairs.build[count] = pairs.build[at];
    count += holds[at];
  }
  pairs.size = count;
}

void Prober::note_found(const Pairs& pairs) {
  bool has_second = false;
  if (shape_.probe.alone != Alone::none) {
    for (const std::uint32_t row : pairs.probe_rows()) {
      has_second |= std::exchange(matches_[row], RowMatch::found) == RowMatch::found;
    }
  }
  if (shape_.build.is_single) {
    for (const std::uint32_t row : pairs.build_rows()) {
      has_second |= table_.matches_[row].exchange(RowMatch::found, relaxed) == RowMatch::found;
    }
  } else if (shape_.build.alone != Alone::none) {
    // Threads that only read a line of the cache do not take it from each other.
    for (const std::uint32_t row : pairs.build_rows()) {
      if (table_.matches_[row].load(relaxed) != RowMatch::found) table_.matches_[row].store(RowMatch::found, relaxed);
    }
  }
  if (has_second && shape_.join.kind == op::Join::Kind::left_single) {
    throw Error(Code::data, "a subquery that is used as a value gave more than one row").at(shape_.join.span);
  }
}

/// Adds the pairs to the output, each after the unmatched probe rows before it, and then those before `end`.
void Prober::pad_unmatched(const Pairs& pairs, std::size_t end) {
  const auto add = [&, room = job_.settings().batch_rows](std::size_t row, std::uint32_t partner) {
    padded_.probe[padded_.size] = static_cast<std::uint32_t>(row);
    padded_.build[padded_.size] = partner;
    if (++padded_.size < room) return;
    push(padded_, true);
    padded_.size = 0;
  };
  const auto pad_up_to = [&](std::size_t row) {
    for (; padded_up_to_ < row; ++padded_up_to_) {
      if (matches_[padded_up_to_] != RowMatch::found) add(padded_up_to_, no_row);
    }
  };
  for (std::size_t at = 0; at < pairs.size; ++at) {
    pad_up_to(pairs.probe[at]);
    add(pairs.probe[at], pairs.build[at]);
  }
  pad_up_to(end);
}

Batch Prober::combine(std::span<const JoinShape::Source> sources, const Pairs& pairs, bool has_absent_rows,
                      bool has_origins) {
  const bool is_slice = are_consecutive(pairs.probe_rows());
  const auto probed = [&](const Vector& column) {
    return is_slice ? column.slice(pairs.probe.front(), pairs.size) : take(column, pairs.probe_rows());
  };
  const bool is_constant = table_.rows_.rows == 1 && !has_absent_rows;
  if (is_constant && repeated_.rows < pairs.size) repeated_ = take(table_.rows_, pairs.build_rows());
  const Batch& table = is_constant ? repeated_ : table_.rows_;
  const auto built = [&](const Vector& column) {
    if (is_constant) return column.slice(0, pairs.size);
    return has_absent_rows ? take_or_null(column, pairs.build_rows()) : take(column, pairs.build_rows());
  };

  Batch result{.rows = pairs.size, .label = batch_->label};
  result.columns.reserve(sources.size() + 1);
  for (const JoinShape::Source& source : sources) {
    result.columns.push_back(source.from == From::probe  ? probed(batch_->columns[source.place])
                             : source.from == From::rank ? ranks_of(pairs)
                                                         : built(table.columns[source.place]));
  }
  if (has_positions(*batch_, shape_.probe)) result.columns.push_back(probed(batch_->columns.back()));
  if (!has_origins) return result;
  std::ranges::transform(batch_->origins, std::back_inserter(result.origins), probed);
  const auto place = shape_.probe.is_left ? result.origins.end() : result.origins.begin();
  std::ranges::transform(table.origins, std::inserter(result.origins, place), built);
  limit_origins(result);
  return result;
}

Vector Prober::ranks_of(const Pairs& pairs) {
  VectorWriter<std::int32_t> ranks(pairs.size);
  for (std::size_t at = 0; at < pairs.size; ++at) {
    if (std::exchange(last_ranked_row_, pairs.probe[at]) != pairs.probe[at]) last_rank_ = 0;
    ranks[at] = ++last_rank_;
  }
  return ranks.finish();
}

void Prober::push(const Pairs& pairs, bool has_absent_rows) {
  if (pairs.size == 0) return;
  Batch rows = combine(shape_.output, pairs, has_absent_rows, true);
  // Other blocks may have nearer partners.
  if (distance_ && has_positions(*batch_, shape_.probe))
    rows.columns.insert(rows.columns.end() - 1, distance_->run(combine(shape_.condition_sources, pairs, false, false)));
  out_->push(std::move(rows));
}

}  // namespace galley
