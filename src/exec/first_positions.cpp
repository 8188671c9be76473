#include "exec/first_positions.h"

#include <algorithm>

#include "exec/key_table.h"
#include "exec/workspace.h"

namespace galley {
namespace {

// The rows of these runs are a key and a position.

/// So many rounds of splitting tell any keys apart whose hashes differ.
constexpr std::size_t most_splittings = 16;

bool find_in_memory(const Job& job, const SpillRun& keys, std::size_t depth, SpillRun& results) {
  Workspace memory = Workspace::after_spilling(job);
  KeyTable table;
  std::vector<std::int64_t> firsts;
  const auto number = [&](const Batch& rows) {
    job.check();
    std::vector<std::uint32_t> new_rows;
    std::vector<std::uint32_t> numbers = table.number(Keys::of({rows.columns.data(), 1}), new_rows);
    for (const std::uint32_t row : new_rows) firsts.push_back(rows.columns[1].cells<std::int64_t>()[row]);
    return numbers;
  };
  for (std::size_t piece = 0; piece < keys.pieces(); ++piece) {
    number(keys.read(piece));
    const std::size_t bytes = table.bytes() + firsts.capacity() * sizeof(std::int64_t);
    if (keys.is_tiny() || table.size() == 1 || depth == most_splittings || bytes <= memory.bytes()) continue;
    if (!memory.try_grow(bytes - memory.bytes())) return false;
  }
  for (std::size_t piece = 0; piece < keys.pieces(); ++piece) {
    Batch rows = keys.read(piece);
    VectorWriter<std::int64_t> found(rows.rows);
    std::ranges::transform(number(rows), found.cells(), [&](std::uint32_t key) { return firsts[key]; });
    rows.columns[0] = found.finish();
    results.append(rows);
  }
  results.flush();
  return true;
}

void find_in_shards(const Job& job, const SpillRun& keys, std::size_t depth, SpillRun& results) {
  std::vector<SpillRun> found = SpillRun::several(job, shard_count);
  for (auto own = found.begin(); const SpillRun& shard : split_run(job, keys, {0}, depth)) {
    if (!find_in_memory(job, shard, depth + 1, *own)) find_in_shards(job, shard, depth + 1, *own);
    ++own;
  }
  merge_runs(job, std::move(found), results);
}

}  // namespace

SpillRun first_positions(const Job& job, const SpillRun& rows) {
  SpillRun keys = SpillRun::several(job, 1).front();
  for (std::size_t piece = 0; piece < rows.pieces(); ++piece) {
    job.check();
    const Batch some = rows.read(piece);
    keys.append(with_positions({some.rows, {some.columns.back()}}, static_cast<std::int64_t>(keys.rows())));
  }
  keys.flush();
  SpillRun results = SpillRun::several(job, 1).front();
  find_in_shards(job, keys, 0, results);
  return results;
}

}  // namespace galley
