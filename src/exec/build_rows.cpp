#include "exec/build_rows.h"

#include <algorithm>
#include <mutex>

#include "exec/held_rows.h"
#include "exec/spatial_index.h"
#include "exec/step.h"

namespace galley {
namespace {

/// A chunk of more than one batch has cells of its own already.
Batch in_own_memory(const Job& job, Batch chunk) {
  return chunk.rows <= job.settings().batch_rows ? detached(chunk) : with_own_texts(std::move(chunk));
}

/// The memory that a table takes for copies of texts among its keys.
std::size_t key_text_bytes(const Batch& rows, const JoinShape::Side& side) {
  std::size_t bytes = 0;
  for (const std::size_t key : side.keys) {
    if (rows.columns[key].kind() > Kind::float64) bytes += bytes_of(rows.columns[key]);
  }
  return bytes;
}

}  // namespace

BuildRows::BuildRows(Job& job, JoinShape& shape, Workspace& memory) : side_(shape.build), ranges_(side_.keys.size()) {
  std::mutex mutex;
  run_in_chunks(job, side_.node, [&](std::size_t number, Batch rows, bool /*last*/) {
    if (rows.rows == 0) return;
    if (!shape.join.keeps_order) rows.origins.clear();
    shape.observe(side_, rows);
    std::vector<KeyRange> ranges(side_.keys.size());
    for (std::size_t key = 0; key < ranges.size(); ++key) ranges[key].add(rows.columns[side_.keys[key]]);
    const bool is_held =
        memory.try_grow(bytes_of(rows) + key_text_bytes(rows, side_) + SpatialIndex::bytes_for_shapes(shape, rows));
    Chunk chunk = is_held ? Chunk(in_own_memory(job, rows)) : Chunk(file_.write(rows));

    const std::scoped_lock lock(mutex);
    for (std::size_t key = 0; key < ranges.size(); ++key) ranges_[key].add(ranges[key]);
    fits_ &= is_held;
    rows_ += rows.rows;
    morsels_.resize(std::max(morsels_.size(), number + 1));
    morsels_[number].label = rows.label;
    morsels_[number].rows += rows.rows;
    morsels_[number].chunks.push_back(std::move(chunk));
  });
  std::erase_if(morsels_, [](const Morsel& morsel) { return morsel.rows == 0; });
  const std::size_t index_bytes = JoinIndex::bytes_for(shape.join, rows_, ranges_.empty() ? KeyRange() : ranges_[0]) +
                                  SpatialIndex::bytes_for(shape, rows_);
  fits_ = fits_ && rows_ < no_row / 2 && (rows_ == 0 || memory.try_grow(index_bytes));
}

void BuildRows::for_each_key(std::size_t key, const std::function<void(const Vector&)>& visit) const {
  const std::size_t place = side_.keys[key];
  for (const Morsel& morsel : morsels_) {
    for (const Chunk& chunk : morsel.chunks) {
      const Batch* const held = std::get_if<Batch>(&chunk);
      visit(held ? held->columns[place] : file_.read(std::get<SpillFile::Entry>(chunk), {place}).columns.front());
    }
  }
}

// Column by column, so that only a part of the rows is ever there twice.
Batch BuildRows::take_all(Job& job) {
  std::vector<Batch> chunks;
  for (std::size_t morsel = 0; morsel < morsels_.size(); ++morsel) {
    take_morsel(morsel, [&](const Batch& chunk) { chunks.push_back(chunk); });
  }
  if (chunks.size() <= 1) return chunks.empty() ? empty_batch(side_.node.columns) : chunks.front();
  std::vector<Vector> columns(side_.node.columns.size());
  job.parallel_for(columns.size(), [&](std::size_t column) {
    std::vector<Vector> parts;
    parts.reserve(chunks.size());
    for (Batch& chunk : chunks) parts.push_back(std::move(chunk.columns[column]));
    columns[column] = concatenate(parts);
  });
  for (Batch& chunk : chunks) chunk.columns.clear();
  Batch all = concatenate(chunks);
  all.columns = std::move(columns);
  return all;
}

void BuildRows::take_morsel(std::size_t morsel, const std::function<void(const Batch&)>& visit) {
  for (Chunk& chunk : std::exchange(morsels_[morsel].chunks, {})) {
    Batch* const held = std::get_if<Batch>(&chunk);
    visit(held ? std::exchange(*held, {}) : file_.read(std::get<SpillFile::Entry>(chunk)));
  }
}

}  // namespace galley
