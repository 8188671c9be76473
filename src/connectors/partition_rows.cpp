#include "connectors/partition_rows.h"

#include <cstring>
#include <ranges>

#include "base/bytes.h"
#include "base/error.h"
#include "data/serialization.h"

namespace galley {

void GatheredRows::add(std::int32_t partition, RowsForFolders rows) {
  const std::scoped_lock lock(mutex_);
  std::vector<Gathered*> gathered;
  gathered.reserve(rows.folders.size());
  for (std::string& folder : rows.folders) {
    gathered.push_back(&targets_[{std::move(folder), partition}]);
    if (gathered.back()->held.empty()) holders_.push_back(gathered.back());
  }
  for (const std::uint32_t folder : rows.folder_of_row) gathered[folder]->held.push_back(held_rows_++);
  held_.append_range(rows.batches | std::views::as_rvalue);
  held_bytes_ += rows.bytes + 2 * sizeof(std::uint32_t) * rows.folder_of_row.size();
  // Joining the batches copies their cells.
  if (held_bytes_ > most_bytes_ / 2) spill();
}

void GatheredRows::join_held() {
  if (held_.size() > 1) held_ = {concatenate(held_)};
}

void GatheredRows::spill() {
  constexpr std::size_t bytes_in_a_write = 256 << 10;
  if (!file_) file_ = File::temporary();
  join_held();
  std::string bytes;
  const auto write = [&] {
    file_->write(bytes);
    file_bytes_ += bytes.size();
    bytes.clear();
  };
  for (Gathered* const target : std::exchange(holders_, {})) {
    const std::vector<std::uint32_t> held = std::exchange(target->held, {});
    for (const auto rows : std::span(held) | std::views::chunk(4 * default_batch_rows)) {
      const std::size_t start = bytes.size();
      append_plain(bytes, target->last_piece);
      for (const Vector& column : held_.front().columns) append_serialized(bytes, take(column, rows));
      target->last_piece = {file_bytes_ + start, bytes.size() - start};
      if (bytes.size() >= bytes_in_a_write) write();
    }
  }
  write();
  held_.clear();
  held_rows_ = 0;
  held_bytes_ = 0;
}

std::vector<GatheredRows::Target> GatheredRows::finish() {
  join_held();
  return targets_ | std::views::keys | std::ranges::to<std::vector>();
}

Batch GatheredRows::read_piece(Extent piece) const {
  const auto buffer = std::make_shared<std::string>(piece.bytes, '\0');
  require(file_->read_at(piece.offset, *buffer) == piece.bytes, "a temporary file is too short");
  Batch batch;
  for (std::string_view rest = std::string_view(*buffer).substr(sizeof(Extent)); !rest.empty();) {
    batch.rows = batch.columns.emplace_back(read_serialized(rest, buffer)).size();
  }
  return batch;
}

void GatheredRows::read(const Target& target, const std::function<void(const Batch&)>& consume) const {
  std::vector<Batch> waiting;
  std::size_t waiting_rows = 0;
  const auto give = [&](const Batch& batch) {
    for (std::size_t done = 0; done < batch.rows;) {
      const std::size_t rows = std::min(batch.rows - done, default_batch_rows - waiting_rows);
      waiting.push_back(batch.slice(done, rows));
      done += rows;
      waiting_rows = (waiting_rows + rows) % default_batch_rows;
      if (waiting_rows == 0) consume(concatenate(std::exchange(waiting, {})));
    }
  };

  const Gathered& gathered = targets_.at(target);
  std::vector<Extent> pieces;
  for (Extent piece = gathered.last_piece; piece.bytes > 0;) {
    pieces.push_back(piece);
    const std::size_t got = file_->read_at(piece.offset, {reinterpret_cast<char*>(&piece), sizeof piece});
    require(got == sizeof piece, "a temporary file is too short");
  }
  for (const Extent piece : pieces | std::views::reverse) give(read_piece(piece));
  for (const auto rows : std::span(gathered.held) | std::views::chunk(default_batch_rows)) {
    give(take(held_.front(), rows));
  }
  if (!waiting.empty()) consume(concatenate(waiting));
}

}  // namespace galley
