#include "cluster/block_store.h"

#include "base/error.h"

namespace galley {

std::size_t BlockStore::add(std::string block) {
  Entry& entry = entries_.emplace_back(nullptr, file_bytes_, block.size());
  // A block is read from the disk just once, so the operators have better use for most of the memory.
  if (memory_.bytes() + block.size() <= budget_.limit() / 8 && memory_.try_grow(block.size())) {
    entry.bytes = std::make_shared<const std::string>(std::move(block));
  } else {
    if (!file_) file_ = File::temporary();
    file_->write(block);
    file_bytes_ += block.size();
  }
  return entries_.size() - 1;
}

std::shared_ptr<const std::string> BlockStore::get(std::size_t number) const {
  const Entry& entry = entries_[number];
  if (entry.bytes) return entry.bytes;
  auto bytes = std::make_shared<std::string>(entry.size, 0);
  require(file_->read_at(entry.offset, *bytes) == entry.size, "a temporary file was cut short");
  return bytes;
}

}  // namespace galley
