#include "exec/kept_rows.h"

#include "data/serialization.h"
#include "exec/step.h"

namespace galley {

KeptRows::KeptRows(Job& job, const Node& plan) : columns_(plan.columns), memory_(job.budget()) {
  run_in_chunks(job, plan, [&](std::size_t morsel, const Batch& batch, bool /*last*/) {
    if (batch.rows == 0) return;
    Chunk chunk = store(batch);
    const std::scoped_lock lock(mutex_);
    morsels_.resize(std::max(morsels_.size(), morsel + 1));
    morsels_[morsel].push_back(std::move(chunk));
  });
  std::erase_if(morsels_, [](const std::vector<Chunk>& chunks) { return chunks.empty(); });
}

std::size_t KeptRows::replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const {
  const std::vector<std::size_t> places = places_of(wanted, columns_);
  job.make_morsels(out, morsels_.size(), [&](std::size_t morsel, Inlet& inlet) {
    for (const Chunk& chunk : morsels_[morsel]) {
      job.check();
      job.emit(load(chunk, places), inlet);
    }
  });
  return morsels_.size();
}

KeptRows::Chunk KeptRows::store(const Batch& batch) {
  Chunk chunk{.rows = batch.rows, .origins = batch.origins.size(), .label = batch.label};
  if (memory_.try_grow(bytes_of(batch))) {
    chunk.in_memory = detached(batch);
    return chunk;
  }
  std::string bytes;
  for (const auto* vectors : {&batch.columns, &batch.origins}) {
    for (const Vector& vector : *vectors) {
      chunk.offsets.push_back(bytes.size());
      append_serialized(bytes, vector);
    }
  }
  chunk.offsets.push_back(bytes.size());

  const std::scoped_lock lock(mutex_);
  for (const Vector& origins : batch.origins) locators_->insert_range(origins.backing());
  if (!file_) file_ = File::temporary();
  file_->write(bytes);
  for (std::uint64_t& offset : chunk.offsets) offset += file_size_;
  file_size_ += bytes.size();
  return chunk;
}

Batch KeptRows::load(const Chunk& chunk, const std::vector<std::size_t>& places) const {
  if (chunk.in_memory) return pick(*chunk.in_memory, places);
  Batch batch{.rows = chunk.rows, .label = chunk.label};
  for (const std::size_t place : places) batch.columns.push_back(load_vector(chunk, place));
  for (std::size_t i = 0; i < chunk.origins; ++i) batch.origins.push_back(load_vector(chunk, columns_.size() + i));
  return batch;
}

Vector KeptRows::load_vector(const Chunk& chunk, std::size_t index) const {
  const std::size_t size = chunk.offsets[index + 1] - chunk.offsets[index];
  const auto buffer = std::make_shared_for_overwrite<char[]>(size);
  require(file_->read_at(chunk.offsets[index], {buffer.get(), size}) == size, "a temporary file was cut short");
  std::string_view bytes(buffer.get(), size);
  return read_serialized(bytes, index < columns_.size() ? Backing(buffer) : Backing(locators_));
}

}  // namespace galley
