#include "data/text_arena.h"

#include <algorithm>

#include "base/error.h"
#include "data/value.h"

namespace galley {

void TextArena::rewind() {
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  next_ = blocks_.back().get();
  bytes_ = static_cast<std::size_t>(end_ - next_);
}

void TextArena::grow(std::size_t size) {
  if (size > max_text_bytes) throw Error(Code::limit, "a text is longer than {} bytes", max_text_bytes);
  size = std::max(size, std::clamp<std::size_t>(bytes_, 1 << 10, 1 << 16));
  next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(size)).get();
  end_ = next_ + size;
  bytes_ += size;
}

}  // namespace galley
