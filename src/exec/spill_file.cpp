#include "exec/spill_file.h"

#include "base/error.h"
#include "data/serialization.h"
#include "exec/profile.h"

namespace galley {

SpillFile::Entry SpillFile::write(const Batch& batch) {
  Entry entry{.rows = batch.rows, .origins = batch.origins.size(), .label = batch.label};
  std::string bytes;
  for (const auto* vectors : {&batch.columns, &batch.origins}) {
    for (const Vector& vector : *vectors) {
      entry.offsets.push_back(bytes.size());
      append_serialized(bytes, vector);
    }
  }
  entry.offsets.push_back(bytes.size());
  Profile::Charge::add_spilled(bytes.size());
  const std::scoped_lock lock(mutex_);
  for (const Vector& origins : batch.origins) locators_->insert_range(origins.backing());
  if (!file_) file_ = File::temporary();
  file_->write(bytes);
  for (std::uint64_t& offset : entry.offsets) offset += size_;
  size_ += bytes.size();
  return entry;
}

Batch SpillFile::read(const Entry& entry) const {
  const std::shared_ptr<char[]> buffer = read_bytes(entry.offsets.front(), entry.offsets.back());
  std::string_view bytes(buffer.get(), entry.offsets.back() - entry.offsets.front());
  Batch batch{.rows = entry.rows, .label = entry.label};
  while (batch.columns.size() + entry.origins + 1 < entry.offsets.size()) {
    batch.columns.push_back(read_serialized(bytes, buffer));
  }
  while (!bytes.empty()) batch.origins.push_back(read_serialized(bytes, locators_));
  return batch;
}

Batch SpillFile::read(const Entry& entry, const std::vector<std::size_t>& places) const {
  const std::size_t columns = entry.offsets.size() - 1 - entry.origins;
  const auto vector_at = [&](std::size_t index) {
    const std::shared_ptr<char[]> buffer = read_bytes(entry.offsets[index], entry.offsets[index + 1]);
    std::string_view bytes(buffer.get(), entry.offsets[index + 1] - entry.offsets[index]);
    return read_serialized(bytes, index < columns ? Backing(buffer) : Backing(locators_));
  };
  Batch batch{.rows = entry.rows, .label = entry.label};
  for (const std::size_t place : places) batch.columns.push_back(vector_at(place));
  for (std::size_t i = 0; i < entry.origins; ++i) batch.origins.push_back(vector_at(columns + i));
  return batch;
}

std::shared_ptr<char[]> SpillFile::read_bytes(std::uint64_t begin, std::uint64_t end) const {
  const std::size_t size = end - begin;
  auto buffer = std::make_shared_for_overwrite<char[]>(size);
  require(file_->read_at(begin, {buffer.get(), size}) == size, "a temporary file was cut short");
  return buffer;
}

}  // namespace galley
